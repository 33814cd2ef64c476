"""The path check on the controller: which node tries which port on which other, and what the reports come to.

Nodes stand in a ring, and each tries its nearest neighbours. So the work grows in step with their number, and every
node is both a source and a target more than once, which is what tells a closed node from a closed path.
"""

from __future__ import annotations

import bisect
import hashlib
import ipaddress
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._core.documents import Document
from ..._node.path.run import LONGEST_LIFE
from ..._node.survey.facts import BLOCKED, IN_USE, OPEN, UNTESTED, Address, Node, PathResult
from ..._spec import ports
from ..._spec.model import Spec
from ..._spec.ports import ICMP, TCP, Traffic
from .node_state import cluster_address, holder

_EACH_SIDE = 2
_MOST_SUBNETS = 8
LARGEST_MTU = 9216
# Packet sizes that follow from a pod MTU which the CNI does not detect. The others go by the interface's.
_FIXED_MTU = {"canal": 1500, "weave": 1463}
_RKE1_CALICO_MTU = 1460
# Seconds. Forks make nodes take turns, and a listener must outlast all turns of its three tasks.
_LIFE, _LIFE_A_TURN, _TIMEOUTS_A_TURN = 60, 15, 3
_NO_LISTENER = "its listener did not start"
_ENDED_EARLY = "its listener ended too soon"

Listening = Callable[[str], Document]  # by a node's name, what its listen step returned
Ask = Callable[[list[Document]], Document]  # runs the send step


@dataclass(frozen=True)
class Port:
    protocol: str
    port: int = 0


@dataclass(frozen=True)
class PortProbe:
    target: str
    address: str
    protocol: str
    port: int
    is_held: bool = False  # a program of the target listens there
    sizes: tuple[int, ...] = ()  # to find the path MTU with: the size needed, and the largest that can be sent


@dataclass(frozen=True)
class NodePathPlan:
    """What one node does."""

    address: str
    listen: tuple[Port, ...]
    tries: tuple[PortProbe, ...]
    is_running: bool = False


def tried(spec: Spec) -> dict[Port, Traffic]:
    """The pods' traffic first. Ingress comes from outside, and one TCP port stands for the NodePorts."""
    between_nodes = [
        traffic
        for traffic in ports.needed(spec)
        if traffic.essential or not traffic.public or (traffic.protocol == TCP and len(traffic.ports) > 1)
    ]
    ordered = sorted(between_nodes, key=lambda traffic: not traffic.overlay)
    return {Port(traffic.protocol, traffic.ports[0] if traffic.ports else 0): traffic for traffic in ordered}


def needed_mtu(spec: Spec, source: Address) -> int:
    if spec.network.mtu:
        return spec.network.mtu
    if spec.network.cni == "calico" and spec.distribution.calico_bgp:
        return _RKE1_CALICO_MTU
    return _FIXED_MTU.get(spec.network.cni, min(source.mtu, LARGEST_MTU))


def plan(spec: Spec, nodes: Sequence[Node]) -> dict[str, NodePathPlan]:
    ring = sorted(
        ((node, own) for node in nodes if (own := cluster_address(node.survey, spec.network))),
        key=lambda entry: ipaddress.ip_address(entry[1].address),
    )
    subnets = [ipaddress.ip_interface(f"{own.address}/{own.prefix}").network for _node, own in ring]
    listen: list[dict[Port, None]] = [{} for _entry in ring]
    tries: list[list[PortProbe]] = [[] for _entry in ring]
    for rank, (port, traffic) in enumerate(tried(spec).items()):
        sources, targets = (
            [index for index, (node, _own) in enumerate(ring) if roles.intersection(node.roles)]
            for roles in (traffic.sources, traffic.targets)
        )
        for source, target in pairs(sources, targets, subnets):
            own, (peer, theirs) = ring[source][1], ring[target]
            if own.address == theirs.address:
                continue
            if not peer.survey.cluster_programs and port.protocol != ICMP:
                listen[target][port] = None
            largest = min(own.mtu, LARGEST_MTU)
            sizes = (min(needed_mtu(spec, own), largest), largest) if rank == 0 else ()
            is_held = holder(peer.survey, port.protocol, port.port, theirs.address) is not None
            tries[source].append(PortProbe(peer.name, theirs.address, port.protocol, port.port, is_held, sizes))
    # A node of a running cluster gets no listener at all: a service that restarts must find its port free.
    return {
        node.name: NodePathPlan(
            own.address, tuple(listen[index]), tuple(tries[index]), bool(node.survey.cluster_programs)
        )
        for index, (node, own) in enumerate(ring)
    }


