"""The labels by which Rancher remembers which host a custom node is. They are stored: their names never change."""

from __future__ import annotations

import hashlib
import re

from .._spec.readers.pool_values import Taint

HOST_LABEL = "drover.rancher/host"
POOL_LABEL = "drover.rancher/pool"
VM_LABEL = "drover.rancher/vm"  # the instance UUID, so that a VM cloned anew is not taken for its predecessor
_FORMAT = {"drover.rancher/format": "1"}
_LABEL_VALUE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")


def host_label(name: str) -> str:
    """An inventory name as a label's value. One that cannot be a value keeps what it can, and gains a hash."""
    if _LABEL_VALUE.fullmatch(name):
        return name
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name)[:50].strip("-") or "host"
    return f"{stem}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def identity_labels(host: str, pool: str, vm: str) -> dict[str, str]:
    named = {HOST_LABEL: host_label(host), POOL_LABEL: pool, VM_LABEL: vm}
    return {**_FORMAT, **{key: value for key, value in named.items() if value}}


def taint_text(taint: Taint) -> str:
    # Rancher silently drops a taint without "=".
    return f"{taint.key}={taint.value}:{taint.effect}"
