"""Starts many vSphere tasks in parallel and awaits them together."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from . import properties
from .errors import LoginRefused, Unreachable, VsphereError
from .session import CONNECTIONS, Session, explain

DONE = "done"
FAILED = "failed"
UNKNOWN = "unknown"
# One wave starts while the last ends. Two are well below the 640 operations that vCenter runs at once.
_WAVE = 100
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0


@dataclass
class Job:
    """`action` completes "Cannot ...", and `start` returns a vSphere task. The rest is filled in by run_all."""

    action: str
    start: Callable[[], Any]
    state: str = FAILED
    error: VsphereError | None = None
    result: Any = None


def run_all(session: Session, jobs: Sequence[Job], waiting: Callable[[], None] = lambda: None) -> None:
    """Leave each job DONE, FAILED (it had no effect) or UNKNOWN (it may have), within the login's timeout."""
    runner = _Runner(session)
    pending: dict[Any, Job] = {}
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        for first in range(0, len(jobs), _WAVE):
            wave = jobs[first : first + _WAVE]
            starting = pool.map(runner.start, wave)
            runner.wait(pending, waiting)
            pending = {task: job for task, job in zip(starting, wave) if task is not None}
    runner.wait(pending, waiting)


class _Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._deadline = time.monotonic() + session.login.timeout
        self._broken: VsphereError | None = None

    def start(self, job: Job) -> Any:
        if self._broken or time.monotonic() >= self._deadline:
            cause = "the connection to vCenter was lost" if self._broken else "the timeout was reached"
            kind = type(self._broken) if self._broken else VsphereError
            job.error = kind(f"Did not try to {job.action}: {cause}.")
            return None
        try:
            with self._session.doing(job.action):
                return job.start()
        except VsphereError as error:
            job.state, job.error = UNKNOWN if isinstance(error, Unreachable) else FAILED, error
            if isinstance(error, (Unreachable, LoginRefused)):
                self._broken = error
            return None

    def wait(self, pending: dict[Any, Job], waiting: Callable[[], None]) -> None:
        pause = _FIRST_PAUSE
        try:
            while self._poll(pending) and time.monotonic() < self._deadline:
                waiting()
                time.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
        except VsphereError as error:
            self._broken = error
            for job in pending.values():
                job.state, job.error = UNKNOWN, type(error)(f"Lost sight of the task to {job.action}. {error}")
            return
        for task, job in pending.items():
            job.state = UNKNOWN
            job.error = VsphereError(
                f"The task to {job.action} ({task._moId}) did not end within {self._session.login.timeout} seconds. "
                "Look at it in vCenter, or raise timeout."
            )

    def _poll(self, pending: dict[Any, Job]) -> bool:
        """Settle the jobs whose tasks have ended. True while some remain."""
        tasks = list(pending)
        infos = dict(properties.of(self._session, tasks, ["info.state", "info.error", "info.result"]))
        for task in tasks:
            info, job = infos.get(task), pending[task]
            if info is None:
                job.state, job.error = UNKNOWN, VsphereError(f"vCenter no longer knows the task to {job.action}.")
            elif info["info.state"] == "success":
                job.state, job.result = DONE, info.get("info.result")
            elif info["info.state"] == "error":
                job.error = explain(info["info.error"], self._session.login, job.action)
            else:
                continue
            del pending[task]
        return bool(pending)
