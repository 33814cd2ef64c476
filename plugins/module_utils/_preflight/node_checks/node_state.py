"""What follows from a node's survey: its address in the cluster, and whether it is a member already."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable

from ..._core.text import shorten
from ..._core.unknown import known
from ..._core.wording import listed
from ..._node.survey.facts import TRACES, Address, Node, Socket, Survey
from ..._rule_engine.rule import Facts
from ..._spec.distributions import RKE1, Distribution
from ..._spec.model import Network


def names(nodes: Iterable[Node], limit: int = 70) -> str:
    return listed((node.name for node in nodes), limit)


def is_within(address: str, ranges: Iterable[str]) -> bool:
    return any(ipaddress.ip_address(address) in ipaddress.ip_network(cidr) for cidr in ranges)


def cluster_address(survey: Survey, network: Network) -> Address | None:
    return preferred(survey.addresses, network)


def preferred(addresses: Iterable[Address], network: Network) -> Address | None:
    """That of `network.interface`, or else of the default route, as the kubelet and the CNIs choose."""
    fitting = [
        own
        for own in addresses
        if (":" in own.address) == (":" in network.pod_cidr) and network.interface in ("", own.interface)
    ]
    return min(
        fitting, key=lambda own: (not own.is_default, not is_within(own.address, network.node_cidrs)), default=None
    )


def labelled(node: Node, network: Network) -> str:
    own = cluster_address(node.survey, network)
    return shorten(node.name, 40) + (f" ({own.address})" if own and own.address != node.name else "")


def holder(survey: Survey, protocol: str, port: int, address: str) -> Socket | None:
    """The socket that gets what is sent to this address and port."""
    bound = (address, "0.0.0.0", "::")
    return next(
        (own for own in survey.sockets if (own.protocol, own.port) == (protocol, port) and own.address in bound), None
    )


def other_kinds(survey: Survey, distribution: Distribution) -> list[str]:
    kinds = {TRACES.get(path, "") for path in survey.traces}
    if "kubeadm" in kinds or distribution.name in kinds:
        kinds.discard(RKE1.name)  # others, too, use its folder /etc/kubernetes/ssl
    return sorted(kinds - {"", distribution.name})


def serves_another_rancher(node: Node, facts: Facts) -> bool:
    server, ours = node.survey.agent.server, facts.endpoints.rancher
    return bool(server and ours) and server.lower() != ours.lower()


def is_member(node: Node, facts: Facts) -> bool:
    """By Rancher's list. Without one, any working node of this Rancher and distribution is taken for a member."""
    survey, members = node.survey, known(facts.nodes).members
    if members is None:
        if other_kinds(survey, facts.spec.distribution) or serves_another_rancher(node, facts):
            return False
        if facts.spec.distribution.docker:
            return bool(survey.traces) and "kubelet" in survey.cluster_programs
        return bool(survey.agent.server)
    own = cluster_address(survey, facts.spec.network)
    hostname = survey.hostname.lower()
    aliases = (node.name.lower(), hostname, hostname.partition(".")[0], survey.agent.machine, own and own.address)
    return any(alias and alias in members for alias in aliases)
