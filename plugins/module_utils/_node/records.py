"""Our two small JSON files on a node, each with the version of its format."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._core.errors import InputError
from .files.tree import Tree
from .files.write import FileChange, apply
from .system import runs_systemd

_FORMAT = 1
_STATE = "/var/lib/drover-node/state.json"
_RESTARTS = "/run/drover-restarts.json"  # a boot starts every service afresh, and clears it


class PendingRestarts:
    """The restarts that changed settings call for, noted before the change so that an interrupted run loses none."""

    def __init__(self, tree: Tree, check_mode: bool) -> None:
        self._tree, self._check_mode, self._applies = tree, check_mode, runs_systemd(tree)
        record = _read(tree, _RESTARTS) if self._applies else {}
        # When the settings of each changed, in microseconds since boot, as systemd counts.
        self.services: dict[str, int] = record.get("services", {})
        self.begun: list[str] = record.get("begun", [])  # we took them down, and have not seen them come back
        self.daemon_reload: bool = record.get("daemon_reload", False)

    def add(self, services: Iterable[str], daemon_reload: bool = False) -> None:
        if self._applies:
            self.services.update(dict.fromkeys(services, time.monotonic_ns() // 1000))
            self.daemon_reload |= daemon_reload
            self.save()

    def remove(self, service: str) -> None:
        self.services.pop(service, None)
        self.begun = [name for name in self.begun if name != service]
        self.save()

    def save(self) -> None:
        if self._applies and not self._check_mode:
            record = {"services": self.services, "begun": self.begun, "daemon_reload": self.daemon_reload}
            _write(self._tree, _RESTARTS, record if any(record.values()) else None)


class State:
    """What `absent` and later runs must know, and the system's own files have no place for."""

    def __init__(self, tree: Tree, check_mode: bool) -> None:
        self._tree, self._check_mode = tree, check_mode
        self._record = _read(tree, _STATE)
        # For each of our files, how many of the folders above it were made by us.
        self._folders: dict[str, int] = self._record.pop("folders", {})

    def get(self, key: str, default: Any = None) -> Any:
        return self._record.get(key, default)

    def put(self, key: str, value: Any) -> None:
        """An empty value removes the key, and the file goes with the last one."""
        self._record = {name: kept for name, kept in {**self._record, key: value}.items() if kept}
        self.save()

    def made_for(self, path: str) -> tuple[Path, ...]:
        return tuple(self._above(path)[: self._folders.get(path, 0)])

    def will_write(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._count_folders(path)
        self.save()

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._folders.pop(path, None)
        self.save()

    def _above(self, path: str) -> list[Path]:
        folder = self._tree.resolve(path.rpartition("/")[0])
        return [each for each in (folder, *folder.parents) if self._tree.root in each.parents]

    def _count_folders(self, path: str) -> None:
        ours = {folder for other in self._folders for folder in self.made_for(other)}
        if count := sum(folder in ours or not folder.exists() for folder in self._above(path)):
            self._folders[path] = count

    def save(self) -> None:
        if self._check_mode:
            return
        needed = bool(self._record or self._folders.keys() - {_STATE})
        if needed:
            self._count_folders(_STATE)
        record = {**self._record, "folders": self._folders}
        _write(self._tree, _STATE, record if needed else None, self.made_for(_STATE))


def _read(tree: Tree, path: str) -> dict[str, Any]:
    text = tree.read(path).text
    try:
        record = {"format": _FORMAT} if text is None else json.loads(text)
        version = record.pop("format")
    except (ValueError, AttributeError, TypeError, KeyError):
        raise InputError(f"{path} is damaged. Put it back from a backup, or delete it to start afresh.") from None
    if version != _FORMAT:
        raise InputError(f"Another release of drover.rancher wrote {path}. Upgrade the collection.")
    return dict(record)


def _write(tree: Tree, path: str, record: dict[str, Any] | None, prune: tuple[Path, ...] = ()) -> None:
    text = None if record is None else json.dumps({"format": _FORMAT, **record}, indent=1, sort_keys=True) + "\n"
    change = FileChange(tree.read(path), text, 0o644, prune)
    if change.needed:
        apply([change])
