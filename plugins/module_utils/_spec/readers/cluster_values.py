"""Readers of what is handed on to RKE2, K3s and Rancher under its own name: arguments, variables and marks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from ..._core.text import unix_lines
from . import pool_values, values

_argument_name = values.matching(r"[a-z0-9]+([-_][a-z0-9]+)*", "an argument is named as in config.yaml, like tls-san")
_variable_name = values.matching(r"[A-Za-z_][A-Za-z0-9_]{0,127}", "a variable is named like STRICT_VERIFY")
_ASSIGNING = ("-arg", "-extra-env")
_MAX_ANNOTATION = 16_384

chart_name = values.matching(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", "a chart is named like rke2-coredns")
percent_or_count = values.matching(r"\d{1,4}|([1-9]?\d|100)%", "give nodes as in 2, or 40%")
vapp_key = values.matching(r"[^=\s]{1,255}", "a vApp property is named like guestinfo.dns.servers")


@dataclass(frozen=True)
class Toleration:
    """As Kubernetes has it."""

    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""


def argument_name(value: Any) -> str:
    return _argument_name(values.text(value).removeprefix("--")).replace("_", "-")


def argument(value: Any) -> Any:
    """Rancher passes on text, a switch or a list, and drops all else. A mapping is for `in_lists` to judge."""
    if isinstance(value, Mapping):
        return {values.text(name).removeprefix("--"): _word(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_word(item) for item in value if not values.is_blank(item)]
    if isinstance(value, str) and "\n" in value.strip():  # the content of a file
        return unix_lines(value)
    return value if isinstance(value, bool) else values.exact_text(value)


def takes_assignments(name: str) -> bool:
    return name.endswith(_ASSIGNING)


def in_lists(config: Mapping[str, Any]) -> dict[str, Any]:
    """`kubelet-arg: {max-pods: 250}` as [max-pods=250]."""
    return {
        name: [f"{key}={item}" for key, item in sorted(value.items())]
        if isinstance(value, Mapping) and takes_assignments(name)
        else value
        for name, value in config.items()
    }


def _word(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else values.text("" if value is None else value)


def variable_name(value: Any) -> str:
    name = _variable_name(value)
    if re.search(r"(^|_)DROVER_", name):
        raise InputError(f"{name} is for the collection's own use.")
    return name


def free_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else values.exact_text(value)


def variable_value(value: Any) -> str:
    text = free_text(value)
    if re.search(r"""["'`$\\]""", text):
        raise InputError("Rancher puts this into a shell script as it is, so it cannot hold quotes, $, ` or \\.")
    return text


def mark_key(value: Any) -> str:
    key = pool_values.label_key(value)
    if key.startswith("drover.rancher/") or key == "field.cattle.io/creatorId":
        raise InputError(f"{key} says whose the cluster is, and cannot be set.")
    return key


def annotation(value: Any) -> str:
    is_long = isinstance(value, str) and "\n" in value.strip() and len(value) <= _MAX_ANNOTATION
    return unix_lines(value) if is_long else free_text(value)


def toleration(value: Any) -> Toleration:
    """The taint that it tolerates, as `key`, `key:Effect` or `key=value:Effect`; or Kubernetes' mapping."""
    if isinstance(value, str):
        pair, effect = values.text(value).partition(":")[::2]
        key, equals, given = pair.partition("=")
        value = {"key": key, "operator": "Equal" if equals else "Exists", "value": given, "effect": effect}
    readers = {
        "key": pool_values.label_key,
        "operator": values.choice("Equal", "Exists"),
        "value": pool_values.label_value,
        "effect": pool_values.effect,
    }
    if not isinstance(value, Mapping) or set(value) - set(readers):
        raise InputError("A toleration has a key, an operator, a value and an effect. Write it as gpu:NoSchedule.")
    found = Toleration(**{key: readers[key](item) for key, item in value.items() if not values.is_blank(item)})
    if found.value if found.operator == "Exists" else not found.key:
        raise InputError("Kubernetes takes no value with the operator Exists, and needs a key with any other.")
    return found


def rewrite_pattern(value: Any) -> str:
    """Go's syntax, of which Python's differs too little to matter here."""
    pattern = values.text(value)
    try:
        re.compile(re.sub(r"\\[zpPQE]|(?<=\(\?)(?=<\w)", "P", pattern))
    except (re.error, RecursionError, OverflowError):
        raise InputError(f"{values.quoted(pattern)} is no regular expression. An example is ^rancher/(.*).") from None
    return pattern
