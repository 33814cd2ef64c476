"""Who the nodes are: each must be there, differ from the others, and belong to no other cluster."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ..._core.findings import INFO, Problem, error, warning
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._core.wording import listed
from ..._node.survey.facts import TRACES, Node
from ..._rule_engine.rule import NODES, Facts, rule
from ..._spec.distributions import DISTRIBUTIONS
from .node_state import cluster_address, is_member, is_within, names, other_kinds, serves_another_rancher

NOT_ROOT = Unknown("The checks did not run as root.", "Use become.")
_NODE_NAME = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
_UNINSTALL = {"kubeadm": "run kubeadm reset", **{name: each.uninstall for name, each in DISTRIBUTIONS.items()}}
_CNI_FOLDER = "/etc/cni/net.d"


@rule("node/unreachable", NODES)
def unreachable(facts: Facts) -> Iterator[Problem]:
    """No host of the cluster may have dropped out of the play. For one that Rancher lists already, this only warns."""
    seen = known(facts.nodes)
    for report, is_listed in ((error, False), (warning, True)):
        if lost := [name for name in seen.lost if (name.lower() in (seen.members or ())) == is_listed]:
            message = f"{listed(lost)} failed or could not be reached, so no check ran there."
            yield report(listed(lost), message, "Mend the error above, or leave it out with --limit.")
    if seen.outside:
        reason = f"This run leaves out {listed(seen.outside)}: no path there was tried, and no name compared."
        raise NotChecked(Unknown(reason, "For a whole check, run it on all nodes at once.", INFO))


@rule("node/no-address", NODES)
def no_address(facts: Facts) -> Iterator[Problem]:
    """Each node needs an address of the pod range's family, on `network.interface` if that is set."""
    network = facts.spec.network
    if nodes := [node for node in known(facts.nodes).nodes if not cluster_address(node.survey, network)]:
        place = f" on {network.interface}" if network.interface else ""
        has = listed(f"{own.address} on {own.interface}" for own in nodes[0].survey.addresses) or "none at all"
        message = (
            f"On {names(nodes)}, there is no IPv{6 if ':' in network.pod_cidr else 4} address{place}. Found: {has}."
        )
        yield error(names(nodes), message, "Add one, or correct network.interface.")


@rule("cidr/node-outside-ranges", NODES)
def outside_ranges(facts: Facts) -> Iterator[Problem]:
    """A node's address should lie in `network.node_cidrs`, and must not lie in the pod or service range."""
    network = facts.spec.network
    placed = [(node, own) for node in known(facts.nodes).nodes if (own := cluster_address(node.survey, network))]
    for key, cidr in (("pod_cidr", network.pod_cidr), ("service_cidr", network.service_cidr)):
        if inside := [f"{node.name} ({own.address})" for node, own in placed if is_within(own.address, [cidr])]:
            message = f"{key} {cidr} holds the address of {listed(inside)}."
            yield error(f"network.{key}", message, f"Choose another {key}.")
    stray = [f"{node.name} ({own.address})" for node, own in placed if not is_within(own.address, network.node_cidrs)]
    if stray and network.node_cidrs:
        effect = ", and so does NO_PROXY" if facts.spec.proxy.urls else ""
        message = f"node_cidrs {listed(network.node_cidrs)} leaves out {listed(stray)}{effect}."
        yield warning("network.node_cidrs", message, "Add its network, or name the right NIC in network.interface.")


@rule("node/bad-hostname", NODES)
def bad_hostname(facts: Facts) -> Iterator[Problem]:
    """A hostname becomes the node's name, so it must be a DNS name, and not localhost."""
    bad = [
        node
        for node in known(facts.nodes).nodes
        if not _NODE_NAME.fullmatch(name := _node_name(node, facts)) or name.partition(".")[0] == "localhost"
    ]
    if nodes := [node for node in bad if not is_member(node, facts)]:
        message = (
            f"On {names(nodes)}, the hostname cannot name a node: {listed(node.survey.hostname for node in nodes)}."
        )
        yield error(names(nodes), message, "Set one of letters, digits and dashes: hostnamectl set-hostname NAME.")


@rule("node/duplicate-hostname", NODES)
def duplicate_hostname(facts: Facts) -> Iterator[Problem]:
    """No two nodes may have one hostname. Letter case does not count, nor on RKE1 the domain."""
    for name, nodes in _sharing(facts, lambda node: _node_name(node, facts)):
        message = f"{names(nodes)} have the same hostname, {shorten(name)}. Only one of them could join."
        yield error(names(nodes), message, "Give each its own: hostnamectl set-hostname NAME.")


