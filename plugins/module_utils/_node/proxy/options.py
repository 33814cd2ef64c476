"""The options of node_proxy, from what people type to the spelling that goes into files."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..._core.errors import InputError, naming
from ..._core.masking import password_in_url
from ..._core.runner import Task
from ..._spec.readers import values
from ..._spec.readers.no_proxy_entries import portable_entries
from ..._spec.readers.proxy_url import parse_proxy_url

MAX_NO_PROXY = 8000  # pam_env gives up on a file with a line of 8 KiB
_LOOPBACK = ("localhost", "127.0.0.1")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class ProxySettings:
    http: str = field(repr=False)
    https: str = field(repr=False)
    no_proxy: str


def read_settings(task: Task) -> ProxySettings:
    def option(name: str, read: Callable[[Any], _Value]) -> _Value:
        with naming(f"{name}:"):
            return read("" if task.params[name] is None else task.params[name])

    task.masker.add(*(password_in_url(task.params[name] or "") for name in ("http", "https")))
    username, password = option("username", values.text), option("password", values.password)

    def url(typed: str) -> str:
        if not values.text(typed):
            return ""
        proxy = parse_proxy_url(typed).with_login(username, password)
        if proxy.password and not proxy.username:
            raise InputError("There is a password but no user name. Set username.")
        return proxy.url

    http, https = option("http", url), option("https", url)
    if not (http or https):
        raise InputError("Give the proxy's address in http or https, or set state to absent.")
    return ProxySettings(http, https or http, option("no_proxy", _no_proxy))


def _no_proxy(value: Any) -> str:
    entries = []
    for item in value if isinstance(value, list) else [value]:
        for word in re.split(r"[\s,;|]+", item) if isinstance(item, str) else [item]:
            # A leading dot stays: every client takes it for subdomains, and a cluster's own list has .svc.
            dotted = str(word).lstrip("\"'").startswith(".")
            entries += [f".{entry}" if dotted else entry for entry in portable_entries(word)]
    joined = ",".join(dict.fromkeys([*(name for name in _LOOPBACK if name not in entries), *entries]))
    if len(joined) > MAX_NO_PROXY:
        raise InputError(f"It is longer than {MAX_NO_PROXY} characters. List domains and ranges instead of hosts.")
    return joined
