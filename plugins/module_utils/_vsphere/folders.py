"""Makes VM folders, which Rancher's driver does not."""

from __future__ import annotations

import contextlib
from typing import Any

from .errors import NotFound
from .session import Session

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim


def make_folder(session: Session, path: str) -> tuple[Any, bool]:
    """The folder at this inventory path, and whether any part of it had to be made."""
    index, is_new = session.content.searchIndex, False
    with session.doing(f"make the folder {path}"):
        folder = session.content.rootFolder
        for depth, name in enumerate(path.strip("/").split("/")):
            child = index.FindChild(folder, name)
            if child is None and "VirtualMachine" not in getattr(folder, "childType", ()):
                raise NotFound(f"{'/'.join(path.split('/')[: depth + 2])} is no folder for VMs in this vCenter.")
            if child is None:
                with contextlib.suppress(vim.fault.DuplicateName):  # by another cluster of the fleet
                    child, is_new = folder.CreateFolder(name), True
            folder = child or index.FindChild(folder, name)
    return folder, is_new