@rule("node/duplicate-address", NODES)
def duplicate_address(facts: Facts) -> Iterator[Problem]:
    """No two nodes may have one address."""

    def address(node: Node) -> str:
        own = cluster_address(node.survey, facts.spec.network)
        return own.address if own else ""

    for shared, nodes in _sharing(facts, address):
        fix = "If they are one machine, list it once. If each has a NAT interface, name the other in network.interface."
        yield error(names(nodes), f"{names(nodes)} would all use the address {shared} in the cluster.", fix)


@rule("node/duplicate-machine-id", NODES)
def duplicate_machine_id(facts: Facts) -> Iterator[Problem]:
    """No two nodes may have one /etc/machine-id, or one id of Rancher's agent. Clones of an uncleaned template do."""
    for _id, nodes in _sharing(facts, lambda node: node.survey.machine_id):
        message = f"{names(nodes)} have the same /etc/machine-id, from which DHCP leases and overlay MACs derive."
        fix = "Delete it and /var/lib/dbus/machine-id, run systemd-machine-id-setup, reboot. Empty the template's."
        report = warning if all(is_member(node, facts) for node in nodes) else error
        yield report(names(nodes), message, fix)
    for _id, nodes in _sharing(facts, lambda node: node.survey.agent.identity):
        message = f"{names(nodes)} have the same /etc/rancher/agent/cattle-id, so Rancher takes them for one machine."
        yield error(names(nodes), message, "Run rancher-system-agent-uninstall.sh on the copies, and in the template.")


@rule("node/duplicate-uuid", NODES)
def duplicate_uuid(facts: Facts) -> Iterator[Problem]:
    """No two nodes should have one product UUID. With Weave or vSphere's cloud provider it is an error."""
    spec = facts.spec
    user = "vSphere's cloud provider" if spec.vsphere.cloud_provider.username else ""
    user = user or ("Weave" if spec.network.cni == "weave" else "")
    for _uuid, nodes in _sharing(facts, lambda node: node.survey.product_uuid):
        message = f"{names(nodes)} have the same product UUID, by which {user or 'Kubernetes'} tells machines apart."
        fix = "Give each copied VM a new uuid.bios, or clone it again in vCenter."
        yield (error if user else warning)(names(nodes), message, fix)
    require_root(facts)


@rule("node/leftovers", NODES)
def leftovers(facts: Facts) -> Iterator[Problem]:
    """A new node must hold no agent, certificates or data of another cluster. A node of this cluster is fine."""
    seen = known(facts.nodes)
    groups: dict[tuple[str, str], list[Node]] = {}
    for node in seen.nodes:
        if (node.survey.traces or node.survey.agent.server) and not is_member(node, facts):
            groups.setdefault(_remains(node, facts), []).append(node)
    for (what, cure), nodes in groups.items():
        paths = dict.fromkeys(path for node in nodes for path in node.survey.traces)
        fix = f"If nothing there is needed, {cure}, and reboot. Otherwise take the host out of this cluster's group."
        # Podman and Docker's plugins keep files in the CNI's folder too.
        is_doubt = set(paths) == {_CNI_FOLDER} and not nodes[0].survey.agent.server
        yield (warning if is_doubt else error)(names(nodes), f"Found on {names(nodes)}: {what}.", fix, ", ".join(paths))
    require_root(facts)
    if seen.members is None and (assumed := [node for node in seen.nodes if is_member(node, facts)]):
        reason = f"Registered already: {names(assumed)}. Rancher was not asked whether with this cluster."
        raise NotChecked(Unknown(reason, "To be sure, list the cluster's nodes in node_check_members.", INFO))


def require_root(facts: Facts) -> None:
    if not all(node.survey.is_root for node in known(facts.nodes).nodes):
        raise NotChecked(NOT_ROOT)


def _remains(node: Node, facts: Facts) -> tuple[str, str]:
    survey = node.survey
    kinds = other_kinds(survey, facts.spec.distribution) or [kind for path in survey.traces if (kind := TRACES[path])]
    cure = _UNINSTALL[kinds[0]] if kinds else "remove that" if survey.traces else ""
    if not survey.agent.server:
        return f"leftovers of an earlier {kinds[0] + ' ' if kinds else ''}cluster: {listed(survey.traces, 110)}", cure
    owner = f"another Rancher, {shorten(survey.agent.server)}" if serves_another_rancher(node, facts) else ""
    cure = " and ".join(filter(None, ["run rancher-system-agent-uninstall.sh", cure]))
    return f"an agent that is registered with {owner or 'another cluster, or with one that was deleted'}", cure


def _node_name(node: Node, facts: Facts) -> str:
    hostname = node.survey.hostname.lower()
    return hostname.partition(".")[0] if facts.spec.distribution.docker else hostname


def _sharing(facts: Facts, key: Callable[[Node], str]) -> list[tuple[str, list[Node]]]:
    groups: dict[str, list[Node]] = {}
    for node in known(facts.nodes).nodes:
        groups.setdefault(key(node), []).append(node)
    return [(value, nodes) for value, nodes in groups.items() if value and len(nodes) > 1]
