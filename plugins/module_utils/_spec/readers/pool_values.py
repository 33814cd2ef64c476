"""Readers of the values that only pools have."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from . import values

ROLES = ("etcd", "controlplane", "worker")
_LABEL_NAME = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
effect = values.choice("NoSchedule", "PreferNoSchedule", "NoExecute")
_label_value = values.matching(f"({_LABEL_NAME})?", "a label's value has at most 63 letters, digits, '-', '_' and '.'")

label_key = values.matching(
    rf"([a-z0-9]([a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_LABEL_NAME}", "a label's key looks like zone or example.com/zone"
)


@dataclass(frozen=True, order=True)
class Taint:
    key: str
    value: str
    effect: str


def label_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else _label_value(values.verbatim(value))


def roles(value: Any) -> tuple[str, ...]:
    """One role, or several parted by spaces or commas."""
    line = values.text(" ".join(re.split(r"[\s,;]+", value)) if isinstance(value, str) else value)
    words = line.lower().replace("control plane", "controlplane").split()
    return tuple(map(values.choice(*ROLES), words))


def taint(value: Any) -> Taint:
    """kubectl's `key=value:Effect`, or a mapping of those three."""
    if isinstance(value, str):
        pair, named = values.text(value).partition(":")[::2]
        value = dict(zip(("key", "value"), pair.partition("=")[::2]), effect=named)
    if (
        not isinstance(value, dict)
        or set(value) - {"key", "value", "effect"}
        or not (value.get("key") and value.get("effect"))
    ):
        raise InputError("A taint has a key, an effect and perhaps a value. Write it as dedicated=db:NoSchedule.")
    given = value.get("value")
    return Taint(label_key(value.get("key")), "" if given is None else label_value(given), effect(value["effect"]))
