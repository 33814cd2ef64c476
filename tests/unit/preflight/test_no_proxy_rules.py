import ipaddress
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.unknown import Unknown
from plugins.module_utils._preflight.catalogue import RULES
from plugins.module_utils._rancher.facts import RancherFacts, ServerProxy
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.bypass import bypasses
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._vsphere.placement.facts import VcenterFacts
from tests.unit.preflight.test_file_rules import RANCHEROS, RKE1, vms
from tests.unit.spec.files import ENDPOINTS, HERE, PROXIED, SECRET, cluster_payload, file_findings, spec_with

CASES = json.loads((HERE / "no-proxy.json").read_text())
SERVER, NODES = "rancher.server_no_proxy", "proxy/server-misses-nodes"
HELM_DEFAULT = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,.svc,.cluster.local"


def verdict(rule_id, *changes, **facts):
    return judge([rule for rule in RULES if rule.id == rule_id], Facts(spec_with(PROXIED, *changes), **facts), Skip())


def severities(*arguments, **facts):
    return [finding.severity for finding in verdict(*arguments, **facts).findings]


def seen(server_proxy):
    return RancherFacts("https://rancher.example.com", server_proxy=server_proxy)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.parametrize("key", [SERVER, "proxy.no_proxy"])
@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_the_reported_lists(case, key, distribution):
    typed = case["input"]["no_proxy"]
    for value in (typed, typed.split(",")):
        for endpoints in (ENDPOINTS, Endpoints()):
            first = file_findings(spec_with(PROXIED, {key: value, "distribution": distribution}), endpoints)[:3]
            texts = [f"{found.message} {found.fix}" for found in first if found.id.split("/")[0] in case["areas"]]
            assert any(re.search(case["mentions"], text) for text in texts), first


@pytest.mark.parametrize(
    ("entry", "says", "meant"),
    [
        ("a.test;b.test", "semicolons", "a.test,b.test"),
        ("a.test b.test", "commas", "a.test,b.test"),
        ("a.test|b.test", "commas", "a.test,b.test"),
        ('"a.test"', "quote", "a.test"),
        ("https://a.test/", "URL", "a.test"),
        ("192.168.", "partial address", "192.168.0.0/16"),
        ("192.168.*.*", "wildcard", "192.168.0.0/16"),
        ("*.a.test", "only Go", "a.test"),
        ("*a.test", "no client", "a.test"),
        ("192.168.0.0/255.255.0.0", "netmask", "192.168.0.0/16"),
        ("[fd00::1]", "brackets", "fd00::1"),
        ("a.test:8443", "port", "a.test"),
        ("a.test.", "trailing dot", "a.test"),
    ],
)
def test_each_spelling_is_named_with_what_it_stands_for(entry, says, meant):
    (server,) = verdict("proxy/server-no-proxy-spelling", {SERVER: f"localhost,{entry}"}).findings
    (nodes,) = verdict("proxy/no-proxy-spelling", {"proxy.no_proxy": f"localhost,{entry}"}).findings
    assert (server.severity, nodes.severity) == ("warning", "info")
    assert all(says in found.message and entry in found.message for found in (server, nodes))
    assert f"as in {meant}," in server.fix
    assert f"get {meant} instead" in nodes.message


@pytest.mark.parametrize(
    "entry", ["192.168", "192.168.1.x", "10.0.0.1-10.0.0.9", "10.0.0.0/33", "esx*.corp", "<local>"]
)
def test_spellings_that_stand_for_nothing_certain(entry):
    assert severities("proxy/server-no-proxy-spelling", {SERVER: entry}) == ["warning"]


def test_a_leading_dot_and_a_space_are_mended_for_the_nodes():
    dot, space = verdict("proxy/no-proxy-spelling", {"proxy.no_proxy": ".svc, .a.test"}).findings
    assert "'.a.test' would not" in dot.message
    assert "space" in space.message


def test_the_typed_spelling_changes_neither_the_spec_nor_the_payload():
    first, second = (
        spec_with(PROXIED, {"proxy.no_proxy": typed}) for typed in ("*.a.test;10.9.", "a.test,10.9.0.0/16")
    )
    assert (first, repr(first), cluster_payload(first)) == (second, repr(second), cluster_payload(second))


@pytest.mark.parametrize("key", [SERVER, "proxy.no_proxy"])
def test_a_login_in_an_entry_is_not_shown(key):
    findings = file_findings(spec_with(PROXIED, {key: f"https://me:{SECRET}@a.test"}), ENDPOINTS)
    assert findings
    assert SECRET not in repr(findings)


