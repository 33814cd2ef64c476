"""A proxy's address, from what people type to the spelling that every client reads alike."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from ..._core.errors import InputError
from . import values

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class ProxyUrl:
    """`username` and `password` are percent-escaped, so they are safe in a shell, in YAML and in quotes."""

    scheme: str
    host: str
    port: int
    username: str = ""
    password: str = field(default="", repr=False)

    def with_login(self, username: str, password: str) -> ProxyUrl:
        """Fill in, from text as typed, the parts of the login that the address lacks."""
        return replace(
            self,
            username=self.username or quote(username, safe=""),
            password=self.password or quote(password, safe=""),
        )

    def without_login(self) -> ProxyUrl:
        return replace(self, username="", password="")

    @property
    def url(self) -> str:
        # The port is always written: without one curl dials 1080 and Go dials 80.
        login = f"{self.username}:{self.password}@" if self.password else f"{self.username}@" if self.username else ""
        return f"{self.scheme}://{login}{values.authority(self.host, self.port)}"


def parse_proxy_url(value: Any) -> ProxyUrl:
    """No error quotes the value, which may hold a password."""
    typed = values.text(value)
    scheme, separator, rest = typed.partition("://")
    if not separator or not scheme.isalnum():
        scheme, rest = "http", typed
    scheme = scheme.lower()
    if scheme not in _DEFAULT_PORTS:
        raise InputError(f"Only http:// and https:// proxies work for every client on a node, not {scheme}://.")
    login, location = rest.rpartition("@")[::2]
    location = location.rstrip("/")
    if any(mark in location for mark in "/?#"):
        raise InputError("A proxy address has no path. For a PAC file, give the proxy that it names.")
    try:
        host, port = values.host_and_port(location)
    except InputError:
        raise InputError("This is not a proxy address such as http://proxy.example.com:8080.") from None
    username, password = (quote(unquote_to_bytes(part), safe="") for part in login.partition(":")[::2])
    return ProxyUrl(scheme, host, port or _DEFAULT_PORTS[scheme], username, password)
