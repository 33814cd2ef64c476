import ipaddress
import json
import re

from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._spec.bypass import CLIENTS, bypasses
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.no_proxy import derive_no_proxy, proxy_environment
from tests.unit.spec.files import ENDPOINTS, HERE, PROXIED, file_findings, spec_with

RANGE_CLIENTS = ("go", "curl", "requests")
names = st.lists(st.sampled_from(["a", "db", "x-1", "9z", "corp"]), min_size=1, max_size=3).map(
    lambda labels: ".".join([*labels, "test"])
)
addresses = st.integers(0, 2**20 - 1).map(lambda offset: str(ipaddress.ip_address("172.16.0.0") + offset))
ranges = st.tuples(addresses, st.integers(12, 30)).map(lambda pair: str(ipaddress.ip_network(pair, strict=False)))
spellings = st.sampled_from(["{}", ".{}", "*.{}", " {} ", "{}:8443", "https://{}/", '"{}"', "{}."])
sites = st.fixed_dictionaries(
    {
        "network.node_cidrs": st.lists(ranges, min_size=1, max_size=3),
        "network.service_cidr": st.sampled_from(["10.43.0.0/16", "100.64.8.0/22"]),
        "network.cluster_domain": st.sampled_from(["cluster.local", "k8s.internal"]),
        "hosts": st.dictionaries(names, addresses, max_size=3),
        "proxy.no_proxy": st.lists(names, max_size=3),
    }
)


def derived(*changes, endpoints=ENDPOINTS):
    return derive_no_proxy(spec_with(PROXIED, *changes), endpoints)


def test_the_whole_list():
    assert derived({"hosts": {"git.corp": "172.16.1.9"}, "proxy.no_proxy": "*.corp.example"}) == (
        "localhost,127.0.0.1,127.0.0.0/8,172.16.0.0/21,10.42.0.0/16,10.43.0.0/16,10.43.0.1,.svc,.cluster.local,"
        "172.16.1.9,corp.example,git.corp,rancher.example.com,vcenter.example.com"
    )


@given(sites, spellings, st.sampled_from([",", ", ", ";", " ", "\r\n"]))
def test_the_spelling_is_portable_whatever_was_typed(site, spelling, separator):
    typed = separator.join(spelling.format(name.upper()) for name in site["proxy.no_proxy"])
    no_proxy = derived(site, {"proxy.no_proxy": typed})
    entries = no_proxy.split(",")
    assert no_proxy == derived(site)
    assert len(set(entries)) == len(entries)
    assert all(re.fullmatch(r"\.?[a-z0-9-]+(\.[a-z0-9-]+)*(/\d+)?", entry) for entry in entries)


@given(sites, st.integers(0, 5000))
def test_order_and_the_number_of_nodes_make_no_difference(site, count):
    backwards = {
        "network.node_cidrs": site["network.node_cidrs"][::-1],
        "hosts": dict(reversed(site["hosts"].items())),
        "proxy.no_proxy": site["proxy.no_proxy"][::-1] * 2,
        "pools": [{"name": "other", "roles": "worker", "count": count}],
    }
    assert derived(site, backwards) == derived(site)


@given(sites, names | addresses, names | addresses)
def test_each_client_bypasses_what_it_must(site, rancher, vcenter):
    no_proxy = derived(site, endpoints=Endpoints.from_urls(f"https://{rancher}:8443/", vcenter))
    services = ipaddress.ip_network(site["network.service_cidr"])
    by_name = [
        *("localhost", "127.0.0.1", str(services[1]), rancher, vcenter, *site["hosts"], *site["hosts"].values()),
        *("rancher-webhook.cattle-system.svc", f"kubernetes.default.svc.{site['network.cluster_domain']}"),
        *(f"{prefix}{name}" for name in site["proxy.no_proxy"] for prefix in ("", "deep.sub.")),
    ]
    networks = map(ipaddress.ip_network, [*site["network.node_cidrs"], "10.42.0.0/16", services])
    by_range = [str(network[index]) for network in networks for index in (1, -2)]
    for client in CLIENTS:
        for host in by_name + (by_range if client in RANGE_CLIENTS else []):
            assert bypasses(f"https://{host}:6443/", no_proxy, client), (client, host)
        for host in ("registry-1.docker.io", "8.8.8.8", "notsvc", "attest"):
            assert not bypasses(f"https://{host}/", no_proxy, client), (client, host)


@given(sites)
def test_via_proxy_leaves_out_rancher_and_nothing_else(site):
    site = {**site, "hosts": {**site["hosts"], ENDPOINTS.rancher: "192.168.0.9"}}
    spec = spec_with(PROXIED, site, {"rancher.via_proxy": True})
    no_proxy = derive_no_proxy(spec, ENDPOINTS)
    assert set(derived(site).split(",")) ^ set(no_proxy.split(",")) == {ENDPOINTS.rancher}
    assert not any(bypasses(f"https://{ENDPOINTS.rancher}", no_proxy, client) for client in CLIENTS)
    assert "proxy/rancher-bypassed" not in [finding.id for finding in file_findings(spec, ENDPOINTS)]


def test_an_extra_that_defeats_via_proxy_is_pointed_out():
    spec = spec_with(PROXIED, {"rancher.via_proxy": True, "proxy.no_proxy": "example.com", "proxy.username": "me"})
    assert [finding.id for finding in file_findings(spec, ENDPOINTS)] == [
        "proxy/no-password",
        "proxy/rancher-bypassed",
    ]


def test_the_reported_lists_cover_their_targets_once_derived():
    for case in json.loads((HERE / "no-proxy.json").read_text()):
        no_proxy = derived({"proxy.no_proxy": case["input"]["no_proxy"]})
        # Only the user can know the domain of the nodes' names.
        covered = case["id"] != "np-cidr-does-not-cover-names"
        for host in case["input"]["must_bypass"]:
            assert [bypasses(host, no_proxy, client) for client in RANGE_CLIENTS] == [covered] * 3, case["id"]


def test_ipv6_and_the_host_of_a_hosted_cloud_config():
    rancheros = {
        "distribution": "rke1",
        "guest": {"flavor": "rancheros", "server": "files1", "base_url": "http://files.corp:8080/drover"},
        "vsphere.template": None,
        "vsphere.iso_url": "http://iso.corp/os.iso",
        "network.node_cidrs": "fd00:1::/64",
    }
    entries = derived(rancheros, endpoints=Endpoints.from_urls("https://[FD00::9]:443", None)).split(",")
    assert {"::1", "fd00:1::/64", "fd00::9", "files.corp"} <= set(entries)


def test_the_environment():
    assert proxy_environment(spec_with(), ENDPOINTS) == {}
    spec = spec_with(PROXIED, {"proxy": {"https": "me:word@proxy:1"}})
    assert proxy_environment(spec, ENDPOINTS) == {"HTTPS_PROXY": "http://me:word@proxy:1", "NO_PROXY": derived()}
    assert proxy_environment(spec, ENDPOINTS, login=False)["HTTPS_PROXY"] == "http://proxy:1"
