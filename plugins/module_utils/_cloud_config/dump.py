"""Writes YAML that PyYAML and the YAML 1.1 and 1.2 parsers in Rancher and RancherOS all read alike.

PyYAML's own emitter leaves `y`, `0o17` and `1e3` bare, and its choices differ between releases.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

HEADER = "#cloud-config"
# Rancher trims the final newline, which would otherwise change the last block of text.
FOOTER = "# Rendered by drover.rancher"

_PLAIN = re.compile(r"[A-Za-z/][A-Za-z0-9_./@+=-]*( [A-Za-z0-9_./@+=-]+)*")
_KEYWORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe-\U0010ffff"
_NOT_A_BLOCK = re.compile(rf"[{_UNPRINTABLE}]|\A\s|[ \t]$|\n\n\Z", re.MULTILINE)
_ESCAPED = re.compile(rf'[{_UNPRINTABLE}\t\n"\\]')
_SHORT_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": r"\\"}
_LONGEST_SIMPLE_KEY = 1000


def dump(settings: dict[str, Any]) -> str:
    """A whole cloud-config, its keys sorted at every level."""
    return "".join(f"{line}\n" for line in (HEADER, *(_mapping(settings) if settings else ["{}"]), FOOTER))


def spellings(text: str) -> list[str]:
    """A piece of text as it is, and as `dump` may write it: between quotes, or indented in a block."""
    lines = text.rstrip("\n").split("\n")
    blocks = ("\n".join([lines[0], *(line and "  " * depth + line for line in lines[1:])]) for depth in range(1, 7))
    return list(dict.fromkeys([text, _escaped(text), *blocks]))


def _mapping(mapping: dict[str, Any]) -> Iterator[str]:
    for key in sorted(mapping):
        name = _string(key)
        if len(name.encode()) > _LONGEST_SIMPLE_KEY:
            yield f"? {name}"
            name = ""
        if isinstance(mapping[key], (dict, list)) and mapping[key]:
            yield f"{name}:"
            yield from map(_indented, _lines(mapping[key]))
        else:
            yield from _after(f"{name}: ", mapping[key])


def _after(prefix: str, value: Any) -> Iterator[str]:
    first, *rest = _lines(value)
    yield prefix + first
    yield from map(_indented, rest)


def _indented(line: str) -> str:
    return f"  {line}" if line else ""


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        yield from _mapping(value)
    elif isinstance(value, list) and value:
        for item in value:
            yield from _after("- ", item)
    elif isinstance(value, str) and "\n" in value and not _NOT_A_BLOCK.search(value):
        yield "|" if value.endswith("\n") else "|-"
        yield from value.removesuffix("\n").split("\n")
    else:
        yield _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            return repr(value).replace("inf", ".inf").replace("nan", ".nan")
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    return "null" if value is None else str(value).lower()


def _string(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS:
        return text
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: _escape(match[0]), text)


def _escape(character: str) -> str:
    code = ord(character)
    return _SHORT_ESCAPES.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
