"""From logs to ranked findings."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from .._core.findings import ERROR, INFO, SEVERITIES, WARNING, Finding, declare
from .._core.masking import Masker
from .._core.text import shorten
from .._spec.model import Spec
from .causes.cause import LIKELY, SURE, Link, Nature
from .logs.line import UNKNOWN, Line
from .logs.records import cleaned
from .logs.scan import Match, Place, scan
from .redaction import redacted

NO_KNOWN_CAUSE = declare("rancher/no-known-cause", "A log has errors, and no known cause explains them.")

MOST_UNEXPLAINED = 20
_EVIDENCE, _VALUE = 700, 120
_PLACEHOLDER = re.compile(r"<([a-z_]{1,20})>")


@dataclass(frozen=True)
class RankedFinding(Finding):
    """A finding with the command that confirms it, and with what ranking and waiting need to know."""

    confirm: str = ""
    link: Link = Link.RANCHER
    weight: int = SURE
    echo: bool = False
    heals: bool = True

    @property
    def is_root(self) -> bool:
        """Other findings may be its echoes."""
        return self.severity == ERROR and not self.echo

    @property
    def lasting(self) -> bool:
        """Waiting on is pointless."""
        return self.severity == ERROR and self.weight >= SURE and not self.heals

    def as_dict(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ("id", "severity", "where", "message", "fix", "evidence", "confirm")}


def ranked(
    finding: Finding, link: Link, confirm: str = "", weight: int = SURE, *, echo: bool = False, heals: bool = True
) -> RankedFinding:
    return RankedFinding(**vars(finding), confirm=confirm, link=link, weight=weight, echo=echo, heals=heals)


def only_info(findings: Iterable[Finding]) -> bool:
    return all(finding.severity == INFO for finding in findings)


@dataclass(frozen=True)
class UnexplainedError:
    where: str
    text: str
    count: int


@dataclass(frozen=True)
class Diagnosis:
    findings: list[RankedFinding]
    unexplained: list[UnexplainedError]
    lines: int


def diagnose(log: str | Iterable[str], spec: Spec | None = None, masker: Masker | None = None) -> Diagnosis:
    """The log comes whole or in chunks."""
    masker, result = masker or Masker(), scan([log] if isinstance(log, str) else log, spec)
    found = sorted((_finding(match, spec, masker) for match in result.matches.values() if not match.cured), key=_rank)
    roots = [finding for finding in found if finding.is_root]
    findings = sorted((_behind(finding, roots) for finding in found), key=_rank)
    newest_first = reversed(result.unexplained.values())
    errors = sorted(newest_first, key=lambda error: (not error.fatal, -error.count))
    unexplained = [
        UnexplainedError(error.place.where, shorten(_shown(error.place, masker), _EVIDENCE), error.count)
        for error in errors[:MOST_UNEXPLAINED]
    ]
    if unexplained and only_info(findings):
        findings.append(_no_known_cause(unexplained))
    return Diagnosis(findings, unexplained, result.lines)


def known_causes(where: str, text: str, spec: Spec | None = None) -> list[RankedFinding]:
    """The causes in a text that is about `where`, such as a node."""
    return [replace(each, where=where) for each in diagnose(text, spec).findings if each.id != NO_KNOWN_CAUSE.id]


def lasting_cause(where: str, error: str) -> RankedFinding | None:
    """The cause of an error that Rancher would retry for ever, if no retry can heal it."""
    return next((finding for finding in known_causes(where, error) if finding.lasting), None)


def _rank(finding: RankedFinding) -> tuple[int, bool, int, Link]:
    """Worst first, then causes before echoes, then the surest, then the earliest in the chain."""
    return SEVERITIES.index(finding.severity), finding.echo, -finding.weight, finding.link


def _behind(finding: RankedFinding, roots: list[RankedFinding]) -> RankedFinding:
    root = next((root for root in roots if root.link <= finding.link), None)
    if not finding.echo or root is None or finding.severity == INFO:
        return finding
    return replace(finding, severity=INFO, message=f"Probably an echo of {root.id}. {finding.message}")


def _shown(place: Place, masker: Masker) -> str:
    # Before cleaning too, which would alter a known secret that has a backslash.
    return " ".join(redacted(masker.text(cleaned(masker.text(place.text)))).split())


def _finding(match: Match, spec: Spec | None, masker: Masker) -> RankedFinding:
    cause, text = match.cause, _shown(match.place, masker)
    values = Line(text, spec).values()
    for name, pattern in cause.reads.items():
        found = re.search(pattern, text)
        if found:
            values[name] = found[1]
    message = _in_prose(cause.message, values)
    if not match.serious:
        severity, message = INFO, f"Harmless unless it goes on. {message}"
    else:
        certain = match.weight >= LIKELY and cause.nature in (Nature.LASTING, Nature.FAULT)
        severity = ERROR if certain else WARNING
        if match.alternatives:
            message = f"One of {match.alternatives + 1} possible causes of this line. {message}"
    times = f" ({match.count} times)" if match.count > 1 else ""
    fix, evidence = _in_prose(cause.fix, values), _excerpt(text, match.phrase) + times
    confirm = _PLACEHOLDER.sub(lambda found: shlex.quote(values.get(found[1], found[1].upper())), cause.confirm)
    finding = cause.finding_type(severity, match.place.where, message, fix, evidence)
    return ranked(finding, cause.link, confirm, match.weight, echo=cause.echo, heals=cause.heals)


def _in_prose(template: str, values: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        return shorten(values.get(found[1]) or UNKNOWN.get(found[1], f"the {found[1].replace('_', ' ')}"), _VALUE)

    text = _PLACEHOLDER.sub(value, template)
    return text[0].upper() + text[1:] if text.startswith(("the ", "a ", "an ")) else text


def _excerpt(text: str, phrase: bytes) -> str:
    """The part of a long line that holds the phrase."""
    if len(text) <= _EVIDENCE:
        return text
    found = re.search(r"[\W_]{1,8}".join(phrase.decode().split()), text, re.IGNORECASE)
    start = max(0, min((found.start() if found else 0) - _EVIDENCE // 2, len(text) - _EVIDENCE))
    return ("..." if start else "") + shorten(text[start:], _EVIDENCE)


def _no_known_cause(unexplained: list[UnexplainedError]) -> RankedFinding:
    message = "No known cause explains the errors of this log. They are listed in `unexplained`."
    fix = (
        "Diagnose the log of the step before this one: the provisioning log, cloud-init's output or the node's journal."
    )
    evidence = "\n".join(error.text for error in unexplained[:3])
    confirm = "journalctl -b -u rancher-system-agent -u 'rke2-*' -u 'k3s*' -u 'cloud-*'"
    return ranked(NO_KNOWN_CAUSE.info(unexplained[0].where, message, fix, evidence), Link.RANCHER, confirm, weight=0)
