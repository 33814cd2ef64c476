"""The files that a cluster file names. They are read on the controller, and never templated."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._core.documents import MAX_TEXT, dig
from .._core.errors import InputError, Refused
from .._core.findings import declare
from .._core.text import decode, unix_lines
from .readers.manifests import manifest
from .readers.values import is_blank, trimmed

UNREADABLE_FILE = declare("spec/unreadable-file", "A file that the cluster file names cannot be read, or is empty.")


def with_files_inlined(layer: Any, folders: Sequence[str]) -> Any:
    """The cluster file or site with its files read here, for a module that may run elsewhere.

    What is malformed stays, for the parser to judge.
    """
    if not isinstance(layer, Mapping):
        return layer
    inlined = dict(layer)
    if "guest" in layer:
        inlined["guest"] = _with_cloud_config(layer["guest"], "guest", folders)
    if isinstance(pools := layer.get("pools"), list):
        inlined["pools"] = [_with_cloud_config(pool, f"pools[{index}]", folders) for index, pool in enumerate(pools)]
    if names := layer.get("manifest_files"):
        inlined["manifest_files"] = [
            {"text": read_manifest(trimmed(name), folders)} if _is_name(name) else name
            for name in (names if isinstance(names, list) else [names])
        ]
    return inlined


def _is_name(name: Any) -> bool:
    return isinstance(name, str) and not is_blank(name) and "\0" not in name


def _with_cloud_config(holder: Any, where: str, folders: Sequence[str]) -> Any:
    name = dig(holder, "cloud_config_file")
    if not _is_name(name) or dig(holder, "cloud_config"):
        return holder
    text = read_file(trimmed(name), f"{where}.cloud_config_file", folders)
    return {**holder, "cloud_config": text, "cloud_config_file": None}


def read_manifest(name: str, folders: Sequence[str]) -> str:
    text = read_file(name, "manifest_files", folders)
    try:
        return manifest(text)
    except InputError as error:
        raise Refused([UNREADABLE_FILE.error("manifest_files", f"{name}: {error}", "Correct the file.")]) from None


def search_folders(variable: Callable[[str], Any]) -> list[str]:
    """Where the user's files may be on the controller: beside the playbook, then beside the inventory."""
    return [str(folder) for folder in map(variable, ("playbook_dir", "inventory_dir")) if folder]


def find_file(name: str, folders: Sequence[str]) -> str:
    """A relative name is looked for in the working directory, then in `folders`."""
    candidates = [os.path.abspath(os.path.join(folder, os.path.expanduser(name))) for folder in ("", *folders)]
    return next(filter(os.path.exists, candidates), candidates[0])


def read_file(name: str, where: str, folders: Sequence[str]) -> str:
    path = find_file(name, folders)
    try:
        if Path(path).is_fifo():  # opening it would wait for ever
            raise InputError(f"{path} is a pipe, which cannot be read again for each task.")
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT + 1)
        if len(data) > MAX_TEXT:
            raise InputError(f"{path} is larger than {MAX_TEXT // 2**20} MiB.")
        text = unix_lines(decode(data, path))
        if is_blank(text):
            raise InputError(f"{path} is empty. To do without it, remove the key.")
        return text
    except (OSError, InputError) as error:
        message = f"{path} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
        fix = "Name a readable text file on the controller."
        raise Refused([UNREADABLE_FILE.error(where, message, fix)]) from None
