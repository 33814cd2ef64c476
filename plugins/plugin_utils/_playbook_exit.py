"""Ends a task when ansible-playbook is gone. Killed, it leaves its workers running, and they their modules."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from ansible import constants as C
from ansible.plugins.action import ActionBase

from ..module_utils._core.runner import END_WITH_PLAYBOOK

_LOOK_SECONDS = 0.1


@contextlib.contextmanager
def ending_with_playbook(plugin: ActionBase, with_modules: bool = True) -> Iterator[None]:
    """Without `with_modules`, one that has begun finishes its step: half a step may leave a node broken."""
    playbook, parent, done = multiprocessing.parent_process(), os.getppid(), threading.Event()

    def watch() -> None:
        while playbook and not done.wait(_LOOK_SECONDS):
            # It counts as alive while a later worker lives, and may have died before this task began.
            if os.getppid() != parent or not playbook.is_alive():
                _end(plugin, with_modules)

    threading.Thread(target=watch, daemon=True).start()
    try:
        with environment(plugin, END_WITH_PLAYBOOK if with_modules else {}):
            yield
    finally:
        done.set()


@contextlib.contextmanager
def environment(plugin: ActionBase, variables: dict[str, str]) -> Iterator[None]:
    given = plugin._task.environment or []
    plugin._task.environment = [*(given if isinstance(given, list) else [given]), variables]
    try:
        yield
    finally:
        plugin._task.environment = given


def _end(plugin: ActionBase, with_modules: bool) -> None:
    try:
        # Nobody else is left to remove the copies of the module's arguments.
        shutil.rmtree(C.DEFAULT_LOCAL_TMP, ignore_errors=True)
        if plugin._connection.transport == "local" and plugin._connection._shell.tmpdir:
            shutil.rmtree(plugin._connection._shell.tmpdir, ignore_errors=True)
        # ssh would go on reading a delegate's output.
        for children in Path("/proc/self/task").glob("*/children") if with_modules else ():
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGTERM)
    finally:
        os._exit(1)
