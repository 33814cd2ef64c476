"""Swap off, now and after a boot."""

from __future__ import annotations

import re

from ..files.edits import changes_for
from ..files.markers import Markers
from . import units
from .host import ManagedHost

MARKERS = Markers("swap")
_SWITCHED = "swap_switched_off"
_MASKED = "swap_target_masked"


def ensure_swap(host: ManagedHost) -> None:
    edits = host.edits(["/etc/fstab"], MARKERS)
    for edit in edits if host.present else ():
        edit.remainders = {index: "" for index, line in enumerate(edit.original.lines) if _is_swap(line)}
    changes = changes_for(host.tree, edits)
    host.pending.add([], daemon_reload=bool(changes))
    host.write(changes)
    if host.live and not host.in_container:
        (_switch_off if host.present else _switch_back)(host)


def _is_swap(line: str) -> bool:
    fields = line.split()
    return fields[2:3] == ["swap"] and not fields[0].startswith("#")


def _switch_off(host: ManagedHost) -> None:
    areas = [line.split() for line in host.tree.peek("/proc/swaps").splitlines()[1:]]
    if not areas:
        return
    # zram, a swap unit and a GPT swap partition all come back without a line in fstab.
    if host.systemd and not units.is_masked(host, "swap.target"):
        host.state.put(_MASKED, True)
        host.run("systemctl", "mask", "swap.target")
    used = sum(int(area[3]) for area in areas)
    free = re.search(r"^MemAvailable:\s*(\d+)", host.tree.peek("/proc/meminfo"), re.MULTILINE)
    if free and used > int(free[1]) * 0.8:
        host.warn(
            f"Swap stays on until the next boot: it holds {used // 1024} MiB, and only {int(free[1]) // 1024} MiB of "
            "memory is free to take that."
        )
        return
    host.state.put(_SWITCHED, True)
    host.run("swapoff", "--all")


def _switch_back(host: ManagedHost) -> None:
    if host.state.get(_MASKED):
        host.run("systemctl", "unmask", "swap.target")
        host.state.put(_MASKED, False)
    if host.state.get(_SWITCHED):
        host.run("swapon", "--all")
        host.state.put(_SWITCHED, False)
