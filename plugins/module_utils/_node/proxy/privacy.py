"""The proxy's files as node_proxy writes them: with a password only where root alone reads it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from .files import DROP_IN_CONSUMERS, ProxyFile, proxy_files

READS_PRIVATE_FILE = re.compile(r"EnvironmentFile=-/etc/systemd/system/\w+\.service\.d/http-proxy\.env$")
# Every user reads these. Root's programs get the login from the others.
_COMPLETED_BY = {"environment": ("profile", "curl"), "sysconfig": ("curl",)}


def without_login(text: str) -> str:
    return re.sub(r"://[^/@]*@", "://", text)


def with_those_for_the_login(consumers: Collection[str], http: str, https: str) -> list[str]:
    more = (other for name in consumers for other in _COMPLETED_BY.get(name, ()))
    return [*consumers, *(more if _login(http, https) else ())]


def private_files(http: str, https: str, no_proxy: str, mirrors: Iterable[str]) -> Iterator[ProxyFile]:
    """One that has no lines is not needed."""
    login, files = _login(http, https), proxy_files(http, https, no_proxy, mirrors)
    assignments = next(file.lines for file in files if file.consumer == "environment")
    for file in files:
        if file.consumer in DROP_IN_CONSUMERS:
            # `systemctl show` tells any user a unit's Environment, but not what is in its EnvironmentFile.
            path = file.path.removesuffix(".conf") + ".env"
            yield replace(file, path=path, lines=assignments if login else ())
            yield replace(file, lines=("[Service]", f"EnvironmentFile=-{path}")) if login else file
        elif login and file.consumer in _COMPLETED_BY:
            yield replace(file, lines=tuple(map(without_login, file.lines)))
        else:
            yield replace(file, private=bool(login))
    yield ProxyFile("curl", "/root/.curlrc", _curl_lines(login) if login else (), private=True)


def _curl_lines(login: str) -> tuple[str, ...]:
    """curl unescapes the login once. zypper does so twice, and knows only the option's long name."""
    if re.search("%25[0-9A-Fa-f]{2}", login):
        return f'proxy-user = "{login.replace("%25", "%2525")}"', f'-U "{login}"'
    return (f'proxy-user = "{login}"',)


def _login(http: str, https: str) -> str:
    return next((parts.netloc.rpartition("@")[0] for parts in map(urlsplit, (https, http)) if parts.password), "")
