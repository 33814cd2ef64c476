"""Sorts failed paths by their likely cause, so that one closed node or port makes one finding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._core.wording import listed
from ..._node.survey.facts import Crossing

EVERYWHERE, INTO, OUT_OF, AROUND, BETWEEN = "everywhere", "into", "out of", "around", "between"


@dataclass(frozen=True)
class Extent:
    kind: str
    nodes: tuple[str, ...] = ()

    def __str__(self) -> str:
        nodes = listed(self.nodes, 40)
        return {
            EVERYWHERE: "every path that was tried",
            INTO: f"every path into {nodes}",
            OUT_OF: f"every path out of {nodes}",
            AROUND: f"every path into and out of {nodes}",
            BETWEEN: "some paths only",
        }[self.kind]


def by_extent(failed: Sequence[Crossing], tried: Iterable[Crossing]) -> dict[Extent, list[Crossing]]:
    """Of one port. A node is to blame when all of its paths in one direction fail."""
    tried = list(tried)
    if len(failed) == len(tried):
        return {Extent(EVERYWHERE): list(failed)} if failed else {}
    no_way_in = _always([path.target for path in failed], [path.target for path in tried])
    no_way_out = _always([path.source for path in failed], [path.source for path in tried])
    if all(path.source in no_way_out for path in failed) and not all(path.target in no_way_in for path in failed):
        no_way_in = set()  # it only seems so, for all that try it are mute
    closed = {AROUND: no_way_in & no_way_out, INTO: no_way_in - no_way_out, OUT_OF: no_way_out - no_way_in}
    extents = {kind: Extent(kind, tuple(sorted(nodes))) for kind, nodes in closed.items()}
    found: dict[Extent, list[Crossing]] = {}
    for path in failed:
        ends = {AROUND: {path.source, path.target}, INTO: {path.target}, OUT_OF: {path.source}}
        extent = next((extents[kind] for kind in closed if ends[kind] & closed[kind]), Extent(BETWEEN))
        found.setdefault(extent, []).append(path)
    return found


def _always(failures: Sequence[str], tries: Sequence[str]) -> set[str]:
    """One failure alone could be the fault of either end."""
    totals = Counter(tries)
    return {node for node, count in Counter(failures).items() if count == totals[node] > 1}
