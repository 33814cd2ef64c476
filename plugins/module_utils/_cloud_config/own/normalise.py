"""Rewrites what cloud-init accepts but Rancher's merge would break into shapes that mean the same."""

from __future__ import annotations

import base64
import datetime
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from ..._core.documents import Document
from ..._spec.model import RANCHEROS

_LISTS = ("users", "groups", "bootcmd", "runcmd", "write_files")
# Rancher's YAML library writes these back wrongly, whatever quotes we give them: lines that start with white space
# lose it or break the file, and the words come out bare although PyYAML does not read them as text.
_FRAGILE = re.compile(
    r"(?=[ \t\n\u2028\u2029\x85])[^\n]*\n.*|=|<<|[-+]?0[xb]_+|[-+]?0x[0-9a-fA-F_]{17,}"
    r"|\d{4}-\d\d?-\d\d?([ \t]+[\d:.]{7,}[ \t]*(Z|[-+][\d:]+)|[Tt][\d:.]{7,})",
    re.DOTALL,
)
# As a decimal number none of these is a mode that anyone means: the leading 0 was left out.
_MODE_WITHOUT_ZERO = re.compile(r"[124]?(7[04-7][04-7]|6[046][046]|5[05][05]|4[04][04])")


def normalised(own: Document, flavor: str) -> Document:
    settings = {key: value for key, value in own.items() if value is not None or key not in _LISTS}
    rules: dict[str, Callable[[Any], Any]] = {"write_files": _with_quoted_mode}
    if flavor != RANCHEROS:
        for key, as_list in (("users", _users), ("groups", _groups)):
            if key in settings:
                settings[key] = as_list(settings[key])
        rules = {"write_files": _sturdy_file, "bootcmd": _sturdy_command, "runcmd": _sturdy_command}
    for key, rule in rules.items():
        if isinstance(settings.get(key), list):
            settings[key] = [rule(item) for item in settings[key]]
    return settings


def fragile_places(value: Any, path: str = "") -> Iterator[str]:
    """Where text remains that Rancher's merge would change."""
    if isinstance(value, dict):
        for key, item in value.items():
            place = f"{path}.{key}" if path else key
            yield from [place] if _is_fragile(key) else fragile_places(item, place)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from fragile_places(item, f"{path}[{index}]")
    elif _is_fragile(value):
        yield path


def quoted_mode(mode: Any) -> Any:
    """The octal text of a mode that YAML read as a number. Anything else, and a number in doubt, stays as it is."""
    if isinstance(mode, bool) or not isinstance(mode, int):
        return mode
    if _MODE_WITHOUT_ZERO.fullmatch(str(mode)):
        return f"{mode:04d}"
    # From 1000 on it has the setuid, setgid or sticky bit; three digits above 0o777 are a mistake.
    return f"{mode:04o}" if 0 <= mode <= 0o777 or 1000 <= mode <= 0o7777 else mode


def _is_fragile(value: Any) -> bool:
    return isinstance(value, str) and (bool(_FRAGILE.fullmatch(value)) or _is_impossible_date(value))


def _is_impossible_date(text: str) -> bool:
    try:
        datetime.date.fromisoformat(text)
    except ValueError:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text))
    return False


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


def _with_quoted_mode(file: Any) -> Any:
    if not (isinstance(file, dict) and "permissions" in file):
        return file
    return {**file, "permissions": quoted_mode(file["permissions"])}


def _sturdy_file(file: Any) -> Any:
    file = _with_quoted_mode(file)
    if not (isinstance(file, dict) and _is_fragile(file.get("content"))):
        return file
    if file.get("encoding") in (None, "text/plain"):
        return {**file, "content": base64.b64encode(file["content"].encode()).decode(), "encoding": "b64"}
    return {**file, "content": file["content"].lstrip()}


def _sturdy_command(command: Any) -> Any:
    """cloud-init quotes a list of words into one line of the same script, so that line means the same."""
    if isinstance(command, list) and any(map(_is_fragile, command)) and all(_is_word(word) for word in command):
        return shlex.join(map(str, command))
    return command.lstrip(" \t\n") if _is_fragile(command) else command


def _is_word(word: Any) -> bool:
    return isinstance(word, (str, int, float)) and not isinstance(word, bool)
