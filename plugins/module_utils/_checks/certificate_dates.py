"""The name and the dates of a PEM certificate. The standard library reads them only from a live connection."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from datetime import datetime, timezone

_SEQUENCE, _VERSION, _UTC_TIME, _BMP_STRING = 0x30, 0xA0, 0x17, 0x1E
_COMMON_NAME = b"\x55\x04\x03"

_Element = tuple[int, bytes]


@dataclass(frozen=True)
class Dates:
    name: str
    start: datetime
    end: datetime


def dates_of(pem: str) -> Dates | None:
    """None unless it has the structure of an X.509 certificate. The signature is not checked."""
    try:
        ((tag, certificate),) = _elements(base64.b64decode(pem.split("-----")[2]))
        signed, _algorithm, _signature = _elements(certificate)
        fields = _elements(signed[1])
        validity, subject, _key = fields[3 + (fields[0][0] == _VERSION) :][:3]
        start, end = map(_time, _elements(validity[1]))
        return Dates(_common_name(subject[1]), start, end) if tag == _SEQUENCE else None
    except (ValueError, IndexError):
        return None


def _elements(data: bytes) -> list[_Element]:
    """The tag and content of each DER element."""
    elements, position = [], 0
    while position < len(data):
        tag, length, start = data[position], data[position + 1], position + 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(data[position + 2 : start], "big")
        position = start + length
        if position > len(data):
            raise ValueError("cut short")
        elements.append((tag, data[start:position]))
    return elements


def _time(element: _Element) -> datetime:
    tag, text = element[0], element[1].decode()
    century = "" if tag != _UTC_TIME else "19" if text >= "50" else "20"
    digits = (century + text).rstrip("Z").ljust(14, "0")[:14]
    return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=timezone.utc)


def _common_name(subject: bytes) -> str:
    for _set, attributes in _elements(subject):
        for _sequence, attribute in _elements(attributes):
            kind, (tag, value) = _elements(attribute)
            if kind[1] == _COMMON_NAME:
                name = value.decode("utf-16-be" if tag == _BMP_STRING else "utf-8", "replace")
                return "".join(filter(str.isprintable, name))
    return ""
