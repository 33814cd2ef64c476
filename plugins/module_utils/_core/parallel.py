"""Calls side by side, in threads that cannot keep the module from exiting."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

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
