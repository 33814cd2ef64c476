"""The node rules and the plan of the path check, beyond each rule's two examples."""

from collections import Counter
from dataclasses import replace

import pytest

from plugins.module_utils._node.survey.facts import (
    BLOCKED,
    OPEN,
    UNTESTED,
    Address,
    Agent,
    PathResult,
    Resolver,
    Socket,
)
from plugins.module_utils._preflight.node_checks import path_check
from plugins.module_utils._preflight.node_checks.catalogue import RULES
from plugins.module_utils._preflight.node_checks.node_state import cluster_address
from plugins.module_utils._preflight.node_checks.path_check import NodePathPlan, PortProbe
from plugins.module_utils._preflight.node_checks.run import CheckOptions, survey_options
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._spec.model import Network
from plugins.module_utils._web import facts as seen
from plugins.module_utils._web.facts import ProbeResult, ProbeTarget
from tests.support.probes import spec_of
from tests.support.site import PROXIED
from tests.support.surveys import RANCHER, node, side
from tests.unit.preflight.example import facts_of
from tests.unit.preflight.examples.nodes import EXAMPLES, REGISTERED, WEAVE, searching

MANY = [node(number, ["etcd", "controlplane"] if number < 3 else ["worker"]) for number in range(30)]


def findings(example, skip=()):
    return judge(RULES, facts_of(example), Skip.of(skip)).findings


def brief(example, skip=()):
    return [(finding.id, finding.severity) for finding in findings(example, skip)]


def test_sound_nodes_have_no_finding():
    assert brief(side(*MANY)) == []


@pytest.mark.parametrize("count", [2, 3, 5, 6, 40, 400])
def test_the_work_grows_with_the_nodes_and_leaves_none_out(count):
    nodes = [node(number, ["etcd", "controlplane"] if number < 2 else ["worker"]) for number in range(count)]
    parts = path_check.plan(spec_of(), nodes)
    overlay = [(name, each.target) for name, part in parts.items() for each in part.tries if each.port == 8472]
    assert set(Counter(source for source, _target in overlay).values()) == {min(4, count - 1)}
    assert Counter(target for _source, target in overlay) == Counter(source for source, _target in overlay)
    assert len({source for source, _target in overlay}) == count
    assert all(any(each.port == 9345 for each in part.tries) for part in parts.values())
    assert {name for name, part in parts.items() for each in part.tries if each.port == 2380} == {"node-0", "node-1"}
    assert max(len(part.tries) for part in parts.values()) <= 24


def test_each_subnet_is_tried_against_each_other():
    nodes = [node(number, address=f"10.{number // 10}.0.{number + 1}") for number in range(40)]
    parts = path_check.plan(spec_of(), nodes).values()
    crossed = {(part.address[:4], each.address[:4]) for part in parts for each in part.tries if each.port == 8472}
    assert len(crossed) == 16


def test_a_running_node_gets_no_listener_and_still_sends():
    parts = path_check.plan(spec_of(), [node(1, cluster_programs=("kubelet",)), node(2)])
    assert (parts["node-1"].listen, bool(parts["node-1"].tries), bool(parts["node-2"].listen)) == ((), True, True)


@pytest.mark.parametrize(
    ("lose", "words"),
    [
        (lambda path: path.port == 8472, "every path that was tried"),
        (lambda path: path.target == "node-1", "every path into node-1."),
        (lambda path: path.source == "node-7", "every path out of node-7."),
        (lambda path: "node-2" in (path.source, path.target), "every path into and out of node-2."),
        (lambda path: path.port == 8472 and path.target in ("node-9", "node-20"), "every path into node-20, node-9."),
        (lambda path: {path.source, path.target} == {"node-9", "node-10"}, "2 paths fail, and others work."),
    ],
)
def test_one_cause_makes_one_finding(lose, words):
    (finding,) = findings(side(*MANY, lose=lose))
    assert (finding.id, finding.severity) == ("firewall/port-blocked", "error")
    assert words in finding.message
    assert "UDP 8472 for canal's pod traffic" in finding.message


