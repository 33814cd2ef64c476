"""What a certificate says of itself. Python shows that only for a verified one, and nodes lack cryptography."""

from __future__ import annotations

import base64
import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone

from .._core.text import shorten

_VERSION, _EXTENSIONS, _UTC_TIME, _BMP_STRING, _DNS_NAME, _IP_ADDRESS = 0xA0, 0xA3, 0x17, 0x1E, 0x82, 0x87
_COMMON_NAME, _ORGANIZATION, _ALTERNATIVE_NAMES = b"\x55\x04\x03", b"\x55\x04\x0a", b"\x55\x1d\x11"
_MOST_NAMES = 100


@dataclass(frozen=True)
class Certificate:
    issuer: str
    names: tuple[str, ...]
    not_before: datetime
    not_after: datetime
    subject: str = field(default="", compare=False)


def read_pem(pem: str) -> Certificate | None:
    try:
        return read_certificate(base64.b64decode(pem.split("-----")[2]))
    except (IndexError, ValueError):
        return None


def read_certificate(der: bytes) -> Certificate | None:
    """None if it is malformed. The result only words findings; OpenSSL alone decides what is trusted."""
    try:
        signed, _algorithm, _signature = _parts(_inside(der))
        fields = [part for part in _parts(signed[1]) if part[0] != _VERSION]
        not_before, not_after = (_time(*part) for part in _parts(fields[3][1]))
        extensions = b"".join(_inside(body) for tag, body in fields[6:] if tag == _EXTENSIONS)
        issuer, names = _name(fields[2][1]) or "a CA without a name", tuple(_hosts(extensions))[:_MOST_NAMES]
        return Certificate(issuer, names, not_before, not_after, _name(fields[4][1]))
    except (IndexError, ValueError):
        return None


def _parts(data: bytes) -> list[tuple[int, bytes]]:
    """The tag and content of each DER element in a row."""
    parts, at = [], 0
    while at < len(data):
        tag, length, at = data[at], data[at + 1], at + 2
        if length & 0x80:
            end = at + (length & 0x7F)
            length, at = int.from_bytes(data[at:end], "big"), end
        if at + length > len(data):
            raise ValueError("cut off")
        parts.append((tag, data[at : at + length]))
        at += length
    return parts


def _inside(data: bytes) -> bytes:
    return _parts(data)[0][1]


def _time(tag: int, text: bytes) -> datetime:
    century = (b"19" if text >= b"50" else b"20") if tag == _UTC_TIME else b""
    digits = (century + text).decode().rstrip("Z").ljust(14, "0")[:14]  # old certificates leave out the seconds
    return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=timezone.utc)


def _printable(text: str) -> str:
    return shorten("".join(letter if letter.isprintable() else "?" for letter in text), 64)


def _name(data: bytes) -> str:
    found = {}
    for _tag, group in _parts(data):
        for _sequence, attribute in _parts(group):
            (_oid, kind), (tag, value) = _parts(attribute)
            found[kind] = _printable(value.decode("utf-16-be" if tag == _BMP_STRING else "utf-8", "replace"))
    return found.get(_COMMON_NAME) or found.get(_ORGANIZATION) or ""


def _hosts(extensions: bytes) -> Iterator[str]:
    for _tag, extension in _parts(extensions):
        parts = _parts(extension)
        for tag, value in _parts(_inside(parts[-1][1])) if parts[0][1] == _ALTERNATIVE_NAMES else ():
            if tag == _DNS_NAME:
                yield _printable(value.decode("ascii", "replace"))
            elif tag == _IP_ADDRESS:
                yield str(ipaddress.ip_address(value))
