"""From logs to ranked findings."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from .._core.findings import ERROR, INFO, SEVERITIES, WARNING, Finding
from .._core.masking import Masker
from .._core.text import shorten
from .._spec.model import Spec
from .causes.cause import LIKELY, SURE, Link, Nature
from .logs.line import UNKNOWN, Line
from .logs.records import cleaned
from .logs.scan import Match, Place, Unexplained, scan
from .redaction import redacted

NO_KNOWN_CAUSE = "rancher/no-known-cause"
MOST_UNEXPLAINED = 20
_CHUNK = 2**18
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
    def lasting(self) -> bool:
        """Waiting on is pointless."""
        return self.severity == ERROR and self.weight >= SURE and not self.heals

    def as_dict(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ("id", "severity", "where", "message", "fix", "evidence", "confirm")}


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


def diagnose(
    texts: Mapping[str, str | Iterable[str]], spec: Spec | None = None, masker: Masker | None = None
) -> Diagnosis:
    """Each text, whole or in chunks, is under the name that `where` is to give it: a node, a file, or ""."""
    masker = masker or Masker()
    findings: list[RankedFinding] = []
    errors: list[Unexplained] = []
    lines = 0
    for source, text in texts.items():
        result = scan(source, _chunks(text) if isinstance(text, str) else text, spec)
        single = result.lines == 1
        findings += [_finding(each, spec, masker, single) for each in result.matches.values() if not each.cured]
        errors += reversed(result.unexplained.values())
        lines += result.lines
    unexplained = [
        UnexplainedError(_where(error.place, False), shorten(_shown(error.place, masker), _EVIDENCE), error.count)
        for error in sorted(errors, key=lambda error: (not error.fatal, -error.count))[:MOST_UNEXPLAINED]
    ]
    findings = ranked(findings)
    if unexplained and all(finding.severity == INFO for finding in findings):
        findings.append(_no_known_cause(unexplained))
    return Diagnosis(findings, unexplained, lines)


def lasting_cause(where: str, error: str) -> RankedFinding | None:
    """The cause of an error that Rancher would retry for ever, if no retry can heal it."""
    found = next((finding for finding in diagnose({where: error}).findings if finding.lasting), None)
    return replace(found, where=where) if found else None


def ranked(findings: Iterable[RankedFinding]) -> list[RankedFinding]:
    """Worst first, then causes before echoes, then the surest, then the earliest in the chain. One for each id."""
    best: dict[str, RankedFinding] = {}
    for finding in sorted(findings, key=_rank):
        best.setdefault(finding.id, finding)
    roots = [finding for finding in best.values() if not finding.echo and finding.severity == ERROR]
    return sorted((_behind(finding, roots) for finding in best.values()), key=_rank)


def _rank(finding: RankedFinding) -> tuple[int, bool, int, Link]:
    return SEVERITIES.index(finding.severity), finding.echo, -finding.weight, finding.link


def _behind(finding: RankedFinding, roots: list[RankedFinding]) -> RankedFinding:
    root = next((root for root in roots if root.link <= finding.link), None)
    if not finding.echo or root is None or finding.severity == INFO:
        return finding
    return replace(finding, severity=INFO, message=f"Probably an echo of {root.id}. {finding.message}")


def _chunks(text: str) -> Iterator[str]:
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def _where(place: Place, single: bool) -> str:
    if not place.source:
        return f"line {place.number}"
    return place.source if single else f"{place.source}, line {place.number}"


def _shown(place: Place, masker: Masker) -> str:
    # Before cleaning too, which would alter a known secret that has a backslash.
    return " ".join(redacted(masker.text(cleaned(masker.text(place.text)))).split())


def _finding(match: Match, spec: Spec | None, masker: Masker, single: bool) -> RankedFinding:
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
    return RankedFinding(
        cause.id,
        severity,
        _where(match.place, single),
        message,
        _in_prose(cause.fix, values),
        _excerpt(text, match.phrase) + times,
        _PLACEHOLDER.sub(lambda found: shlex.quote(values.get(found[1], found[1].upper())), cause.confirm),
        cause.link,
        match.weight,
        cause.echo,
        cause.heals,
    )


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
    return RankedFinding(  # pylint: disable=redundant-keyword-arg
        NO_KNOWN_CAUSE,
        INFO,
        unexplained[0].where,
        "No known cause explains the errors of this log. They are listed in `unexplained`.",
        "Diagnose the log of the step before this one: the provisioning log, cloud-init's output or the node's "
        "journal.",
        "\n".join(error.text for error in unexplained[:3]),
        "journalctl -b -u rancher-system-agent -u 'rke2-*' -u 'k3s*' -u 'cloud-*'",
        weight=0,
    )
