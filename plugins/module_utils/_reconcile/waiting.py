"""Waits that have a limit, show progress and end with a cause."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._core.errors import Refused
from .._core.findings import Finding, declare
from .._core.progress import Progress
from .._core.runner import Task
from .._core.text import shorten
from .._rancher.errors import Unavailable
from .._spec.costs import RESTARTS
from .changes import Change

TIMEOUT = declare("rancher/timeout", "A wait reached `rancher_timeout`. The diagnosis comes with it.")
DRAIN_BLOCKED = declare("rancher/drain-blocked", "A disruption budget, or a pod that may not go, blocks a drain.")

# Rancher's old verdict lingers for a moment after a write, or after a node has come or gone.
POLLS_AT_REST = 3
# Rancher calls a plan applied once the restart is asked for, and notices only after two failed probes, 5 s apart.
_POLLS_AFTER_RESTART = 9
_FIRST_PAUSE = 0.5
_REMEMBERED_ERRORS = 3


def polls_after(changes: Sequence[Change]) -> int:
    """How many times in a row a running cluster must be seen ready, for that to hold of these changes."""
    if any(change.effect == RESTARTS for change in changes):
        return _POLLS_AFTER_RESTART
    return POLLS_AT_REST if changes else 1


def drain_gave_up(where: str, said: str) -> Finding:
    message = f"The node could not be drained, and stays cordoned: {shorten(said.partition('machine ')[2], 280)}"
    fix = "Rancher goes on trying. Free the pod, or turn the drain off under upgrade, and run again."
    return DRAIN_BLOCKED.error(where, message, fix, said)


class TimedOut(Refused):
    """A wait reached its limit."""


@dataclass
class Waiter:
    where: str
    progress: Progress
    timeout: float
    interval: float
    # Rancher deletes a failed machine and makes another, and its error goes with it.
    errors: list[str] = field(default_factory=list)
    # The diagnosis with which a timeout ends. It is handed in, so that a module which only waits ships no catalogue.
    explain: Callable[[], Sequence[Finding]] = tuple

    def until(self, goal: str, poll: Callable[[], tuple[bool, str]], hold: int = 1) -> None:
        """`poll` says whether the goal is reached, and how things stand. It must say yes `hold` times in a row."""
        deadline, pause, streak = time.monotonic() + self.timeout, _FIRST_PAUSE, 0
        while True:
            try:
                reached, state = poll()
            except Unavailable as error:  # Rancher restarts now and then; the cluster goes on without it
                reached, state = False, str(error)
            streak = streak + 1 if reached else 0
            if streak >= hold:
                return
            left = deadline - time.monotonic()
            if not reached:
                if left <= 0:
                    raise TimedOut([*self.explain(), self._timed_out(goal, state)])
                self.progress.say(f"waiting for {goal}: {shorten(state, 600)}")
            time.sleep(min(pause, self.interval, self.interval if reached else left))
            pause *= 2

    def remember(self, error: str) -> None:
        error = shorten(error, 600)
        self.errors = [*(known for known in self.errors if known != error), error][-_REMEMBERED_ERRORS:]

    def _timed_out(self, goal: str, state: str) -> Finding:
        seen = f" Last error of a machine: {shorten(self.errors[-1], 200)}." if self.errors else ""
        message = f"Gave up after {self.timeout:g} s of waiting for {goal}: {shorten(state, 200)}.{seen}"
        fix = "Rancher goes on trying. Mend the cause, or raise rancher_timeout, and run again."
        return TIMEOUT.error(self.where, message, fix, "\n".join([state, *self.errors]))


def waiter_for(task: Task, where: str) -> Waiter:
    return Waiter(where, Progress(task.masker), task.params["timeout"], task.params["poll_interval"])
