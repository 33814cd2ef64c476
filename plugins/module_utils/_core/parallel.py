"""Calls side by side, in threads that cannot keep the module from exiting."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def gather(calls: Sequence[Callable[[], T]], timeout: float) -> list[T | Exception]:
    """Each call's result or exception, in order. One that has not ended in `timeout` gives TimeoutError."""
    outcomes: list[T | Exception] = [TimeoutError(f"no answer within {timeout:g} s") for _call in calls]

    def work(index: int) -> None:
        try:
            outcomes[index] = calls[index]()
        except Exception as error:  # handed to the caller, in its own thread
            outcomes[index] = error

    threads = [threading.Thread(target=work, args=(index,), daemon=True) for index in range(len(calls))]
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return list(outcomes)


def gather_by_key(
    calls: Mapping[K, Callable[[], T]], timeout: float, expected: tuple[type[Exception], ...] = ()
) -> dict[K, T | Exception]:
    """Like `gather`, but an exception that is neither TimeoutError nor `expected` is raised."""
    outcomes = dict(zip(calls, gather(list(calls.values()), timeout)))
    for outcome in outcomes.values():
        if isinstance(outcome, Exception) and not isinstance(outcome, (TimeoutError, *expected)):
            raise outcome
    return outcomes


def within(timeout: float, call: Callable[[], T]) -> T:
    """Raises TimeoutError. A socket's own timeout covers neither the name look-up nor a server that trickles."""
    (outcome,) = gather([call], timeout)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