def test_the_fix_lists_every_closed_port():
    (finding,) = findings(side(lose=lambda path: path.target == "node-2"))
    assert finding.fix.startswith("Allow UDP 8472; TCP 6443, 9345, 2379, 2380, 2381, 10250, 9099, 30000-32767 in")
    assert len(finding.message + finding.fix) <= 500


def test_the_last_sound_node_is_not_blamed():
    (finding,) = findings(side(lose=lambda path: path.port == 8472 and path.source != "node-3"))
    assert finding.message.endswith("every path out of node-1, node-2.")


def test_a_port_that_the_cluster_can_do_without_only_warns():
    assert brief(side(lose=lambda path: path.port in (9099, 30000))) == [("firewall/port-blocked", "warning")]


def test_check_mode_excuses_only_the_node_whose_firewall_is_on():
    nodes, lose = (node(1), node(2), node(3, firewall="ufw")), lambda path: path.port == 8472
    pending = {"firewall_pending": True}
    assert brief(side(*nodes, lose=lambda path: path.target == "node-3", facts=pending)) == [
        ("firewall/not-checked", "warning")
    ]
    assert brief(side(*nodes, lose=lambda path: path.target == "node-3")) == [("firewall/port-blocked", "error")]
    assert brief(side(*nodes, lose=lose, facts=pending))[0] == ("firewall/port-blocked", "error")


def test_one_node_under_a_limit_says_that_no_path_was_tried():
    assert ("firewall/not-checked", "warning") in brief(side(node(1), facts={"outside": ("node-2",)}))
    assert brief(side(node(1))) == []


def test_a_small_interface_is_named():
    nodes = (node(1), node(2), node(3, mtu=1400))
    (finding,) = findings(side(*nodes, size=lambda path: 1404 if path.target == "node-3" else None))
    assert finding.where == "node-3"
    assert "is 1400, and canal will send 1500. ens192 of node-3 has that MTU." in finding.message


def test_a_cni_that_detects_the_mtu_needs_the_interfaces():
    small, jumbo = ([node(number, mtu=mtu) for number in (1, 2)] for mtu in (1400, 9000))
    assert brief(side(*small, distribution="k3s")) == []
    assert brief(side(*small)) == [("cni/path-mtu", "error")]
    assert brief(side(*jumbo, size=lambda path: 1500, distribution="k3s")) == [("cni/path-mtu", "error")]


def test_skip_takes_ids_and_areas():
    broken = side(node(1), node(2, machine_id="id-1"), lose=lambda path: path.port == 8472)
    assert brief(broken, ["firewall"]) == [("node/duplicate-machine-id", "error")]
    assert brief(broken, ["firewall/port-blocked, node/duplicate-machine-id"]) == []


def test_a_slow_start_is_no_skew():
    assert brief(side(node(1), replace(node(2), least_ahead=-20, most_ahead=300))) == []


@pytest.mark.parametrize(
    ("aheads", "pending", "severity", "where"),
    [
        ((0, 0, -5), False, "warning", "node-2"),
        ((0, 90, 0), False, "error", "node-1"),
        ((0, 90, 0), True, "warning", "node-1"),
        ((-900, -900), False, "warning", "node-0, node-1"),
    ],
)
def test_the_odd_clock_is_named(aheads, pending, severity, where):
    nodes = [node(number, ahead=ahead) for number, ahead in enumerate(aheads)]
    (finding,) = findings(side(*nodes, facts={"clock_pending": pending}))
    assert (finding.id, finding.severity, finding.where) == ("time/node-clock-skew", severity, where)


