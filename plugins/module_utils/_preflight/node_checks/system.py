"""A node's system as Kubernetes will find it: ports, cgroups, the clock and the resolver."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core.findings import INFO, Problem, error, info, warning
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._core.wording import listed
from ..._node.survey.facts import Node, Resolver
from ..._rancher.versions import numbers
from ..._rule_engine.rule import NODES, Facts, rule
from ..._spec import ports
from ..._spec.model import Spec
from ..._spec.readers.values import ip_or_none
from .node_state import is_member, names

OFFLINE = Unknown("The run is offline.", severity=None)
_LOCAL_PORTS = {
    10248: "the kubelet's health checks",
    10249: "kube-proxy's metrics",
    10256: "kube-proxy's health checks",
}
_CONTROL_PLANE_PORTS = {10257: "the controller manager", 10259: "the scheduler"}
_NO_CGROUP_V1, _CGROUP_V1_FROZEN, _FIRST_CGROUP_V2 = (1, 35), (1, 31), (1, 19)
# etcd complains from one second. Tokens are given a minute's leeway.
_NOTICED_SKEW, _FATAL_SKEW = 1, 60
_NDOTS = 5


@rule("node/busy-port", NODES)
def busy_port(facts: Facts) -> Iterator[Problem]:
    """On a new node, no program may hold a port that its roles need. For ingress and metrics this only warns."""
    groups: dict[tuple[bool, str], list[Node]] = {}
    for node in known(facts.nodes).nodes:
        wanted = _wanted_ports(facts.spec, node)
        for vital in (True, False) if not is_member(node, facts) else ():
            taken = [
                f"{own.protocol.upper()} {own.port} ({shorten(own.program, 20) or 'the kernel'} has it; for {use[0]})"
                for own in node.survey.sockets
                if (use := wanted.get((own.protocol, own.port))) and use[1] == vital
            ]
            if taken:
                groups.setdefault((vital, listed(taken, 260)), []).append(node)
    for (vital, taken_ports), nodes in groups.items():
        message = f"On {names(nodes)}, the cluster needs what is in use: {taken_ports}."
        yield (error if vital else warning)(names(nodes), message, "Stop and disable that program, or move its port.")


@rule("runtime/cgroup-version", NODES)
def cgroup_version(facts: Facts) -> Iterator[Problem]:
    """From Kubernetes 1.35 the kubelet refuses cgroup v1, and before 1.19 it cannot use v2."""
    seen = known(facts.nodes)
    version = seen.kubernetes_version or facts.spec.kubernetes_version
    minor, shown = numbers(version)[:2], shorten(version, 40)
    old, new, neither = ([node for node in seen.nodes if node.survey.cgroup == kind] for kind in (1, 2, 0))
    is_allowed = re.search(r"fail-?cgroupv1\W{1,6}false", facts.spec.free_form_text, re.IGNORECASE)
    fix = "Boot with systemd.unified_cgroup_hierarchy=1 on the kernel's command line."
    if old and not is_allowed and facts.spec.distribution.provisioned:
        has = f"The kernel of {names(old)} has cgroup v1"
        if minor >= _NO_CGROUP_V1:
            yield error(names(old), f"{has}, on which the kubelet of Kubernetes {shown} will not start.", fix)
        elif not minor:
            message = f"{has}, which Kubernetes refuses from 1.35, and the file leaves the version to Rancher."
            yield warning(names(old), message, f"{fix} Or set an older kubernetes_version.")
        elif minor >= _CGROUP_V1_FROZEN:
            yield info(names(old), f"{has}. Kubernetes {shown} runs on it, but an upgrade to 1.35 will not.", fix)
    if new and minor and minor < _FIRST_CGROUP_V2:
        message = f"The kernel of {names(new)} has cgroup v2, which Kubernetes {shown} cannot use."
        yield error(names(new), message, "Use a later version, or boot with systemd.unified_cgroup_hierarchy=0.")
    if neither:
        raise NotChecked(Unknown(f"On {names(neither)}, /sys/fs/cgroup has no cgroups.", "Mount them."))


@rule("time/node-clock-skew", NODES)
def clock_skew(facts: Facts) -> Iterator[Problem]:
    """The nodes' clocks should agree within a second, and must within a minute. Only a certain difference counts."""
    seen = known(facts.nodes)
    if not seen.nodes:
        return
    # The lower bound is the close one: the result returns at once, but the module may be slow to start.
    usual = sorted(seen.nodes, key=lambda node: node.least_ahead)[(len(seen.nodes) - 1) // 2]
    fastest = max(seen.nodes, key=lambda node: node.least_ahead)
    slowest = min(seen.nodes, key=lambda node: node.most_ahead)
    fix = "Give all nodes the same time servers in guest.ntp, and see with timedatectl that they are synchronised."
    if (skew := fastest.least_ahead - slowest.most_ahead) > _NOTICED_SKEW:
        odd = [node for node in seen.nodes if _apart(node, usual) > _NOTICED_SKEW] or [fastest, slowest]
        message = f"The clock of {shorten(fastest.name)} is at least {_span(skew)} ahead of {shorten(slowest.name)}'s."
        is_fatal = skew > _FATAL_SKEW
        message += " Certificates and tokens will seem not yet valid." if is_fatal else " etcd will complain."
        if seen.clock_pending:
            message += " The time sync that the node role sets up may mend it."
        yield (error if is_fatal and not seen.clock_pending else warning)(names(odd), message, fix)
    elif (offset := max(usual.least_ahead, -usual.most_ahead)) > _FATAL_SKEW:
        side = "ahead of" if usual.least_ahead > 0 else "behind"
        message = f"The clock of {names(seen.nodes)} is at least {_span(offset)} {side} the controller's. One is wrong."
        yield warning(names(seen.nodes), message, fix)


@rule("dns/resolver-loop", NODES)
def resolver_loop(facts: Facts) -> Iterator[Problem]:
    """CoreDNS forwards to the node's name servers, so they must not be on loopback or be the cluster's own DNS.

    RKE2 and K3s then turn to 8.8.8.8, which knows no name inside the company. systemd-resolved is fine.
    """
    spec = facts.spec
    if "resolv-conf" in spec.free_form_text:
        raise NotChecked(Unknown("The file gives the kubelet a resolv-conf of its own.", severity=INFO))
    groups: dict[tuple[str, tuple[str, ...]], list[Node]] = {}
    for node in known(facts.nodes).nodes:
        resolver = _pods_resolver(spec, node)
        groups.setdefault((resolver.path, resolver.servers), []).append(node)
    for (path, servers), nodes in groups.items():
        where, fix = names(nodes), f"List the site's real name servers in {path}, or give them to systemd-resolved."
        unfit = [server for server in servers if not _is_remote(server)]
        looping = [server for server in servers if server == spec.network.cluster_dns_address]
        if looping := looping or (unfit if spec.distribution.docker else []):
            message = (
                f"On {where}, {path} names {listed(looping)}. CoreDNS would forward to itself, and ends on that loop."
            )
            yield error(where, message, fix)
        elif unfit:
            message = f"On {where}, {path} names {listed(unfit)}, which would be a loop for CoreDNS. "
            yield warning(where, f"{message}{spec.distribution} then uses 8.8.8.8, which knows no inside name.", fix)
        elif not servers:
            message = f"On {where}, {path} names no server, so pods resolve only the cluster's names and `hosts`."
            yield (info if spec.hosts or spec.proxy.urls else warning)(where, message, fix)


@rule("dns/wildcard-search", NODES)
def wildcard_search(facts: Facts) -> Iterator[Problem]:
    """A search domain must not answer for every name. Pods try it first, and reach that server in place of Rancher."""
    seen, rancher = known(facts.nodes), facts.endpoints.rancher
    if seen.offline:
        raise NotChecked(OFFLINE)
    is_searched = (
        bool(rancher) and rancher.count(".") < _NDOTS and not ip_or_none(rancher) and not facts.spec.rancher.via_proxy
    )
    groups: dict[tuple[str, bool], list[tuple[Node, tuple[str, ...]]]] = {}
    silent = []
    for node in seen.nodes:
        search, real = _pods_resolver(facts.spec, node).search, set(node.survey.rancher_addresses)
        for wildcard in (wildcard for wildcard in node.survey.wildcards if wildcard.domain in search):
            if wildcard.addresses is None:
                silent.append(node)
            elif wildcard.addresses:
                misleads = is_searched and bool(real) and real.isdisjoint(wildcard.addresses)
                groups.setdefault((wildcard.domain, misleads), []).append((node, wildcard.addresses))
    for (domain, misleads), found in groups.items():
        where, domain = names(node for node, _addresses in found), shorten(domain, 60)
        victim = (
            f"The cluster agent would call that for {shorten(rancher, 60)}"
            if misleads
            else "Pods would call that for outside names"
        )
        message = f"On {where}, the search domain {domain} has a wildcard record, {listed(found[0][1], 45)}. {victim}."
        fix = f"Remove the wildcard, or {domain} from the nodes' search list."
        yield (error if misleads else warning)(where, message, fix)
    if silent:
        reason = f"DNS gave {names(silent)} no answer about its search domains."
        raise NotChecked(Unknown(reason, "Check its name servers."))


def _wanted_ports(spec: Spec, node: Node) -> dict[tuple[str, int], tuple[str, bool]]:
    """The purpose of each, and whether the cluster fails without it."""
    local = {**_LOCAL_PORTS, **(_CONTROL_PLANE_PORTS if "controlplane" in node.roles else {})}
    wanted = {(ports.TCP, port): (purpose, True) for port, purpose in local.items()}
    for traffic in ports.inbound(spec, node.roles):
        if len(traffic.ports) == 1:
            wanted[traffic.protocol, traffic.ports[0]] = (traffic.purpose, traffic.essential)
    return wanted


def _apart(one: Node, other: Node) -> float:
    return max(one.least_ahead - other.most_ahead, other.least_ahead - one.most_ahead)


def _span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{int(seconds // length)} {unit}"
    return f"{int(seconds)} s"


def _is_remote(server: str) -> bool:
    address = ip_or_none(server)
    return address is not None and not (address.is_loopback or address.is_unspecified or address.is_multicast)


def _pods_resolver(spec: Spec, node: Node) -> Resolver:
    """RKE1 takes systemd-resolved's file if there is one. RKE2 and K3s take the first that has only remote servers."""
    files = node.survey.resolvers or (Resolver("/etc/resolv.conf"),)
    usable = (file for file in files if file.servers and all(map(_is_remote, file.servers)))
    return files[-1] if spec.distribution.docker else next(usable, files[-1])