def pairs(sources: Sequence[int], targets: Sequence[int], subnets: Sequence[object]) -> list[tuple[int, int]]:
    """Of places in the ring. Up to five nodes, that is every pair."""
    found = {(source, target) for source in sources for target in _nearest(source, targets)}
    found |= {(source, target) for target in targets for source in _nearest(target, sources)}
    # Routers filter, and neighbours in the ring seldom have one between them.
    senders, receivers = ({subnets[index]: index for index in side} for side in (sources, targets))
    if max(len(senders), len(receivers)) <= _MOST_SUBNETS:
        found.update(itertools.product(senders.values(), receivers.values()))
    return sorted((source, target) for source, target in found if source != target)


def _nearest(place: int, others: Sequence[int]) -> Iterator[int]:
    before, after = bisect.bisect_left(others, place), bisect.bisect_right(others, place)
    for step in range(_EACH_SIDE if others else 0):
        yield others[(before - 1 - step) % len(others)]
        yield others[(after + step) % len(others)]


def lifetime(hosts: int, forks: int, timeout: float) -> int:
    turns = -(-hosts // max(forks, 1))
    return min(int(_LIFE + turns * (_LIFE_A_TURN + _TIMEOUTS_A_TURN * timeout)), LONGEST_LIFE)


def key_of(token: str, node: str) -> str:
    """One for each node, so that no other machine's answer counts."""
    return hashlib.sha256(f"{token} {node}".encode()).hexdigest()[:32]


def cross(name: str, part: NodePathPlan, token: str, listening: Listening, ask: Ask) -> list[PathResult]:
    """This node's tries, as far as it can tell by itself."""
    obstacles = [_obstacle(attempt, listening(attempt.target)) for attempt in part.tries]
    probes = [_probe(attempt, obstacle, token) for attempt, obstacle in zip(part.tries, obstacles)]
    wanted = [probe for probe in probes if probe]
    report = ask(wanted) if wanted else {}
    why = f"the sender failed ({report.get('msg')})"
    failure: Document = {"sent": False, "detail": why, "mtu": 0, "signalled": False}
    outcomes = iter(report.get("outcomes", ()))
    path_results = []
    for attempt, obstacle, probe in zip(part.tries, obstacles, probes):
        outcome = next(outcomes, failure) if probe else failure
        if not probe or probe["protocol"] != attempt.protocol:
            state, detail = UNTESTED, obstacle
        else:
            state = UNTESTED if not outcome["sent"] else OPEN if outcome["answered"] else BLOCKED
            detail = outcome["detail"]
        size = outcome["mtu"] if attempt.sizes else None
        path_results.append(
            PathResult(name, attempt.target, attempt.protocol, attempt.port, state, detail, size, outcome["signalled"])
        )
    return path_results


def _obstacle(attempt: PortProbe, listening: Document) -> str:
    """Why no listener of ours is there; empty if one is."""
    if listening.get("is_running"):
        return IN_USE
    place = (attempt.protocol, attempt.port)
    errors = (entry["error"] for entry in listening.get("ports", ()) if (entry["protocol"], entry["port"]) == place)
    return str(next(errors, f"{_NO_LISTENER} ({listening['problem']})" if listening.get("problem") else _NO_LISTENER))


def _probe(attempt: PortProbe, obstacle: str, token: str) -> Document | None:
    """Another program's TCP port gets a bare connection, and its UDP port nothing. Ping then stands in for the MTU."""
    sizes = list(attempt.sizes)
    probe = {"address": attempt.address, "protocol": attempt.protocol, "port": attempt.port, "sizes": sizes}
    if not obstacle:
        return {**probe, "key": key_of(token, attempt.target)}
    if attempt.protocol == ICMP or (attempt.protocol == TCP and attempt.is_held):
        return probe
    return {**probe, "protocol": ICMP, "port": 0} if attempt.sizes else None


def confirmed(
    path_results: Sequence[PathResult],
    parts: Mapping[str, NodePathPlan],
    arrivals: Mapping[str, Sequence[Document] | None],
) -> Iterator[PathResult]:
    """What a listener saw beats what the sender heard back. `arrivals` has None for a listener that had gone."""
    sizes = {
        (entry["source"], name, entry["protocol"], entry["port"]): entry["size"]
        for name, entries in arrivals.items()
        for entry in entries or ()
    }
    for path in path_results:
        if size := sizes.get((parts[path.source].address, path.target, path.protocol, path.port)):
            yield replace(path, state=OPEN, detail="", mtu=None if path.mtu is None else max(size, path.mtu))
        elif path.target in arrivals and arrivals[path.target] is None and path.protocol != ICMP:
            # It may have gone in the middle of the search for the MTU.
            lost = replace(path, mtu=None if path.mtu is None else 0)
            yield replace(lost, state=UNTESTED, detail=_ENDED_EARLY) if path.state == BLOCKED else lost
        else:
            yield path