@pytest.mark.parametrize(
    ("members", "settings", "server", "expected"),
    [
        (("custom-0123456789ab",), {}, RANCHER, set()),
        (("172.16.0.11",), {}, RANCHER, set()),
        (None, {}, RANCHER, {("node/not-checked", "info")}),
        ((), {}, RANCHER, {("node/leftovers", "error"), ("node/busy-port", "error")}),
        (None, {}, "other.example.com", {("node/leftovers", "error"), ("node/busy-port", "error")}),
        (None, {"distribution": "k3s"}, RANCHER, {("node/leftovers", "error"), ("node/busy-port", "error")}),
    ],
)
def test_only_a_member_may_hold_a_clusters_files_and_ports(members, settings, server, expected):
    state = {**REGISTERED, "agent": replace(REGISTERED["agent"], server=server)}
    running = node(1, sockets=(Socket("tcp", "::", 10250, "kubelet"),), **state)
    assert set(brief(side(running, facts={"members": members}, **settings))) == expected


def test_an_rke1_node_is_a_member_while_its_kubelet_runs():
    files = {"traces": ("/etc/kubernetes/ssl", "/var/lib/etcd/member")}
    assert brief(side(node(1, **files), **WEAVE)) == [("node/leftovers", "error")]
    assert brief(side(node(1, cluster_programs=("kubelet",), **files), **WEAVE)) == [("node/not-checked", "info")]


def test_copies_of_an_agent_and_a_lack_of_root_are_told():
    assert brief(side(node(1, agent=Agent("x")), node(2, agent=Agent("x")))) == [("node/duplicate-machine-id", "error")]
    assert brief(side(node(1, is_root=False))) == [("node/not-checked", "warning")]


def test_only_rke1_drops_the_domain_of_a_hostname():
    nodes = (node(1, hostname="web.a.example"), node(2, hostname="web.b.example"))
    assert (brief(side(*nodes)), brief(side(*nodes, **WEAVE))) == ([], [("node/duplicate-hostname", "error")])


@pytest.mark.parametrize(
    ("version", "cgroup", "overrides", "expected"),
    [
        ("", 1, {}, ["warning"]),
        ("v1.33", 1, {}, ["info"]),
        ("v1.36.1+rke2r1", 1, {}, ["error"]),
        ("v1.35", 1, {"kubelet-arg": ["fail-cgroupv1=false"]}, []),
        ("v1.18", 2, {}, ["error"]),
    ],
)
def test_the_cgroup_version_is_judged_by_the_version_that_will_run(version, cgroup, overrides, expected):
    example = side(node(1, cgroup=cgroup), facts={"kubernetes_version": version}, rancher_overrides=overrides)
    assert brief(example) == [("runtime/cgroup-version", severity) for severity in expected]


@pytest.mark.parametrize(
    ("distribution", "files", "expected"),
    [
        ("rke2", [("127.0.0.53",), ("172.16.0.2",)], []),
        ("rke1", [("127.0.0.53",), ("172.16.0.2",)], []),
        ("rke1", [("::1",)], ["error"]),
        ("rke2", [("172.16.0.2", "127.0.0.1")], ["warning"]),
        ("k3s", [("10.43.0.10",)], ["error"]),
        ("rke2", [("127.0.0.53",), ()], ["warning"]),
    ],
)
def test_the_resolver_is_the_one_that_pods_get(distribution, files, expected):
    resolvers = tuple(map(Resolver, ("/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"), files))
    found = brief(side(node(1, resolvers=resolvers), distribution=distribution))
    assert found == [("dns/resolver-loop", severity) for severity in expected]


def test_a_wildcard_that_leads_to_rancher_only_warns():
    assert brief(searching("172.16.1.245")) == [("dns/wildcard-search", "warning")]


