"""The controller's side of the path check: each node's orders, and what the reports come to."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..._core.dataclass_json import flatten
from ..._core.documents import Document
from ..._node.path.run import LONGEST_LIFE
from ..._node.survey.facts import BLOCKED, IN_USE, OPEN, UNTESTED, Crossing
from ..._spec.ports import ICMP, TCP
from .path_plan import NodePathPlan, PortProbe

# Seconds. Forks make nodes take turns, and a listener must outlast all turns of its three tasks.
_LIFE, _LIFE_A_TURN, _TIMEOUTS_A_TURN = 60, 15, 3
_NO_LISTENER = "its listener did not start"
_ENDED_EARLY = "its listener ended too soon"

Listening = Callable[[str], Document]  # by a node's name, what its listen step returned
Ask = Callable[[list[Document]], Document]  # runs the send step


def lifetime(hosts: int, forks: int, timeout: float) -> int:
    turns = -(-hosts // max(forks, 1))
    return min(int(_LIFE + turns * (_LIFE_A_TURN + _TIMEOUTS_A_TURN * timeout)), LONGEST_LIFE)


def key_of(token: str, node: str) -> str:
    """One for each node, so that no other machine's answer counts."""
    return hashlib.sha256(f"{token} {node}".encode()).hexdigest()[:32]


def cross(name: str, part: NodePathPlan, token: str, listening: Listening, ask: Ask) -> list[Crossing]:
    """This node's tries, as far as it can tell by itself."""
    obstacles = [_obstacle(attempt, listening(attempt.target)) for attempt in part.tries]
    probes = [_probe(attempt, obstacle, token) for attempt, obstacle in zip(part.tries, obstacles)]
    wanted = [probe for probe in probes if probe]
    report = ask(wanted) if wanted else {}
    failure: Document = {
        "sent": False,
        "detail": f"the sender failed ({report.get('msg')})",
        "mtu": 0,
        "signalled": False,
    }
    outcomes = iter(report.get("outcomes", ()))
    crossings = []
    for attempt, obstacle, probe in zip(part.tries, obstacles, probes):
        outcome = next(outcomes, failure) if probe else failure
        if not probe or probe["protocol"] != attempt.protocol:
            state, detail = UNTESTED, obstacle
        else:
            state = UNTESTED if not outcome["sent"] else OPEN if outcome["answered"] else BLOCKED
            detail = outcome["detail"]
        size = outcome["mtu"] if attempt.sizes else None
        crossings.append(
            Crossing(name, attempt.target, attempt.protocol, attempt.port, state, detail, size, outcome["signalled"])
        )
    return crossings


def _obstacle(attempt: PortProbe, listening: Document) -> str:
    """Why no listener of ours is there; empty if one is."""
    if listening.get("is_running"):
        return IN_USE
    place = (attempt.protocol, attempt.port)
    errors = (entry["error"] for entry in listening.get("ports", ()) if (entry["protocol"], entry["port"]) == place)
    return str(next(errors, f"{_NO_LISTENER} ({listening['problem']})" if listening.get("problem") else _NO_LISTENER))


def _probe(attempt: PortProbe, obstacle: str, token: str) -> Document | None:
    """Another program's TCP port gets a bare connection, and its UDP port nothing. Ping then stands in for the MTU."""
    probe = {
        "address": attempt.address,
        "protocol": attempt.protocol,
        "port": attempt.port,
        "sizes": flatten(attempt.sizes),
    }
    if not obstacle:
        return {**probe, "key": key_of(token, attempt.target)}
    if attempt.protocol == ICMP or (attempt.protocol == TCP and attempt.is_held):
        return probe
    return {**probe, "protocol": ICMP, "port": 0} if attempt.sizes else None


def confirmed(
    crossings: Sequence[Crossing], parts: Mapping[str, NodePathPlan], arrivals: Mapping[str, Sequence[Document] | None]
) -> Iterator[Crossing]:
    """What a listener saw beats what the sender heard back. `arrivals` has None for a listener that had gone."""
    sizes = {
        (entry["source"], name, entry["protocol"], entry["port"]): entry["size"]
        for name, entries in arrivals.items()
        for entry in entries or ()
    }
    for path in crossings:
        if size := sizes.get((parts[path.source].address, path.target, path.protocol, path.port)):
            yield replace(path, state=OPEN, detail="", mtu=None if path.mtu is None else max(size, path.mtu))
        elif path.target in arrivals and arrivals[path.target] is None and path.protocol != ICMP:
            # It may have gone in the middle of the search for the MTU.
            lost = replace(path, mtu=None if path.mtu is None else 0)
            yield replace(lost, state=UNTESTED, detail=_ENDED_EARLY) if path.state == BLOCKED else lost
        else:
            yield path
