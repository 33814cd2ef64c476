"""The cloud-config server's folder: its lock, its record and its files."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from ..._core.errors import DroverError
from .nginx_config import CONFIG, DOCUMENTS, LOGS, RUN, TLS
from .site import DocumentRoute, NginxSite

RECORD = "drover-site.json"
CANDIDATE = "candidate.conf"
INSTALLING = "installing-nginx"
SELINUX_RECORD = "selinux.json"
_UNFINISHED = ".drover-unfinished"
_FORMAT = 1
_LOCK_SECONDS = 900  # the holder may be installing nginx


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def write(path: Path, data: bytes, mode: int = 0o600, group: int = -1) -> None:
    """Replace a file in one step. It is never more readable than `mode`, not even for a moment."""
    unfinished = path.with_name(_UNFINISHED)
    unfinished.unlink(missing_ok=True)
    with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        os.fchown(file.fileno(), -1, group)
        os.fchmod(file.fileno(), mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _has(path: Path, mode: int, group: int) -> bool:
    return path.exists() and stat.S_IMODE(path.stat().st_mode) == mode and group in (-1, path.stat().st_gid)


class SiteStore:
    """`group` is that of nginx's workers, or -1 when they run as the folder's owner."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextlib.contextmanager
    def locked(self, create: bool) -> Iterator[bool]:
        """Hold the folder against other runs. Yields whether it exists."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while time.monotonic() < deadline:
            if create:
                with contextlib.suppress(FileExistsError):
                    self.folder.mkdir(mode=0o700, parents=True)
            try:
                handle = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
            except FileNotFoundError:
                if create:
                    continue
                yield False
                return
            try:
                if self._lock(handle):
                    yield True
                    return
            finally:
                os.close(handle)
            time.sleep(0.05)
        raise DroverError(f"Another run has held {self.folder} for {_LOCK_SECONDS} seconds. Try again when it ends.")

    def _lock(self, handle: int) -> bool:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the folder with its last document.
            return os.path.samestat(os.fstat(handle), self.folder.stat())
        except (BlockingIOError, FileNotFoundError):
            return False

    def refuse_foreign(self) -> None:
        if self.folder.stat().st_uid != os.geteuid():
            raise DroverError(f"{self.folder} belongs to another user. Run as its owner, or choose another dir.")
        names = set(os.listdir(self.folder)) - {_UNFINISHED}
        if names and RECORD not in names:
            raise DroverError(f"{self.folder} holds files that are not ours. Set dir to an empty or new folder.")

    def load(self) -> NginxSite | None:
        data = read(self.folder / RECORD)
        if data is None:
            return None
        try:
            record = json.loads(data)
            if record.pop("format") != _FORMAT:
                raise DroverError(f"{self.folder / RECORD} was written by a newer drover.rancher. Upgrade it here.")
            routes = {name: DocumentRoute(**route) for name, route in record.pop("routes").items()}
            return NginxSite(routes=routes, **record)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise DroverError(
                f"{self.folder / RECORD} is damaged. Restore it from a backup: every URL derives from its secret."
            ) from None

    def save(self, site: NginxSite) -> None:
        write(self.folder / RECORD, json.dumps({"format": _FORMAT, **asdict(site)}, indent=2, sort_keys=True).encode())

    def _folders(self, group: int) -> list[tuple[Path, int, int]]:
        passable = 0o700 if group == -1 else 0o710
        private = [(self.folder / name, 0o700, -1) for name in (LOGS, RUN, TLS)]
        return [(self.folder, passable, group), (self.folder / DOCUMENTS, passable, group), *private]

    def is_laid_out(self, group: int) -> bool:
        return all(_has(*folder) for folder in self._folders(group))

    def lay_out(self, group: int) -> None:
        for path, mode, owner in self._folders(group):
            path.mkdir(mode=0o700, exist_ok=True)
            os.chown(path, -1, owner)
            path.chmod(mode)

    def document(self, site: NginxSite, name: str) -> Path:
        return self.folder / DOCUMENTS / site.file(name)

    def stale_documents(self, site: NginxSite, documents: Mapping[str, str], group: int) -> dict[Path, bytes]:
        """The files to write: new content, and any document whose permissions are wrong."""
        stale = {}
        for name in site.routes:
            path = self.document(site, name)
            stored = read(path)
            wanted = documents[name].encode() if name in documents else stored
            if wanted is not None and (wanted != stored or not _has(path, document_mode(group), group)):
                stale[path] = wanted
        return stale

    def leftovers(self, site: NginxSite) -> list[Path]:
        used = {DOCUMENTS: {site.file(name) for name in site.routes}, TLS: set(site.certificates.values())}
        found = [
            path for name, kept in used.items() for path in (self.folder / name).glob("*") if path.name not in kept
        ]
        return found + list(self.folder.glob(CANDIDATE))

    def prune(self, site: NginxSite) -> None:
        for path in self.leftovers(site):
            path.unlink()

    def remove(self) -> None:
        for name in (DOCUMENTS, LOGS, RUN, TLS):
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self.folder / name)
        # The record goes last, so that an interrupted removal can be run again.
        for name in (CONFIG, CANDIDATE, INSTALLING, SELINUX_RECORD, _UNFINISHED, RECORD):
            (self.folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # a mount point, or someone keeps a file here
            self.folder.rmdir()


def document_mode(group: int) -> int:
    return 0o600 if group == -1 else 0o640
