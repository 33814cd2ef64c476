"""Operations on plain JSON-like data."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import Any

from .errors import InputError

Document = dict[str, Any]

MAX_DEPTH = 32
MAX_VALUES = 50_000
MAX_TEXT = 2 * 1024 * 1024
_MAX_INTEGER_BITS = 1000


def dig(document: Any, *path: str, default: Any = None) -> Any:
    """The value at `path`, or `default` where any step is missing or null."""
    for key in path:
        document = document.get(key) if isinstance(document, Mapping) else None
    return default if document is None else document


def overlay(base: Any, top: Any) -> Any:
    """`top` over `base`: mappings deeply, anything else replaced whole."""
    if not (isinstance(base, Mapping) and isinstance(top, Mapping)):
        return copy.deepcopy(top)
    merged = copy.deepcopy(dict(base))
    merged.update({key: overlay(base.get(key), value) for key, value in top.items()})
    return merged


def without_nulls(document: Any) -> Any:
    if isinstance(document, Mapping):
        return {key: without_nulls(value) for key, value in document.items() if value is not None}
    if isinstance(document, list):
        return [without_nulls(item) for item in document]
    return document


def filled(document: Mapping[str, Any]) -> Document:
    """Without empty values, and without the mappings that this leaves empty. Lists are not entered."""
    nested = {key: filled(value) if isinstance(value, Mapping) else value for key, value in document.items()}
    return {key: value for key, value in nested.items() if value}


def plain(document: Any) -> Any:
    """A copy in built-in types, refused as soon as it passes a limit."""
    values = text = 0

    def convert(value: Any, depth: int) -> Any:
        nonlocal values, text
        values += 1
        if depth > MAX_DEPTH:
            raise InputError(f"It is nested more than {MAX_DEPTH} levels deep.")
        if values > MAX_VALUES:
            raise InputError(f"It holds more than {MAX_VALUES} values.")
        if isinstance(value, Mapping):
            return {str(convert(key, depth)): convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [convert(item, depth + 1) for item in value]
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            if value.bit_length() > _MAX_INTEGER_BITS:
                raise InputError("It holds a number of more than 300 digits.")
            return int(value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else str(value)  # JSON has no .inf and no .nan
        value = str(value)
        text += len(value)
        if text > MAX_TEXT:
            raise InputError(f"It holds more than {MAX_TEXT // 2**20} MiB of text.")
        return "".join((value, ""))  # str() would keep Ansible's tagged subclasses

    return convert(document, 0)
