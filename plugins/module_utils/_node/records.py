"""What `absent` and later runs must know, and the system's own files have no place for."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .files.record import read_record, record_text
from .files.tree import Tree
from .files.write import Change, apply

PATH = "/var/lib/drover-node/state.json"


class State:
    def __init__(self, tree: Tree, check_mode: bool) -> None:
        self._tree, self._check_mode = tree, check_mode
        self._record = read_record(tree, PATH)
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
        needed = bool(self._record or self._folders.keys() - {PATH})
        if needed:
            self._count_folders(PATH)
        text = record_text({**self._record, "folders": self._folders}) if needed else None
        change = Change(self._tree.read(PATH), text, 0o644, self.made_for(PATH))
        apply([change] if change.needed else [])
