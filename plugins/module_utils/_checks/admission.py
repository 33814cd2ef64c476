"""Whether a host may register with a cluster, from what the host shows and what Rancher holds."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator, Sequence

from .._core.documents import Document
from .._core.errors import InputError
from .._core.findings import ERROR, Finding
from .._core.health import CustomNode
from .._payloads.node_labels import HOST_LABEL, host_label
from .._spec.model import Network
from .hosts import title


def is_same_host(name: str, state: Document, node: CustomNode) -> bool:
    """RKE1 knows a node by its hostname alone, which a reinstalled host or another one may have too."""
    has_run = bool(state["containers"]) or "rke1" in state["traces"]
    at_address = node.address in [item["address"] for item in state["addresses"]]
    return has_run and (at_address or node.labels.get(HOST_LABEL) == host_label(name))


def stranger_findings(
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
        yield Finding("node/other-cluster", ERROR, where, message, fix)
        return
    hostnames = (state["hostname"], state["hostname"].partition(".")[0])
    for node in nodes:
        if node.labels.get(HOST_LABEL) == host_label(name) or node.name in hostnames:
            message = f"The cluster's node {node.name} is another machine: {name} was reinstalled, or shares its name."
            old = f"{where.partition('/')[0]}/{title(node)}"
            fix = f"Rename the host; or remove the old node with rancher_delete: [{old}], and run again without."
            yield Finding("node/name-taken", ERROR, where, message, fix)


def cluster_address(state: Document, network: Network, interface: str, always: bool) -> str:
    """The address for cluster traffic; "" where the node would choose the same by itself, unless `always`."""
    family = ipaddress.ip_network(network.pod_cidr).version
    known = [(ipaddress.ip_address(item["address"]), item) for item in state["addresses"]]
    usable = [(address, item) for address, item in known if address.version == family]
    own_choice = next((item["address"] for address, item in usable if item["default"]), "")
    if interface:
        usable = [(address, item) for address, item in usable if item["interface"] == interface]
        if not usable:
            present = ", ".join(dict.fromkeys(item["interface"] for address, item in known)) or "none"
            raise InputError(f"The interface {interface} has no IPv{family} address here. Those with one: {present}.")
    ranges = [ipaddress.ip_network(cidr) for cidr in network.node_cidrs]
    usable.sort(key=lambda pair: (not pair[1]["default"], not any(pair[0] in cidr for cidr in ranges)))
    chosen = str(usable[0][0]) if usable else ""
    return chosen if always or interface or chosen != own_choice else ""
