"""The one shape in which we say what is wrong, and the registry of its ids, from which the manual is written."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial

ERROR = "error"
WARNING = "warning"
INFO = "info"
SEVERITIES = (ERROR, WARNING, INFO)  # worst first


@dataclass(frozen=True)
class Finding:
    """An error means "this will fail"; a doubt is a warning. Ids are public and never change."""

    id: str
    severity: str
    where: str
    message: str
    fix: str
    evidence: str = ""

    def as_dict(self) -> dict[str, str]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.where}: {self.message} {self.fix}"


@dataclass(frozen=True)
class Problem:
    """A finding that has no id yet: a rule gives its own to each."""

    severity: str
    where: str
    message: str
    fix: str
    evidence: str = ""


error, warning, info = partial(Problem, ERROR), partial(Problem, WARNING), partial(Problem, INFO)


@dataclass(frozen=True)
class FindingType:
    id: str
    meaning: str  # for the manual

    def __call__(self, severity: str, where: str, message: str, fix: str, evidence: str = "") -> Finding:
        return Finding(self.id, severity, where, message, fix, evidence)

    def error(self, where: str, message: str, fix: str, evidence: str = "") -> Finding:
        return self(ERROR, where, message, fix, evidence)

    def warning(self, where: str, message: str, fix: str, evidence: str = "") -> Finding:
        return self(WARNING, where, message, fix, evidence)

    def info(self, where: str, message: str, fix: str, evidence: str = "") -> Finding:
        return self(INFO, where, message, fix, evidence)

    def of(self, problem: Problem) -> Finding:
        return self(**vars(problem))


# One id may be declared more than once, as by a rule that foresees a fault and by the cause that finds it in a log.
REGISTRY: list[FindingType] = []


def declare(finding_id: str, meaning: str) -> FindingType:
    """Call it at the top of the file that reports the finding."""
    REGISTRY.append(FindingType(finding_id, meaning))
    return REGISTRY[-1]


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Drop repeats and sort by severity, keeping the given order within one severity."""
    return sorted(dict.fromkeys(findings), key=lambda finding: SEVERITIES.index(finding.severity))


def as_dicts(findings: Iterable[Finding]) -> list[dict[str, str]]:
    """As a module returns them."""
    return [finding.as_dict() for finding in worst_first(findings)]


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == ERROR]
