"""Lets a rule be written for one pool, and reports once what several pools share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps

from ...._core.findings import ERROR, SEVERITIES, WARNING, Problem
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._rule_engine.rule import VCENTER, Check, Facts, Rule, rule
from ...._vsphere.placement.facts import PoolFacts

PoolCheck = Callable[[Facts, PoolFacts], Iterable[Problem]]


def pool_rule(rule_id: str) -> Callable[[PoolCheck], Rule]:
    return lambda check: rule(rule_id, VCENTER)(_for_each_pool(check))


def _for_each_pool(check: PoolCheck) -> Check:
    """A pool that cannot be judged does not keep the others from it."""

    @wraps(check)
    def for_all(facts: Facts) -> Iterator[Problem]:
        shared: dict[Problem, dict[str, str]] = {}
        unknowns: list[Unknown] = []
        for pool in pools_of(facts):
            try:
                for problem in check(facts, known(pool)):
                    request = known(pool).request
                    # Nothing fails in a pool of no VMs.
                    severity = WARNING if problem.severity == ERROR and not request.count else problem.severity
                    shared.setdefault(replace(problem, severity=""), {})[request.pool] = severity
            except NotChecked as stop:
                unknowns.append(stop.unknown)
        for problem, severities in shared.items():
            worst = min(severities.values(), key=SEVERITIES.index)
            names = ", ".join(severities)
            evidence = "; ".join(filter(None, (problem.evidence, f"pools: {shorten(names, 300)}")))
            yield replace(problem, severity=worst, evidence=evidence)
        require(unknowns)

    return for_all


def pools_of(facts: Facts) -> tuple[PoolFacts | Unknown, ...]:
    has_vms = any(pool.count is not None or pool.vms for pool in facts.spec.pools)
    return known(facts.vcenter).pools if has_vms else ()


def require(parts: Iterable[object]) -> None:
    """Ends the rule if one is unknown, by preference with a reason that no other rule reports."""
    for unknown in sorted((part for part in parts if isinstance(part, Unknown)), key=lambda part: not part.severity):
        raise NotChecked(unknown)
