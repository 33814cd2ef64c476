"""Whether a client skips the proxy for a URL. No standard defines NO_PROXY, so each client has its own rules.

The rules are those of Go 1.26, curl 7.88, wget 1.21, requests 2.34 and Python 3.11.
"""

from __future__ import annotations

import ipaddress
import re
import socket
from dataclasses import dataclass
from typing import Union
from urllib.parse import urlsplit

from .._core.errors import InputError
from .._core.masking import Masker
from .._core.text import shorten
from .readers.values import ip_or_none

_Address = Union[ipaddress.IPv4Address, ipaddress.IPv6Address]
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_MAPPED_PREFIX = 96
_HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_GO_HOST_AND_PORT = re.compile(r"(?:\[([^\[\]]*)\]|([^:\[\]]*)):([^:\[\]]*)")


@dataclass(frozen=True)
class _Url:
    scheme: str
    authority: str  # host and port as typed, with the brackets of an IPv6 address
    host: str  # in lower case, without brackets
    port: int | None  # only if typed


def bypasses(url: str, no_proxy: str, client: str) -> bool:
    """True if `client` goes directly to `url`, which may be a bare host, when NO_PROXY is `no_proxy`."""
    if client not in _RULES:
        raise InputError(f"The client {shorten(client)!r} is unknown. Choose one of {', '.join(CLIENTS)}.")
    return _RULES[client](_target(url), no_proxy)


def _target(url: str) -> _Url:
    text = url.strip()
    if isinstance(ip_or_none(text), ipaddress.IPv6Address):
        text = f"[{text}]"
    try:
        parts = urlsplit(text if _HAS_SCHEME.match(text) else f"http://{text}")
        if parts.hostname and not re.search(r"\s", parts.hostname):
            return _Url(parts.scheme, parts.netloc.rpartition("@")[2], parts.hostname, parts.port)
    except ValueError:
        pass  # a bad port or bracket; Python's own message may quote a password
    raise InputError(f"{shorten(Masker().text(url))!r} is not a URL, a host or a host:port.")


def _punycode(name: str) -> str:
    if name.isascii():
        return name
    try:
        return ".".join(label.encode("idna").decode() for label in name.split("."))
    except UnicodeError:
        return name


def _within(name: str, domain: str) -> bool:
    return name == domain or name.endswith(f".{domain}")


def _same_prefix(first: _Address, second: _Address, bits: int) -> bool:
    if first.version != second.version or bits > first.max_prefixlen:
        return False
    return (int(first) ^ int(second)) >> (first.max_prefixlen - bits) == 0


def _go(target: _Url, no_proxy: str) -> bool:
    address = _go_address(target.host)
    # The exception for localhost is made before Go folds the case.
    if target.authority.partition(":")[0] == "localhost" or (address is not None and address.is_loopback):
        return True
    port = str(target.port or _DEFAULT_PORTS.get(target.scheme, ""))
    host = _punycode(target.host)
    return any(_go_entry_matches(entry.strip().lower(), host, address, port) for entry in no_proxy.split(","))


def _go_address(text: str) -> _Address | None:
    """Go takes ::ffff:10.1.2.3 for 10.1.2.3."""
    address = ip_or_none(text)
    return getattr(address, "ipv4_mapped", None) or address


def _go_entry_matches(entry: str, host: str, address: _Address | None, port: str) -> bool:
    if entry == "*":
        return True
    base, slash, length = entry.partition("/")
    if slash:
        return address is not None and _go_range_matches(base, length, address)
    name = entry
    if with_port := _GO_HOST_AND_PORT.fullmatch(entry):
        name = with_port[1] or with_port[2] or ""
        if with_port[3] not in ("", port):
            return False
    listed = _go_address(name)
    if address is not None or listed is not None:
        return address == listed
    name = _punycode(name[1:] if name.startswith("*.") else name)
    return bool(name) and (host.endswith(name) if name.startswith(".") else _within(host, name))


def _go_range_matches(base: str, length: str, address: _Address) -> bool:
    network = ip_or_none(base)
    if network is None or not re.fullmatch(r"[0-9]{1,9}", length):
        return False
    mapped = getattr(network, "ipv4_mapped", None)
    if mapped and int(length) >= _MAPPED_PREFIX:
        return _same_prefix(address, mapped, int(length) - _MAPPED_PREFIX)
    return _same_prefix(address, network, int(length))


def _curl(target: _Url, no_proxy: str) -> bool:
    if no_proxy == "*":
        return True
    entries = re.findall(r"[^ \t,]+", no_proxy.lower())
    address = ip_or_none(target.host)
    if isinstance(address, ipaddress.IPv4Address):
        return any(_curl_range_matches(entry, address) for entry in entries)
    # An IPv6 address is compared as text too, so it has no ranges.
    host = _shortest(_punycode(target.host)).removesuffix(".")
    return any(_within(host, entry.removesuffix(".").removeprefix(".")) for entry in entries)


def _shortest(host: str) -> str:
    """curl respells an IPv6 address in a URL if that makes it shorter."""
    try:
        return min(host, socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, host)), key=len)
    except (OSError, ValueError):
        return host


def _curl_range_matches(entry: str, address: _Address) -> bool:
    base, length = entry.partition("/")[::2]
    network = ip_or_none(base)
    digits = re.match(r"[+-]?[0-9]{1,9}", length)
    bits = int(digits[0]) if digits else 0
    # To curl, a length of 0 is no length: 0.0.0.0/0 is the one address 0.0.0.0.
    return network is not None and bits >= 0 and _same_prefix(address, network, bits or 32)


def _wget(target: _Url, no_proxy: str) -> bool:
    host = _punycode(target.host)
    entries = re.split(r",\s*", no_proxy.lower()) if no_proxy else []
    return any(host.endswith(entry) if entry.startswith(".") else _within(host, entry) for entry in entries)


def _requests(target: _Url, no_proxy: str) -> bool:
    host = _punycode(target.host)
    entries = [entry for entry in no_proxy.replace(" ", "").split(",") if entry]
    address = _lenient_ipv4(host)
    if address is not None:
        listed = any(entry == host or _requests_range_matches(entry, address) for entry in entries)
    else:
        spellings = (host, f"{host}:{target.port}") if target.port else (host,)
        listed = any(_within(spelling, entry.lstrip(".")) for entry in entries for spelling in spellings)
    # requests then asks urllib, without the port and the brackets.
    return listed or _urllib_lists(host, no_proxy)


def _lenient_ipv4(text: str) -> _Address | None:
    """The C library's reading, in which 10.1 is 10.0.0.1."""
    try:
        return ipaddress.IPv4Address(socket.inet_aton(text))
    except (OSError, ValueError):
        return None


def _requests_range_matches(entry: str, address: _Address) -> bool:
    base, length = entry.partition("/")[::2]
    network = _lenient_ipv4(base)
    try:
        bits = int(length)
    except ValueError:
        return False
    return network is not None and bits > 0 and _same_prefix(address, network, bits)


def _urllib(target: _Url, no_proxy: str) -> bool:
    return _urllib_lists(target.authority.lower(), no_proxy)


def _urllib_lists(authority: str, no_proxy: str) -> bool:
    if no_proxy == "*":
        return True
    spellings = (authority, re.sub(r":[0-9]*$", "", authority))
    entries = filter(None, map(str.strip, no_proxy.lower().split(",")))
    return any(_within(spelling, entry.lstrip(".")) for entry in entries for spelling in spellings)


_RULES = {"go": _go, "curl": _curl, "wget": _wget, "requests": _requests, "urllib": _urllib}
CLIENTS = tuple(_RULES)
