"""Joins our settings with the user's own. Where one would silently undo the other, it says so."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.documents import Document
from ..own.config import own_files

# In any other list an item that both have is meant once.
_SEQUENCES = ("bootcmd", "runcmd", "write_files")


@dataclass(frozen=True)
class Merge:
    ours: Document
    # The user's own settings, with whatever had to be woven into them.
    own: Document
    # Files of the system that our commands have edited by the time that write_files runs.
    edited: Sequence[str] = ()

    def merged(self) -> Document:
        return dict(_join(self.ours, self.own, ""))

    def clashes(self) -> Iterator[tuple[str, str]]:
        """A message and a fix for each place where the two cannot both hold."""
        for path in _contested(self.ours, self.own, ()):
            yield f"It sets {path}, which the cluster file sets otherwise.", f"Remove {path} from the cloud-config."
        written = {_target(file) for file in self.ours.get("write_files", ())}
        for file in own_files(self.own):
            if file.get("append"):
                continue
            container, path = _target(file)
            if (container, path) in written:
                fix = "Remove that item of write_files, or give it another path."
                yield f"It overwrites {path}, which is written from the cluster file.", fix
            elif path in self.edited:
                fix = "Add append: true to that item of write_files, or remove it."
                yield f"It overwrites {path}, and with it the lines that the cluster file adds.", fix


def _target(file: Document) -> tuple[str, str]:
    return str(file.get("container") or "console"), posixpath.normpath("/" + str(file.get("path")).lstrip("/"))


def _join(ours: Any, theirs: Any, key: str) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {**theirs, **{name: _join(value, theirs.get(name), name) for name, value in ours.items()}}
    if isinstance(ours, list) and isinstance(theirs, list):
        return [*ours, *(item for item in theirs if key in _SEQUENCES or item not in ours)]
    return ours


def _contested(ours: Any, theirs: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name, value in ours.items():
            yield from _contested(value, theirs.get(name), (*path, name))
    elif theirs is not None and theirs != ours and not (isinstance(ours, list) and isinstance(theirs, list)):
        yield ".".join(path)
