"""Writes a set of changed files: all of them, or none."""

from __future__ import annotations

import contextlib
import errno
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import DroverError
from .tree import File, explained

# These describe the old content; the kernel computes them anew.
_CONTENT_ATTRIBUTES = ("security.ima", "security.evm")


@dataclass(frozen=True)
class FileChange:
    """`text` None deletes the file. `prune` are folders of ours, to delete once they are empty."""

    file: File
    text: str | None
    mode: int
    prune: tuple[Path, ...] = ()

    @property
    def needed(self) -> bool:
        return self.text != self.file.text or (self.text is not None and self.mode != self.file.mode)


def apply(changes: Sequence[FileChange]) -> None:
    """Every new content is on the disk before the first file is replaced, and a later failure is rolled back."""
    made: list[Path] = []
    staged: list[Path | None] = []
    done: list[FileChange] = []
    try:
        for change in changes:
            with explained(f"write {change.file.path}"):
                staged.append(_stage(change, made))
        for change, copy in zip(changes, staged):
            with explained(f"write {change.file.path}"):
                _commit(change, copy)
            done.append(change)
    except DroverError as error:
        _discard(staged)
        kept = [change.file.path for change in done if not _roll_back(change.file)]
        _prune(made)
        outcome = f"These stay changed: {', '.join(kept)}." if kept else "Nothing was changed."
        raise DroverError(f"{error} {outcome}", changed=bool(kept)) from None
    _discard(staged)
    _prune([folder for change in changes for folder in change.prune])


def _stage(change: FileChange, made: list[Path]) -> Path | None:
    """A finished copy beside the file; None where the file goes, or can only be written in place."""
    if change.text is None:
        return None
    for folder in reversed(change.file.real.parents):
        if not folder.exists():
            folder.mkdir()
            made.append(folder)
            folder.chmod(0o755)
    try:
        return _copy_beside(change.file, change.text, change.mode)
    except OSError as error:
        # A container's /etc/hosts is writable even where its folder is not.
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS) and os.access(change.file.real, os.W_OK):
            return None
        raise


def _copy_beside(file: File, text: str, mode: int) -> Path:
    # The leading dot and the ending keep apt, systemd and shells from reading it.
    descriptor, name = tempfile.mkstemp(prefix=".drover-", suffix="~", dir=file.real.parent)
    try:
        with open(descriptor, "wb") as copy:
            copy.write(text.encode(errors="surrogateescape"))
            copy.flush()
            if file.status:
                os.fchown(descriptor, file.status.st_uid, file.status.st_gid)
                _copy_attributes(file.real, descriptor)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
    except OSError:
        os.unlink(name)
        raise
    return Path(name)


def _copy_attributes(source: Path, descriptor: int) -> None:
    """The SELinux label and ACLs are extended attributes."""
    try:
        names = os.listxattr(source) if hasattr(os, "listxattr") else []
    except OSError:  # the file system has none, or the file is being put back
        return
    for name in names:
        if name not in _CONTENT_ATTRIBUTES:
            try:
                os.setxattr(descriptor, name, os.getxattr(source, name))
            except OSError as error:
                if error.errno != errno.ENOTSUP:  # one label for the whole mount
                    raise


def _commit(change: FileChange, copy: Path | None) -> None:
    real = change.file.real
    if change.text is None:
        real.unlink()
        return
    if copy:
        try:
            copy.replace(real)
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.EXDEV):  # a bind mount cannot be replaced
                raise
        else:
            return
    _overwrite(real, change.text.encode(errors="surrogateescape"), change.mode)


def _overwrite(real: Path, data: bytes, mode: int) -> None:
    """The file is never empty on the way, and it grows first, so that a full disk leaves the old content whole."""
    if real.stat().st_mode & 0o7777 != mode:
        real.chmod(mode)
    with real.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            if file.write(data[size:]) != len(data[size:]):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            file.truncate(size)
            raise
        file.seek(0)
        file.write(data[:size])
        file.truncate(len(data))
        os.fsync(file.fileno())


def _roll_back(file: File) -> bool:
    back = FileChange(file, file.text, file.mode or 0)
    copy = None
    try:
        copy = _stage(back, [])
        _commit(back, copy)
    except OSError:
        return False
    finally:
        _discard([copy])
    return True


def _discard(copies: Sequence[Path | None]) -> None:
    for copy in filter(None, copies):
        copy.unlink(missing_ok=True)


def _prune(folders: Sequence[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with contextlib.suppress(OSError):  # it holds other files by now
            folder.rmdir()
