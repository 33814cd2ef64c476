"""Ends a module whose result nobody awaits any more, so that it does not go on changing a cluster unseen."""

from __future__ import annotations

import os
import select
import threading

# In the environment, from an action plugin that ends with ansible-playbook.
TETHER = {"DROVER_TETHERED": "1"}
_OUTPUT = 1


def end_when_unheard() -> None:
    """That shows as a closed standard output, also through sudo and ssh. An `async` task's wrapper keeps it open."""
    if all(map(os.environ.get, TETHER)):
        threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    output, closed = select.poll(), select.POLLERR | select.POLLHUP
    output.register(_OUTPUT, closed)
    if output.poll()[0][1] & closed:
        os._exit(1)  # as a kill would: the next run resumes from anywhere
