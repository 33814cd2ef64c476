"""What a preflight rule is: a pure function of the facts, with a stable id. Its docstring is its entry in the docs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .._core.findings import FindingType, Problem, declare
from .facts import Facts

# What a rule looks at: the file alone, or what one of the probes saw.
FILE, RANCHER, VCENTER, PROXY, HOSTING = "file", "rancher", "vcenter", "proxy", "hosting"
NODES, PATHS, AWS = "nodes", "paths", "aws"

Check = Callable[[Facts], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    type: FindingType
    source: str
    check: Check

    @property
    def id(self) -> str:
        return self.type.id


def rule(rule_id: str, source: str = FILE) -> Callable[[Check], Rule]:
    return lambda check: Rule(declare(rule_id, check.__doc__ or ""), source, check)


def rules_of(*areas: object) -> tuple[Rule, ...]:
    """The rules that these modules define, in the order in which they are written."""
    return tuple(value for area in areas for value in vars(area).values() if isinstance(value, Rule))
