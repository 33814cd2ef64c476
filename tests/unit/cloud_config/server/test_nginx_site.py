import pytest

from plugins.module_utils._cloud_config.server.site import MAX_DOCUMENT_BYTES, NginxSite, parse_documents, parse_route
from plugins.module_utils._core.errors import InputError

TLS = {"tls_cert": "/c.pem", "tls_key": "/k.pem"}


def route(**params):
    return parse_route({"base_url": "http://files.example.com/drover", "allow": ["172.16.0.0/21"]} | params)


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, ("http://files.example.com/drover", 80, "/drover", ["0.0.0.0"])),
        ({"base_url": " HTTP://Files:8080//a//b/\r\n"}, ("http://files:8080/a/b", 8080, "/a/b", ["0.0.0.0"])),
        ({"base_url": "https://files/", **TLS}, ("https://files", 443, "", ["0.0.0.0"])),
        ({"base_url": "http://localhost:81"}, ("http://localhost:81", 81, "", ["127.0.0.1"])),
        ({"base_url": "http://[::1]:81/x"}, ("http://[::1]:81/x", 81, "/x", ["::1"])),
        ({"base_url": "http://f/x", "allow": ["fd00::/64"]}, ("http://f/x", 80, "/x", ["0.0.0.0", "::"])),
        ({"base_url": "https://f/x", "port": 81, "path_prefix": "y/"}, ("https://f/x", 81, "/y", ["0.0.0.0"])),
    ],
)
def test_port_prefix_and_address_come_from_the_base_url(params, expected):
    parsed = route(**params)
    assert (parsed.base_url, parsed.port, parsed.prefix, parsed.listen) == expected


def test_networks_are_normalised_so_that_retyping_them_changes_nothing():
    assert route(allow=[" 10.0.0.9/8", "", "10.0.0.0/8", "192.0.2.1"]).allow == ["10.0.0.0/8", "192.0.2.1/32"]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"base_url": None}, "must be an http or https URL"),
        ({"base_url": "files.example.com/drover"}, "must be an http or https URL"),
        ({"base_url": "http://files:0"}, "must be an http or https URL"),
        ({"base_url": "http://files:http"}, "malformed host or port"),
        ({"base_url": "http://me:pw@files/"}, "cannot have a login"),
        ({"base_url": "http://files/a?b"}, "a query"),
        ({"base_url": "http://files/a%0Ab"}, "one line"),
        ({"base_url": "http://files/a/%2e%2e/b"}, r"\.\."),
        ({"base_url": "https://files"}, "tls_cert and tls_key are needed"),
        (TLS, "Make it https"),
        ({"tls_cert": "/c.pem"}, "go together"),
        ({"port": 70000}, "from 1 to 65535"),
        ({"allow": []}, "no node could fetch"),
        ({"allow": ["all"]}, "'all' is not a network"),
        ({"allow": ["fe80::%x; allow all/64"]}, "is not a network"),
        ({"listen": ["eth0"]}, "not an IP address"),
    ],
)
def test_a_route_that_cannot_work_is_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        route(**params)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"content": "x"}], "name is required"),
        ([{"name": "a"}], "content is required"),
        ([{"name": "a", "content": {"runcmd": []}}], "must be text"),
        ([{"name": "a", "content": "\udcff"}], "not valid UTF-8"),
        ([{"name": "a\nb", "content": "x"}], "one line"),
        ([{"name": "a", "content": "x"}, {"name": "a ", "content": "y"}], "listed twice"),
        ([{"name": "a", "content": "x" * (MAX_DOCUMENT_BYTES + 1)}], "the limit is"),
        ([{}] * 1001, "more than 1000"),
    ],
)
def test_bad_documents_are_refused(entries, cause):
    with pytest.raises(InputError, match=cause):
        parse_documents(entries, with_content=True)


def test_the_url_of_a_name_is_pinned():
    # A new URL would make Rancher's node templates stale after an upgrade of this collection.
    assert NginxSite("secret", "process").token("prod") == "a8b1c4ebd866b5090ff3ff4182208d5a"


def test_a_wildcard_stands_in_for_other_addresses_on_its_port():
    site = NginxSite("secret", "process").publishing(["a"], route(listen=["192.0.2.1", "::1"]), "", None)
    assert site.publishing(["b"], route(), "", None).sockets() == [("0.0.0.0", 80), ("::1", 80)]


def test_a_certificate_is_replaced_only_for_its_own_name():
    site = NginxSite("secret", "process").publishing(["a"], route(base_url="https://one", **TLS), "old", None)
    other = TLS | {"tls_cert": "/new.pem"}
    assert site.publishing(["b"], route(base_url="https://one", **other), "new", None).certificates != site.certificates
    with pytest.raises(InputError, match="a port has one certificate"):
        site.publishing(["b"], route(base_url="https://two", **other), "new", None)
