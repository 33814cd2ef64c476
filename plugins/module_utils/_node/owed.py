"""The restarts that changed settings call for, noted before the change so that an interrupted run loses none.

The note lies in /run: a boot starts every service afresh and clears it.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from typing import Any

from .._core.errors import InputError
from .files import Change, apply
from .tree import Tree

PATH = "/run/drover-restarts.json"
FORMAT = 1


def read_record(tree: Tree, path: str) -> dict[str, Any]:
    text = tree.read(path).text
    try:
        record = {"format": FORMAT} if text is None else json.loads(text)
        version = record.pop("format")
    except (ValueError, AttributeError, TypeError, KeyError):
        raise InputError(f"{path} is damaged. Put it back from a backup, or delete it to start afresh.") from None
    if version != FORMAT:
        raise InputError(f"Another release of drover.rancher wrote {path}. Upgrade the collection.")
    return dict(record)


def record_text(record: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **record}, indent=1, sort_keys=True) + "\n"


def runs_systemd(tree: Tree) -> bool:
    return tree.is_live and tree.exists("/run/systemd/system")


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
