"""A node's file system, or an image of one under a folder, read as if that folder were /."""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import DroverError, InputError

MAX_SIZE = 16 * 2**20
_MAX_LINKS = 40
_LOCK_SECONDS = 60


@dataclass(frozen=True)
class File:
    """`path` is as the node spells it and `real` is free of links. `text` keeps any byte, and is None for no file."""

    path: str
    real: Path
    text: str | None = None
    status: os.stat_result | None = None

    @property
    def mode(self) -> int | None:
        return stat.S_IMODE(self.status.st_mode) if self.status else None


@contextlib.contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = " Use become, or check for an immutable flag." if isinstance(error, PermissionError) else ""
        raise DroverError(f"Cannot {action}: {error.strerror}.{hint}") from None


class Tree:
    def __init__(self, root: str) -> None:
        if not os.path.isdir(root):
            raise InputError(f"root: {root!r} is not a folder.")
        self.root = Path(root).resolve()

    @property
    def is_live(self) -> bool:
        """The kernel and the services of this machine have nothing to do with a tree under another root."""
        return self.root == Path("/")

    def resolve(self, path: str) -> Path:
        """Follow links as the node would, so that neither an absolute target nor .. leaves the root."""
        pending = path.split("/")[::-1]
        real = self.root
        links = 0
        while pending:
            name = pending.pop()
            if name == "..":
                real = real if real == self.root else real.parent
            elif os.path.islink(real / name) and name not in ("", "."):
                links += 1
                if links > _MAX_LINKS:
                    raise InputError(f"{path} is a loop of symbolic links.")
                target = os.readlink(real / name)
                real = self.root if target.startswith("/") else real
                pending += target.split("/")[::-1]
            else:
                real /= name
        return real

    def exists(self, path: str) -> bool:
        return os.path.exists(self.resolve(path))

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self.resolve(path))

    def files_in(self, folder: str, *endings: str) -> list[str]:
        real = self.resolve(folder)
        with explained(f"list {folder}"):
            names = sorted(os.listdir(real)) if real.is_dir() else []
        paths = (f"{folder}/{name}" for name in names if name.endswith(endings or ""))
        return list(filter(self.is_file, paths))

    def read(self, path: str) -> File:
        real = self.resolve(path)
        with explained(f"read {path}"):
            try:
                status = real.stat()
            except FileNotFoundError:
                return File(path, real)
            if not stat.S_ISREG(status.st_mode):
                raise InputError(f"{path} is not a regular file.")
            if status.st_size > MAX_SIZE:
                raise InputError(f"{path} is larger than {MAX_SIZE // 2**20} MiB.")
            return File(path, real, real.read_bytes().decode(errors="surrogateescape"), status)

    def peek(self, path: str) -> str:
        """The text of a file that only informs a choice or a warning; empty if it cannot be read."""
        try:
            return self.read(path).text or ""
        except DroverError:
            return ""

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps two runs, such as delegated tasks, from undoing each other. It needs no lock file."""
        with explained(f"open {self.root}"):
            folder = os.open(self.root, os.O_RDONLY)
        try:
            deadline = time.monotonic() + _LOCK_SECONDS
            while _is_held(folder):
                if time.monotonic() > deadline:
                    raise DroverError(f"Another process has held a lock on {self.root} for {_LOCK_SECONDS} seconds.")
                time.sleep(0.05)
            yield
        finally:
            os.close(folder)


def _is_held(folder: int) -> bool:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error means a file system without such locks, like NFS
        return isinstance(error, BlockingIOError)
    return False