def test_a_registry_is_vital_only_when_named_and_without_a_working_mirror():
    def calls(*results):
        return [severity for _id, severity in brief(side(node(1, probe_results=results)))]

    one, two = (
        ProbeTarget(f"http://{name}", "registries.mirrors.docker.io", "docker.io", is_docker_hub=True) for name in "ab"
    )
    hub = ProbeTarget("https://registry-1.docker.io", "registries.default", "hub", is_docker_hub=True)
    assert calls(ProbeResult("", one, seen.SILENT), ProbeResult("", two, seen.SILENT)) == ["error"]
    assert calls(ProbeResult("", one, seen.SILENT), ProbeResult("", two)) == ["warning"]
    assert calls(ProbeResult("", hub, seen.SILENT)) == ["warning"]


def test_the_address_is_the_named_interfaces_or_the_default_routes():
    addresses = (Address("ens224", "172.17.0.5", 24, 1500), Address("ens192", "172.16.0.5", 21, 1500, True))
    survey = node(1, addresses=addresses).survey
    assert cluster_address(survey, Network(node_cidrs=("172.17.0.0/24",))) == addresses[1]
    assert cluster_address(survey, Network(interface="ens224")) == addresses[0]
    assert cluster_address(survey, Network(pod_cidr="fd00:42::/56")) is None


@pytest.mark.parametrize("rule_id", EXAMPLES)
def test_findings_stay_short_with_long_names(rule_id):
    facts = facts_of(EXAMPLES[rule_id].failing)
    long = "-kubernetes.production.example.com"
    nodes = tuple(replace(each, name=each.name + long) for each in facts.nodes.nodes)
    paths = tuple(replace(path, source=path.source + long, target=path.target + long) for path in facts.paths)
    found = judge(RULES, replace(facts, nodes=replace(facts.nodes, nodes=nodes), paths=paths), Skip()).findings
    assert 0 < max(len(finding.message + finding.fix) for finding in found) <= 500


@pytest.mark.parametrize(("via_proxy", "expected"), [(False, [False, True]), (True, [True, True])])
def test_a_node_goes_by_the_clusters_no_proxy(via_proxy, expected):
    spec = spec_of(**PROXIED, registries={"default": "registry.example.com"}, rancher={"via_proxy": via_proxy})
    options = CheckOptions(spec, ["node"], Skip(), f"https://{RANCHER}/v3")
    servers = survey_options(options)["servers"]
    assert [server["url"] for server in servers] == [f"https://{RANCHER}", "https://registry.example.com"]
    assert [bool(server["proxy"]) for server in servers] == expected
    for quiet in (replace(options, offline=True), replace(options, skip=Skip.of(["rancher", "runtime"]))):
        assert survey_options(quiet)["servers"] == []


def test_what_the_listener_saw_counts_and_one_that_had_gone_proves_nothing():
    parts = {"a": NodePathPlan("10.0.0.1", (), ())}
    unheard = [PathResult("a", "b", "udp", 8472, BLOCKED, mtu=0)]
    arrival = {"source": "10.0.0.1", "protocol": "udp", "port": 8472, "size": 1500}
    outcomes = [next(path_check.confirmed(unheard, parts, {"b": arrivals})) for arrivals in ([arrival], [], None)]
    assert [(path.state, path.mtu) for path in outcomes] == [(OPEN, 1500), (BLOCKED, 0), (UNTESTED, 0)]


def test_a_step_that_failed_is_no_blocked_path():
    part = NodePathPlan(
        "10.0.0.1", (), (PortProbe("b", "10.0.0.2", "tcp", 6443), PortProbe("c", "10.0.0.3", "tcp", 6443))
    )
    listening = {"b": {"problem": "no memory"}, "c": {"ports": [{"protocol": "tcp", "port": 6443, "error": ""}]}}
    paths = path_check.cross("a", part, "token", listening.get, lambda probes: {"msg": "killed"})
    assert [(path.state, path.detail) for path in paths] == [
        (UNTESTED, "its listener did not start (no memory)"),
        (UNTESTED, "the sender failed (killed)"),
    ]


def test_listeners_outlast_every_round_of_forks():
    assert [path_check.lifetime(hosts, 5, 5) for hosts in (3, 50, 5000)] == [90, 360, 3600]
