"""What carrying out a plan is for every kind of pool: writes that are retried, and a result even after a failure."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Generic, Protocol, TypeVar

from .._core.errors import DroverError, Refused, refuse_on_error
from .._core.findings import Finding
from .._core.runner import Result, Task
from .._rancher.members import Member
from .._rule_engine.judge import Skip
from .builder import Builder, Step
from .changes import Change
from .engine import Engine, retrying
from .plan import Plan
from .preview import in_the_way, report, standing_findings
from .waiting import Waiter, drain_gave_up

AnyPlan = TypeVar("AnyPlan", bound=Plan)
_DRAIN_GAVE_UP = re.compile("error draining machine .*(timeout reached|cannot delete)", re.DOTALL)


class Watch(Protocol):
    """The diagnosis that runs beside a wait."""

    excused: set[str]

    def check(self, members: Sequence[Member], spared: Collection[str] = ()) -> None: ...


class Run(ABC, Generic[AnyPlan]):
    def __init__(self, task: Task, builder: Builder, plan: AnyPlan, waiter: Waiter, watch: Watch) -> None:
        self.task, self.builder, self.plan, self.waiter, self.watch = task, builder, plan, waiter, watch
        self.engine = Engine(plan.cluster, task.masker, preview=False)
        self.existed = builder.cluster is not None
        self._undrained: set[str] | None = None

    @abstractmethod
    def _apply(self) -> Result:
        """Gives what the result holds beyond the plan."""

    def carry_out(self, findings: Sequence[Finding]) -> Result:
        try:
            outcome = self._apply()
        except DroverError as error:
            stopped = error.findings if isinstance(error, Refused) else []
            error.result.update(self._report([*stopped, *findings]))
            raise
        return {**self._report(findings), **outcome}

    def _report(self, findings: Sequence[Finding]) -> Result:
        late = Skip.of(self.task.params["skip"]).apply(self.engine.findings)
        outcome = {"changed": bool(self.engine.changes), "progress": self.waiter.progress.lines}
        return {**report(self.builder, self.plan, [*findings, *late]), **outcome}

    def _tend(self, members: Sequence[Member]) -> None:
        """Call at each poll."""
        undrained = {member.name: member.message for member in members if _DRAIN_GAVE_UP.search(member.message)}
        # Rancher tries again by itself, so an error from before this run may have been cured.
        self._undrained = set(undrained) if self._undrained is None else self._undrained & set(undrained)
        fresh = sorted(set(undrained) - self._undrained)
        refuse_on_error(drain_gave_up(f"{self.plan.cluster}/{name}", undrained[name]) for name in fresh)
        if self.builder.retry_failed_plans(members):
            self.engine.changes.append(Change("cluster", self.plan.cluster, "retry"))

    def _write(self, step: Step, *, observed: bool = False, check: Callable[[], None] = lambda: None) -> None:
        """`check` may refuse what has just been observed."""

        def attempt(again: bool) -> None:
            if again or not observed:
                self.builder.observe()
                refuse_on_error(standing_findings(self.builder))
            refuse_on_error(in_the_way(self.task, self.builder))
            check()
            access = self.builder.access()
            access.revoke(self.engine)
            self.builder.sync(self.engine, step)
            if access.has_grants:
                access.grant(self.engine, self._cluster_id())

        retrying(attempt)

    def _cluster_id(self) -> str:
        """It comes a moment after a new cluster."""

        def poll() -> tuple[bool, str]:
            self.builder.observe()
            return bool(self.builder.cluster_id), "Rancher has not given it one yet"

        if not self.builder.cluster_id:
            self.waiter.until("the cluster's id", poll)
        return self.builder.cluster_id
