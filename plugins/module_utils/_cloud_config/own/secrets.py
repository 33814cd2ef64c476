"""Finds the secrets in the user's own cloud-config, for the masker."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..._core.errors import InputError
from ..._core.masking import is_secret_key, secrets_in
from ..._node.proxy.files import MARKERS
from ..._spec.model import Guest, Spec
from ..dump import dump, spellings
from .config import own_settings
from .normalise import normalised

_SECRET_KEY = re.compile(r"(_private|(server|ca|validation|client|api|registration|account)[-_]key|^psk|^auth)$")
_WORD = r"[\w.-]{0,64}(?:passw(?:or)?d|secret|token|(?:api|access|secret|private|activation)[-_]?key)"
_VALUE = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'|>$][^\s"']*))"""
# In commands, in the content of files, and in text that is not YAML: NAME=x, name: x, --name x, Bearer x.
_ASSIGNED = re.compile(
    rf"""(?:(?<![\w.-]){_WORD}["']?[ \t]*[=:]|--{_WORD}[ \t]|\bBearer )[ \t]*{_VALUE}""", re.IGNORECASE
)
_LOGIN = re.compile(r"""(?:\s-[uU]|--(?:proxy-)?user)[ =]["']?[^\s:"']+:([^\s"']+)""")
_PIPED_TO_CHPASSWD = re.compile(r"""[\w.-]:([^\n:]{1,256}?)["']?[ \t]*\|[ \t]*(?:sudo )?chpasswd""")
_NOT_SECRET = ("true", "false", "yes", "no", "null", "none", "all", "r", "random")


def user_secrets(spec: Spec) -> list[str]:
    """The secrets in the user's own cloud-configs, even if they are malformed."""
    pins = {str(pool.machine_overrides.get("cloudConfig") or "") for pool in spec.pools} - {""}
    given = [*pins, *(pool.cloud_config for pool in spec.pools if pool.cloud_config)]
    guests = [spec.guest, *(Guest(cloud_config=each) for each in given)]
    return [secret for guest in guests for secret in own_secrets(guest)]


def own_secrets(guest: Guest) -> list[str]:
    try:
        settings = own_settings(guest)
    except InputError:
        text = str(guest.cloud_config)
        found = [*secrets_in(guest.cloud_config), *_in_text(text)]
    else:
        rewritten = normalised(settings, guest.flavor)
        text = dump(rewritten)
        found = [*secrets_in(settings), *_in_data([settings, rewritten], "")]
    secrets = [secret for secret in found if secret.strip().lower() not in ("", *_NOT_SECRET)]
    # Each spelling costs memory, so an indented one counts only at a depth that occurs.
    lines = {*text.split("\n"), *str(guest.cloud_config).split("\n")}
    return [
        spelling
        for secret in dict.fromkeys(secrets)
        for spelling in spellings(secret)
        if spelling == secret or lines.issuperset(spelling.split("\n")[1:])
    ]


def _in_data(value: Any, key: str) -> Iterator[str]:
    if key == "chpasswd" and isinstance(value, dict):
        listed = value.get("list") or []
        for line in listed if isinstance(listed, list) else str(listed).splitlines():
            yield str(line).partition(":")[2]
    if isinstance(value, dict):
        if _is_secret_file(value):
            yield value["content"]
        for name, item in value.items():
            yield from _in_data(item, name)
    elif isinstance(value, list):
        if all(isinstance(word, str) for word in value):
            yield from _in_text(" ".join(value))
        for item in value:
            yield from _in_data(item, key)
    elif isinstance(value, str):
        yield from [value] if is_secret_key(key) or _SECRET_KEY.search(key) else _in_text(value)


def _is_secret_file(file: dict[str, Any]) -> bool:
    """It is encoded, so that nobody can tell, or closed to other users. Our own files are masked by their URLs."""
    content, mode = file.get("content"), file.get("permissions")
    if not isinstance(content, str) or content.startswith(MARKERS.begin):
        return False
    return bool(file.get("encoding")) or (isinstance(mode, str) and mode.endswith("0"))


def _in_text(text: str) -> Iterator[str]:
    for pattern in (_ASSIGNED, _LOGIN, _PIPED_TO_CHPASSWD):
        for match in pattern.finditer(text):
            yield from filter(None, match.groups())
