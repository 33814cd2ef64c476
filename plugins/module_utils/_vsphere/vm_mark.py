"""How a VM is known to be ours: by its mark, or until it has one, by the name under which it was cloned."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from .._core.errors import DroverError

# Outside "guestinfo.", so that the guest can neither read nor change it.
MARK_KEY = "drover.mark"
FORMAT = 1
_DRAFT = re.compile(r"(?P<name>.+)\.new-(?P<claim>[0-9a-f]{8})[0-9a-f]{4}")


@dataclass(frozen=True)
class VmMark:
    owner: str  # the cluster's name
    name: str  # in the cluster file; the VM may have been renamed in vCenter
    uuid: str  # the instance UUID, so that a copy is not ours
    pool: str = ""
    rancher: str = ""  # tells apart two clusters of one name
    revision: str = ""
    template: list[str] = field(default_factory=list)  # as typed, and its path
    networks: list[list[str]] = field(default_factory=list)  # likewise, for each adapter
    addresses: list[str] = field(default_factory=list)  # for each adapter; "" is DHCP
    gateways: list[str] = field(default_factory=list)
    dns: list[str] = field(default_factory=list)
    cpus: int = 0  # as last applied
    memory_mb: int = 0
    disks: list[str] = field(default_factory=list)  # those that it was made with
    extra_disks: list[str] = field(default_factory=list)  # the sizes of those beyond the template's, in GB
    host_key: str = ""  # the public half
    place: str = ""  # digests of what only a new VM takes from the file
    guest: str = ""

    def dumps(self) -> str:
        filled = {key: value for key, value in asdict(self).items() if value}
        return json.dumps({"format": FORMAT, **filled}, sort_keys=True, separators=(",", ":"))


def read_mark(text: str, owner: str) -> VmMark | None:
    """The mark, if it is well formed and names this owner. Whether it names this VM is for the caller to see."""
    try:
        stored = json.loads(text)
        if stored["owner"] != owner:
            return None
        if stored["format"] > FORMAT:
            message = f"A VM of {owner} was last written by a newer release of drover.rancher. Upgrade the collection."
            raise DroverError(message)
        mark = VmMark(**{key.name: stored[key.name] for key in fields(VmMark) if key.name in stored})
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return mark if _is_shaped(asdict(mark)) else None


def _is_shaped(stored: Mapping[str, Any]) -> bool:
    if any(type(stored[key]) is not type(blank) for key, blank in asdict(VmMark("", "", "")).items()):
        return False
    flat = ("template", "addresses", "gateways", "dns", "disks", "extra_disks")
    lists = [*(stored[key] for key in flat), *stored["networks"]]
    return all(isinstance(each, list) and all(isinstance(text, str) for text in each) for each in lists)


def draft_name(owner: str, name: str, source: Any) -> str:
    """The name of a clone until it is marked: the name is the one thing that every clone task is sure to apply.

    It ends in a digest of what was cloned. With a name of 63 characters it has the 80 that vSphere allows.
    """
    return f"{name}.new-{short_digest([owner, name])}{short_digest(source)[:4]}"


def drafted_for(owner: str, vm_name: str) -> str:
    """The name in the cluster file of which this is a draft, or ""."""
    parts = _DRAFT.fullmatch(vm_name)
    return parts["name"] if parts and parts["claim"] == short_digest([owner, parts["name"]]) else ""


def short_digest(value: Any) -> str:
    """Not for secrets."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
