"""Diagnoses while `create` waits. A false stop is worse than a late one, so only fresh evidence ends a wait."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..._core.errors import Refused
from ..._core.runner import Task
from ..._rancher.members import Member
from ..._rancher.server import Server
from ..._reconcile.waiting import Waiter
from ..._spec.model import Spec

if TYPE_CHECKING:
    from .waiting import WaitDiagnosis


class ClusterWatch:
    def __init__(self, task: Task, server: Server, spec: Spec, waiter: Waiter, existed: bool) -> None:
        """From now on, a timeout of `waiter` ends with the diagnosis."""
        self._task, self._server, self._spec, self._waiter = task, server, spec, waiter
        # Machines from before our last write, whose errors that write may have cured.
        self.excused: set[str] = set()
        # Errors from before this run, which the user may have cured. One that comes again counts.
        self._old: set[tuple[str, str]] | None = None if existed else set()
        waiter.explain = lambda: self._diagnosis.explain()

    def check(self, members: Sequence[Member], spared: Collection[str] = ()) -> None:
        """Call at each poll. Raises Refused at a cause that cannot heal, unless the member's pool is `spared`."""
        failures = {(member.id, member.error) for member in members if member.error}
        self._old = failures if self._old is None else self._old & failures
        for member in members:
            if member.error:
                self._waiter.remember(f"{member.pool}: {member.error}")
        unwell = [member for member in members if member.error or not member.healthy]
        counted = [member for member in unwell if member.id not in self.excused and member.pool not in spared]
        if not counted:
            return
        fresh = [member for member in counted if member.error and (member.id, member.error) not in self._old]
        lasting = self._diagnosis.in_errors(fresh) or self._diagnosis.in_vms(
            [each for each in counted if not each.joined]
        )
        if lasting:
            raise Refused(lasting)

    def close(self) -> None:
        if "_diagnosis" in vars(self):
            self._diagnosis.close()

    @cached_property
    def _diagnosis(self) -> WaitDiagnosis:
        # Imported late: a module is compiled at each run, and one that finds all well needs no catalogue or pyvmomi.
        from .waiting import WaitDiagnosis

        return WaitDiagnosis(self._task, self._server, self._spec, self._waiter.progress)
