"""NO_PROXY entries in the spelling that every client understands: no star, scheme, port, space or leading dot."""

from __future__ import annotations

import re
from typing import Any

from ..._core.errors import InputError
from . import values
from .reading import ListOf, Mistakes, NestedReader

_PARTIAL_ADDRESS = re.compile(r"((?:[0-9]{1,3}\.){1,3})(?:\*(?:\.\*){0,2})?")


class NoProxy(tuple[str, ...]):
    """The portable entries. `typed` is for findings alone: it takes no part in comparisons, digests or payloads."""

    typed: tuple[str, ...] = ()


class NoProxyReader(NestedReader):
    def read(self, value: Any, where: str, mistakes: Mistakes) -> NoProxy:
        entries = NoProxy(ListOf(portable_entries, split=True).read(value, where, mistakes))
        entries.typed = tuple(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
        return entries


def portable_entries(value: Any) -> tuple[str, ...]:
    """The entries of a list or of a text, whichever separator it uses, in their order and without repeats."""
    texts = value if isinstance(value, (list, tuple)) else [value]
    words: list[str] = []
    for item in texts:
        if item is not None:
            words += re.split(r"[\s,;|]+", item if isinstance(item, str) else values.text(item))
    if len(words) > values.MAX_ENTRIES:
        raise InputError(f"This has {len(words)} entries; the limit is {values.MAX_ENTRIES}.")
    entries = (word.strip("\"'\u201c\u201d\u2018\u2019\ufeff\u200b") for word in words)
    return tuple(dict.fromkeys(_portable(entry) for entry in entries if entry))


def _portable(entry: str) -> str:
    if entry in ("*", "0.0.0.0/0", "::/0"):
        raise InputError(
            f"The entry {entry} means everything to some clients and nothing to others. List the domains and ranges."
        )
    partial = _PARTIAL_ADDRESS.fullmatch(entry)
    if partial:
        octets = partial[1].split(".")[:-1]
        entry = ".".join([*octets, "0", "0", "0"][:4]) + f"/{8 * len(octets)}"
    try:
        if values.is_address(entry.partition("/")[0]) and "/" in entry.rstrip("/"):
            return values.address_or_range(entry)
        return values.host_and_port(re.sub(r"^(\w+://)?\*?\.?", r"\1", entry))[0]
    except InputError:
        raise InputError(
            f"No client understands the entry {values.quoted(entry)}. Use a domain, a host, an address or a CIDR range."
        ) from None
