"""The marks that we leave in a node's files. They are stored on nodes, so their spelling never changes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

VERSION = 1
UNDO_PREFIX = "# undo:"


@dataclass(frozen=True)
class Undo:
    """What adding the block did to its file, so that removing it needs no state kept elsewhere."""

    created: bool = False
    folders: int = 0  # how many of the folders above the file were made for it
    newline: bool = False  # the line before the block had no line end
    mode: int | None = None  # before it was narrowed to protect a password

    def lines(self) -> list[str]:
        words = [
            *(["created"] if self.created else []),
            *([f"folders={self.folders}"] if self.folders else []),
            *(["newline"] if self.newline else []),
            *([f"mode={self.mode:04o}"] if self.mode is not None else []),
        ]
        return [" ".join([UNDO_PREFIX, *words])] if words else []


@dataclass(frozen=True)
class Markers:
    topic: str

    @property
    def stem(self) -> str:
        """What the marks of every version hold."""
        return f"drover.rancher {self.topic} v"

    @property
    def name(self) -> str:
        return f"{self.stem}{VERSION}"

    @property
    def begin(self) -> str:
        return f"# BEGIN {self.name}"

    @property
    def end(self) -> str:
        return f"# END {self.name}"

    def block(self, lines: Iterable[str], undo: Undo | None = None) -> str:
        return "".join(f"{line}\n" for line in (self.begin, *(undo or Undo()).lines(), *lines, self.end))
