"""The restarts that changed settings call for, noted before the change so that an interrupted run loses none.

The note lies in /run: a boot starts every service afresh and clears it.
"""

from __future__ import annotations

import time
from collections.abc import Iterable

from .files.record import read_record, record_text
from .files.tree import Tree
from .files.write import Change, apply
from .system import runs_systemd

PATH = "/run/drover-restarts.json"


class Owed:
    """`services` has, for each, when its settings changed (microseconds since boot, as systemd counts).

    `begun` are those that we took down and have not seen come back.
    """

    def __init__(self, tree: Tree, check_mode: bool) -> None:
        self._tree, self._check_mode, self._applies = tree, check_mode, runs_systemd(tree)
        record = read_record(tree, PATH) if self._applies else {}
        self.services: dict[str, int] = record.get("services", {})
        self.begun: list[str] = record.get("begun", [])
        self.daemon_reload: bool = record.get("daemon_reload", False)

    def add(self, services: Iterable[str], daemon_reload: bool = False) -> None:
        if self._applies:
            self.services.update(dict.fromkeys(services, time.monotonic_ns() // 1000))
            self.daemon_reload |= daemon_reload
            self.save()

    def settle(self, service: str) -> None:
        self.services.pop(service, None)
        self.begun = [name for name in self.begun if name != service]
        self.save()

    @property
    def pending(self) -> list[str]:
        return sorted(self.services)

    def save(self) -> None:
        if self._check_mode or not self._applies:
            return
        record = {"services": self.services, "begun": self.begun, "daemon_reload": self.daemon_reload}
        change = Change(self._tree.read(PATH), record_text(record) if any(record.values()) else None, 0o644)
        apply([change] if change.needed else [])
