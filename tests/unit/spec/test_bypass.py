import json
import os
import urllib.request
from unittest import mock

import pytest
import requests
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._spec.bypass import CLIENTS, bypasses
from plugins.test.bypassed_by import bypassed_by
from tests.support.checkout import ROOT
from tests.support.fuzz import examples

ROWS = json.loads((ROOT / "tests/data/no_proxy_matrix.json").read_text())["rows"]
NAMES = ["corp.test", "a.corp.test", "A.Corp.Test", "notcorp.test", "corp.test.", "localhost", "10.1.2.3", "127.0.0.1"]
HOSTS = [*NAMES, "[2001:db8::1]", "[::1]"]
PORTS = ["", "", ":80", ":8080"]


def joined(*parts):
    return st.tuples(*map(st.sampled_from, parts)).map("".join)


URLS = joined(["http://", "https://"], HOSTS, PORTS, ["", "/a"])
ENTRIES = joined(
    ["", "", "", ".", "..", "*.", " "],
    [*HOSTS, "test", "2.3", "10.0.0.0", "10.1", "2001:db8::1", "2001:db8:", "*", ""],
    [*PORTS, "", "", "/0", "/8", "/31", "/33", "/x", " ", "\t"],
)
LISTS = st.lists(ENTRIES, max_size=4).map(",".join)


@pytest.mark.parametrize("client", CLIENTS)
def test_every_measured_verdict(client):
    assert [row for row in ROWS if bypasses(row["url"], row["no_proxy"], client) != row["bypass"][client]] == []


@examples(600)
@given(URLS, LISTS)
def test_agrees_with_the_real_requests_and_urllib(url, no_proxy):
    with mock.patch.dict(os.environ, {"no_proxy": no_proxy, "http_proxy": "http://127.0.0.1:9"}, clear=True):
        assert bypasses(url, no_proxy, "requests") == requests.utils.should_bypass_proxies(url, None)
        host = urllib.request.Request(url).host
        assert bypasses(url, no_proxy, "urllib") == urllib.request.proxy_bypass_environment(host)


@pytest.mark.parametrize(
    ("url", "no_proxy", "direct"),
    [
        ("a.corp.test", "corp.test", CLIENTS),
        (" a.corp.test:8080/x?next=http://b ", "corp.test", CLIENTS),
        ("https://me:secret@a.corp.test", "corp.test", CLIENTS),
        ("2001:db8::1", "2001:db8::/32", ("go",)),
        ("https://a.corp.test", "corp.test:443", ("go",)),
        ("http://[::ffff:10.1.2.3]", "10.0.0.0/8", ("go",)),
        ("2001:db8::1", "::ffff:10.0.0.0/0", ("go",)),
        ("bücher.test", "xn--bcher-kva.test", ("go", "curl", "wget", "requests")),
        ("corp.test.", "other.test,", ("wget",)),
        ("http://LOCALHOST", "", ()),
        ("10.1.2.3", "10.1.2.3/0", ("go", "curl")),
        ("10.1.2.3", "10.0.0.0/8x", ("curl",)),
        ("corp.test", " corp.test", ("go", "curl", "requests", "urllib")),
    ],
)
def test_beyond_the_matrix(url, no_proxy, direct):
    assert tuple(client for client in CLIENTS if bypasses(url, no_proxy, client)) == direct


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("a.test", "", "apt"), "Choose one of go, curl"),
        (("", ""), "not a URL"),
        (("a b", ""), "not a URL"),
        (("http://[::1", ""), "not a URL"),
        (("http://me:hunter2@a.test:http", ""), r"me:\*+@a.test:http' is not a URL"),
        ((None, ""), "URL must be text"),
        (("a.test", {"a": 1}), "must be text, not dict"),
        (("a.test", [10.1]), "must be text, not float"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(AnsibleFilterError, match=cause):
        bypassed_by(*arguments)
