"""What a preflight rule is: a pure function of the facts, with a stable id. Its docstring is its entry in the docs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from .._core.findings import ERROR, INFO, WARNING

if TYPE_CHECKING:
    from .facts import Facts

# What a rule looks at: the file alone, or what one of the probes saw.
FILE, RANCHER, VCENTER, PROXY, HOSTING = "file", "rancher", "vcenter", "proxy", "hosting"
NODES, PATHS, AWS = "nodes", "paths", "aws"

T = TypeVar("T")


@dataclass(frozen=True)
class Problem:
    severity: str
    where: str
    message: str
    fix: str
    evidence: str = ""


def error(where: str, message: str, fix: str, evidence: str = "") -> Problem:
    """This will fail."""
    return Problem(ERROR, where, message, fix, evidence)


def warning(where: str, message: str, fix: str, evidence: str = "") -> Problem:
    """This may fail."""
    return Problem(WARNING, where, message, fix, evidence)


def info(where: str, message: str, fix: str, evidence: str = "") -> Problem:
    return Problem(INFO, where, message, fix, evidence)


@dataclass(frozen=True)
class Unknown:
    """Stands for a fact that could not be had. It is reported once, however many rules needed it.

    `severity` is None where another rule reports the cause, such as a refused login.
    """

    reason: str
    fix: str = ""
    severity: str | None = WARNING


class NotChecked(Exception):
    def __init__(self, unknown: Unknown) -> None:
        super().__init__(unknown.reason)
        self.unknown = unknown


def known(fact: T | Unknown) -> T:
    """The fact. Without it the rule ends here, and does not count as passed."""
    if isinstance(fact, Unknown):
        raise NotChecked(fact)
    return fact


Check = Callable[["Facts"], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    id: str
    source: str
    check: Check


def rule(rule_id: str, source: str = FILE) -> Callable[[Check], Rule]:
    return lambda check: Rule(rule_id, source, check)


def rules_of(*areas: object) -> tuple[Rule, ...]:
    """The rules that these modules define, in the order in which they are written."""
    return tuple(value for area in areas for value in vars(area).values() if isinstance(value, Rule))
