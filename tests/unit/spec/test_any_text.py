"""Whatever is typed as a NO_PROXY or stands in a hosts file, the outcome is a result or a clear error."""

import contextlib
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.errors import DroverError
from plugins.module_utils._core.runner import Task
from plugins.module_utils._node.hosts import ensure_hosts
from plugins.module_utils._spec.bypass import CLIENTS, bypasses
from plugins.module_utils._spec.readers.no_proxy_entries import portable_entries
from tests.support import trees
from tests.support.ansible import module
from tests.support.fuzz import examples
from tests.support.site import PROXIED, cluster_file

PIECES = [*".,:/*[]@%-; \t\n\r#\0", "::", "10", "0", "256", "033", "/8", "/128", "a", "xn--", "test", "http://", "fe80"]
PIECES += ["172.16.0.0", "10.0.0.1", "\u00b2", "\u0661", "\u00df", "\u0130", "\u3002", "\u2028", "9" * 5000, "a" * 64]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)


@examples(300)
@given(TEXT)
def test_portable_entries_are_final(text):
    try:
        entries = portable_entries(text)
    except DroverError:
        return
    assert portable_entries(",".join(entries)) == entries


@examples(300)
@given(TEXT | st.sampled_from(["a.test", "10.0.0.1", "[fe80::1]:80"]), TEXT, st.sampled_from(CLIENTS))
def test_each_client_has_a_verdict(url, no_proxy, client):
    with contextlib.suppress(DroverError):
        assert bypasses(url, no_proxy, client) in (True, False)


@examples(50)
@given(TEXT)
def test_the_servers_no_proxy_gives_only_findings(text):
    result = module("preflight", cluster=cluster_file(**PROXIED, rancher={"server_no_proxy": text}), offline=True)
    assert "exception" not in result, result["msg"]
    assert all(finding["message"] and finding["fix"] for finding in result["findings"])


@examples(100)
@given(st.lists(TEXT.map(str.encode) | st.binary(max_size=12), max_size=5).map(b"\n".join))
def test_a_hosts_file_is_given_back_whole(original):
    with tempfile.TemporaryDirectory() as root:
        path = trees.plant(Path(root), {"/etc/hosts": original}) / "etc/hosts"
        options = {"root": root, "path": "/etc/hosts", "exclusive": True}
        with contextlib.suppress(DroverError):
            ensure_hosts(Task({**options, "state": "present", "entries": {"a": "10.0.0.2"}}))
            assert b"10.0.0.2" in path.read_bytes()
            ensure_hosts(Task({**options, "state": "absent", "entries": None}))
        assert path.read_bytes() == original
