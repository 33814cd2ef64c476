"""Runs rules on facts, and keeps account of those that could not run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._core.documents import Document
from .._core.findings import ERROR, INFO, Finding, declare, worst_first
from .._core.masking import Masker
from .._core.unknown import NotChecked, Unknown
from .rule import AWS, FILE, HOSTING, NODES, PATHS, PROXY, RANCHER, VCENTER, Facts, Rule

NOT_CHECKED = {
    RANCHER: declare("rancher/not-checked", "Checks that need an answer from Rancher did not run."),
    VCENTER: declare("vsphere/not-checked", "Checks that need an answer from vCenter did not run."),
    AWS: declare("aws/not-checked", "Checks that need an answer from AWS did not run."),
    PROXY: declare("proxy/not-checked", "Checks that need an answer from the proxy did not run."),
    HOSTING: declare("cloud-config/not-checked", "Checks of the server at `guest.base_url` did not run."),
    NODES: declare("node/not-checked", "Checks of the nodes did not run, or not in full."),
    PATHS: declare("firewall/not-checked", "Some paths between the nodes were not tried."),
}


@dataclass(frozen=True)
class Skip:
    """Ids and areas to leave out. An error in the file's own form cannot be: nothing could be built from it."""

    words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, entries: Iterable[str]) -> Skip:
        return cls(frozenset(word for entry in entries for word in re.findall(r"[^\s,]+", entry.lower())))

    def covers(self, finding_id: str) -> bool:
        return finding_id in self.words or finding_id.partition("/")[0] in self.words

    def drops(self, finding: Finding) -> bool:
        return self.covers(finding.id) and not (finding.severity == ERROR and finding.id.startswith("spec/"))

    def apply(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.drops(finding)]


@dataclass
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)  # the reason, by id

    def report(self, masker: Masker) -> Document:
        """Masked text by text, so that a password which equals a word of an id cannot garble the ids."""
        not_run = {rule_id: masker.text(reason) for rule_id, reason in self.not_run.items()}
        return {
            "findings": [masker.finding(finding.as_dict()) for finding in self.findings],
            "checks": {"passed": self.passed, "skipped": self.skipped, "not_run": not_run},
        }


def judge(rules: Sequence[Rule], facts: Facts, skip: Skip) -> Verdict:
    verdict = Verdict()
    missed: dict[Unknown, list[Rule]] = {}
    for rule in rules:
        found: list[Finding] = []
        try:
            for problem in rule.check(facts):
                found.append(rule.type.of(problem))
        except NotChecked as stop:
            if not skip.covers(rule.id):
                missed.setdefault(stop.unknown, []).append(rule)
                verdict.not_run[rule.id] = stop.unknown.reason
        verdict.findings += skip.apply(found)
        if skip.covers(rule.id):
            verdict.skipped.append(rule.id)
        elif rule.id not in verdict.not_run and all(finding.severity == INFO for finding in found):
            verdict.passed.append(rule.id)
    notes = (_not_checked(unknown, unrun) for unknown, unrun in missed.items() if unknown.severity)
    verdict.findings = worst_first([*verdict.findings, *skip.apply(notes)])
    return verdict


def _not_checked(unknown: Unknown, rules: Sequence[Rule]) -> Finding:
    count = "1 check" if len(rules) == 1 else f"{len(rules)} checks"
    # A rule about the file can lack only what Rancher would have told.
    source = RANCHER if any(rule.source == FILE for rule in rules) else rules[0].source
    ids = ", ".join(rule.id for rule in rules)
    message, fix = f"{count} did not run. {unknown.reason}", unknown.fix or "Check this by hand."
    return NOT_CHECKED[source](unknown.severity or INFO, source, message, fix, ids)
