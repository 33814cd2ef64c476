"""The one shape in which the spec parser, the lint and the plan say what is wrong."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass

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


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Drop repeats and sort by severity, keeping the given order within one severity."""
    return sorted(dict.fromkeys(findings), key=lambda finding: SEVERITIES.index(finding.severity))


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == ERROR]


def removal_needs_consent(loser: str, key: str, what: str, words: Iterable[str]) -> Finding:
    fix = (
        "If that is a mistake, look for a vars file that was not given, an unset variable or an empty lookup. "
        f"To go ahead, set rancher_delete: [{', '.join(words)}]."
    )
    return Finding("rancher/removal-needs-consent", ERROR, key, f"{loser} would lose {what}.", fix)
