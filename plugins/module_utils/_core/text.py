"""Text as people save and type it."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterable

from .errors import InputError


def decode(data: bytes, source: str, errors: str = "strict") -> str:
    """UTF-8, -16 or -32, with or without a byte order mark. Any other encoding would be a guess, so it is refused."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source} is not valid UTF-8 (line {line}). Save it as UTF-8.") from None


def unix_lines(text: str) -> str:
    """The text without a byte order mark and with LF line ends."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a misspelling of."""
    by_folded = {candidate.lower().replace("-", "_"): candidate for candidate in candidates}
    matches = difflib.get_close_matches(word[:100].lower().replace("-", "_"), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
