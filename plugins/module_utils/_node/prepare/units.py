"""systemd's units: asked of systemd on a running host, and read from their links in a tree."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .. import system
from ..files.tree import explained
from .host import ManagedHost

_LOCAL = "/etc/systemd/system"
_SHOWN = "ActiveState,UnitFileState,InvocationID,InactiveExitTimestampMonotonic,ConditionResult,ConditionTimestamp"


@dataclass(frozen=True)
class Status:
    state: str = "inactive"
    enabled: bool = False
    masked: bool = False
    invocation: str = ""
    started: int = 0
    # A condition of the unit says that it is not for this machine.
    skipped: bool = False

    @property
    def running(self) -> bool:
        return self.state in ("active", "activating", "reloading")

    @property
    def on(self) -> bool:
        return self.running or self.enabled


def status(host: ManagedHost, unit: str) -> Status:
    if not system.unit_file(host.tree, unit):
        return Status()
    if not host.systemd:
        return Status(enabled=bool(_links(host, unit)), masked=is_masked(host, unit))
    shown = dict(re.findall(r"^(\w+)=(.*)", host.machine.run("systemctl", "show", unit, "-p", _SHOWN), re.MULTILINE))
    return Status(
        state=shown.get("ActiveState", ""),
        enabled=shown.get("UnitFileState") == "enabled",
        masked=shown.get("UnitFileState", "").startswith("masked"),
        invocation=shown.get("InvocationID", ""),
        started=int(shown.get("InactiveExitTimestampMonotonic") or 0),
        skipped=shown.get("ConditionResult") == "no" and shown.get("ConditionTimestamp", "") not in ("", "n/a"),
    )


def is_masked(host: ManagedHost, unit: str) -> bool:
    return host.tree.resolve(f"{_LOCAL}/{unit}") == host.tree.resolve("/dev/null")


def _links(host: ManagedHost, unit: str) -> list[Path]:
    return [folder / unit for folder in host.tree.resolve(_LOCAL).glob("*.wants") if os.path.islink(folder / unit)]


def switch(host: ManagedHost, part: str, unit: str, on: bool, *, may_stop: bool = False) -> None:
    """Enable and start a unit, or the reverse. `restore` undoes what a part has switched."""
    now = status(host, unit)
    if (now.enabled and (now.running or now.skipped or not host.systemd)) if on else not now.on:
        return
    switched = host.state.get("units", {})
    before = {unit: {"enabled": now.enabled, "running": now.running}, **switched.get(part, {})}
    host.state.put("units", {**switched, part: before})
    if may_stop and now.running:
        # systemd can lose track of a running unit that gains an alias, as chrony does when it is enabled.
        host.run("systemctl", "stop", unit)
    _set(host, unit, on, on)


def restore(host: ManagedHost, part: str) -> None:
    switched = dict(host.state.get("units", {}))
    for unit, before in switched.pop(part, {}).items():
        if system.unit_file(host.tree, unit) and not is_masked(host, unit):
            _set(host, unit, before["enabled"], before["running"])
    host.state.put("units", switched)


def _set(host: ManagedHost, unit: str, enabled: bool, running: bool) -> None:
    if host.systemd:
        host.run("systemctl", "enable" if enabled else "disable", unit)
        host.run("systemctl", "start" if running else "stop", unit)
    elif host.does(f"{'enable' if enabled else 'disable'} {unit}"):
        with explained(f"change the links of {unit}"):
            (_link if enabled else _unlink)(host, unit)


def _link(host: ManagedHost, unit: str) -> None:
    source = system.unit_file(host.tree, unit) or ""
    for target in " ".join(re.findall(r"^WantedBy=([\w. @-]*)", host.tree.peek(source), re.MULTILINE)).split():
        host.state.will_write([f"{_LOCAL}/{target}.wants/{unit}"])
        folder = host.tree.resolve(f"{_LOCAL}/{target}.wants")
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.islink(folder / unit):
            (folder / unit).symlink_to(source)


def _unlink(host: ManagedHost, unit: str) -> None:
    for link in _links(host, unit):
        path = f"{_LOCAL}/{link.parent.name}/{unit}"
        link.unlink()
        for folder in host.state.made_for(path):
            with contextlib.suppress(OSError):  # it holds other links by now
                folder.rmdir()
        host.state.forget([path])