@pytest.mark.parametrize(
    "no_proxy", [f"{HELM_DEFAULT},.example.com", "*", f"{HELM_DEFAULT}, fd00::1, ::1, Example.COM"]
)
def test_a_sound_list_has_no_finding(no_proxy):
    assert file_findings(spec_with(PROXIED, {SERVER: no_proxy}), ENDPOINTS) == []


@pytest.mark.parametrize(
    ("no_proxy", "expected"),
    [
        ("172.16.0.0/22,172.16.4.0/22", []),
        ("172.16.0.5/16", []),
        ("172.16.0.0/24,172.16.7.0/24", ["warning"]),
        ("172.16.3.19", ["warning"]),
        ("172.16.*", ["error"]),
        ("172.16.0.0/255.255.0.0", ["error"]),
        ("localhost;172.16.0.0/21", ["error"]),
        ("::/0", ["error"]),
        ([], ["error"]),
    ],
)
def test_how_much_of_the_node_network_is_covered(no_proxy, expected):
    assert severities(NODES, {SERVER: no_proxy}) == expected


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(26, 32)), max_size=8))
def test_coverage_agrees_with_go_on_every_address(ranges):
    no_proxy = [f"172.16.0.{host}/{prefix}" for host, prefix in ranges]
    direct = {bypasses(str(address), ",".join(no_proxy), "go") for address in ipaddress.ip_network("172.16.0.16/28")}
    expected = [] if direct == {True} else ["error"] if direct == {False} else ["warning"]
    assert severities(NODES, {SERVER: no_proxy, "network.node_cidrs": "172.16.0.16/28"}) == expected


def test_what_the_api_shows_counts_unless_the_file_says():
    lacking = seen(ServerProxy(True, "localhost"))
    assert severities(NODES, RKE1, rancher=lacking) == ["error"]
    assert severities(NODES, rancher=lacking) == ["warning"]
    assert verdict(NODES, {SERVER: HELM_DEFAULT}, rancher=lacking).passed == [NODES]
    assert verdict(NODES, rancher=seen(ServerProxy(False))).passed == [NODES]


def test_an_unknown_list_never_counts_as_passed():
    hidden = seen(Unknown("The API does not show it.", severity="info"))
    for changes, facts, notes in (({}, {}, 0), ({}, {"rancher": hidden}, 1), ({"proxy": None}, {"rancher": hidden}, 0)):
        result = verdict(NODES, changes, **facts)
        assert (result.passed, list(result.not_run), len(result.findings)) == ([], [NODES], notes)


def test_without_node_networks_the_static_addresses_count():
    bare = {"proxy": None, "network.node_cidrs": None, SERVER: "172.16.2.11"}
    assert list(verdict(NODES, bare).not_run) == [NODES]
    assert severities(NODES, vms("172.16.2.11/21"), bare) == []
    assert severities(NODES, vms("172.16.2.12/21"), bare) == ["error"]


def test_vcenter_is_judged_by_the_name_that_rancher_dials():
    rule = "proxy/server-misses-vcenter"
    change = {SERVER: HELM_DEFAULT, "hosts": {"vcenter.example.com": "172.16.1.5"}}
    assert "by name" in verdict(rule, change, endpoints=ENDPOINTS).findings[0].message
    assert "leading dot" in verdict(rule, {SERVER: ".vcenter.example.com"}, endpoints=ENDPOINTS).findings[0].message
    assert severities(rule, change, endpoints=Endpoints(vcenter="172.16.1.5")) == []
    assert severities(rule, change, vms("172.16.2.11/21"), endpoints=ENDPOINTS) == []


def test_esxi_hosts_matter_most_for_an_iso():
    vcenter = VcenterFacts("vcenter", esxi_hosts=("esx1.corp", "172.16.1.21"))
    (found,) = verdict("proxy/server-misses-esxi", RANCHEROS, {SERVER: HELM_DEFAULT}, vcenter=vcenter).findings
    assert (found.severity, "esx1.corp" in found.fix, "172.16.1.21" in found.fix) == ("warning", True, False)
    assert severities("proxy/server-misses-esxi", {SERVER: HELM_DEFAULT}, vcenter=vcenter) == ["info"]


def test_the_longest_lists_give_short_findings():
    entries = [f"{start}{'a' * 60}.{'b' * 60}.n{n}{end}" for n in range(150) for start, end in (("*.", ""), ("", ";c"))]
    networks = [f"192.168.{n}.0/24" for n in range(200)]
    spec = spec_with(PROXIED, {SERVER: entries, "proxy.no_proxy": [*entries, "::1"], "network.node_cidrs": networks})
    findings = file_findings(spec, ENDPOINTS)
    assert 0 < len(findings) < 10
    assert max(len(found.message + found.fix) for found in findings) <= 500
