"""Whether a host may register with a cluster, from what the host shows and what Rancher holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._core.documents import Document
from .._core.errors import InputError
from .._core.findings import Finding, declare
from .._node.survey.facts import Address
from .._preflight.node_checks.node_state import preferred
from .._rancher.members import CustomNode
from .._rancher.node_labels import HOST_LABEL, host_label
from .._spec.model import Network

OTHER_CLUSTER = declare(
    "node/other-cluster", "The host has the agent or the data of a cluster, and is no node of this one."
)
NAME_TAKEN = declare(
    "node/name-taken", "The cluster has a node of this name that is another machine, as after a reinstall."
)


def is_same_host(name: str, state: Document, node: CustomNode) -> bool:
    """RKE1 knows a node by its hostname alone, which a reinstalled host or another one may have too."""
    has_run = bool(state["containers"]) or "rke1" in state["traces"]
    at_address = node.address in [item["address"] for item in state["addresses"]]
    return has_run and (at_address or node.labels.get(HOST_LABEL) == host_label(name))


def newcomer_findings(
    where: str, name: str, cluster_id: str, state: Document, nodes: Sequence[CustomNode]
) -> Iterator[Finding]:
    """For a host that is not one of `nodes`."""
    kinds = [
        *([f"Rancher's agent for {state['server'] or 'a cluster'}"] if state["connected"] else []),
        *(f"the data of {kind}" for kind in state["traces"]),
        *("an RKE1 agent" for item in state["containers"] if item["cluster"] != cluster_id or not cluster_id),
    ]
    if kinds:
        found = " and ".join(dict.fromkeys(kinds))
        message = f"{name} is no node of this cluster, but has {found}: it belongs to another, or was removed."
        fix = "Take it out of the group. To use it here, remove it from that cluster and reinstall or clean it."
        yield OTHER_CLUSTER.error(where, message, fix)
        return
    hostnames = (state["hostname"], state["hostname"].partition(".")[0])
    for node in nodes:
        if node.labels.get(HOST_LABEL) == host_label(name) or node.name in hostnames:
            message = f"The cluster's node {node.name} is another machine: {name} was reinstalled, or shares its name."
            old = f"{where.partition('/')[0]}/{node.title}"
            fix = f"Rename the host; or remove the old node with rancher_delete: [{old}], and run again without."
            yield NAME_TAKEN.error(where, message, fix)


def cluster_address(state: Document, network: Network, interface: str, always: bool) -> str:
    """The address for cluster traffic; "" where the node would choose the same by itself, unless `always`."""
    known = [Address(item["interface"], item["address"], is_default=item["default"]) for item in state["addresses"]]
    chosen = preferred(known, replace(network, interface=interface))
    if chosen is None and interface:
        present = ", ".join(dict.fromkeys(own.interface for own in known)) or "none"
        family = 6 if ":" in network.pod_cidr else 4
        raise InputError(f"The interface {interface} has no IPv{family} address here. Those with one: {present}.")
    own_choice = preferred(known, replace(network, interface="", node_cidrs=()))
    is_own_choice = chosen is not None and chosen.is_default and chosen == own_choice
    return chosen.address if chosen and (always or interface or not is_own_choice) else ""
