"""Frozen dataclasses to JSON data and back, for facts that travel from a node to the controller."""

from __future__ import annotations

import dataclasses
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_hints = cache(get_type_hints)


def flatten(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: flatten(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, (list, tuple)):
        return [flatten(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value


def revive(kind: type[T], data: Any) -> T:
    """For the controller: Python 3.9 cannot evaluate the annotation `X | None`."""
    return cast("T", _revived(kind, data))


def _revived(kind: Any, data: Any) -> Any:
    if data is None:
        return None
    if get_origin(kind) is tuple:
        return tuple(_revived(get_args(kind)[0], item) for item in data)
    if get_args(kind):  # X | None
        return _revived(get_args(kind)[0], data)
    if dataclasses.is_dataclass(kind):
        hints = _hints(cast("Any", kind))
        return cast("Any", kind)(**{name: _revived(hints[name], data[name]) for name in hints if name in data})
    return datetime.fromisoformat(data) if kind is datetime else data
