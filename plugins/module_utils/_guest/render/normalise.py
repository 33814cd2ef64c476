"""Rewrites what cloud-init accepts but Rancher's merge would break into shapes that mean the same."""

from __future__ import annotations

from typing import Any

from ..._core.documents import Document
from ..._spec.model import RANCHEROS

_LISTS = ("users", "groups", "bootcmd", "runcmd", "write_files")


def normalised(own: Document, flavor: str) -> Document:
    settings = {key: value for key, value in own.items() if value is not None or key not in _LISTS}
    if isinstance(settings.get("write_files"), list):
        settings["write_files"] = [_file(file) for file in settings["write_files"]]
    if flavor == RANCHEROS:
        return settings
    for key, as_list in (("users", _users), ("groups", _groups)):
        if key in settings:
            settings[key] = as_list(settings[key])
    return settings


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _users(users: Any) -> Any:
    if isinstance(users, str):
        return _names(users)
    if not isinstance(users, dict):
        return users
    return [
        {**value, "name": name} if isinstance(value, dict) else name
        for name, value in users.items()
        if isinstance(value, dict) or str(value).strip().lower() in ("true", "1", "on", "yes")
    ]


def _groups(groups: Any) -> Any:
    if isinstance(groups, str):
        return _names(groups)
    if isinstance(groups, dict):
        return [{name: members} if members else name for name, members in groups.items()]
    return groups


def _file(file: Any) -> Any:
    if not isinstance(file, dict):
        return file
    file = dict(file)
    mode = file.get("permissions")
    if isinstance(mode, int) and not isinstance(mode, bool):
        file["permissions"] = f"{mode:04o}"
    return file
