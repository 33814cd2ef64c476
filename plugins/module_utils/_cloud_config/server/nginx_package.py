"""The machine's own nginx: its program, and the ports that its service takes."""

from __future__ import annotations

import re
from pathlib import Path

from ..._core.errors import DroverError
from ..._node.machine import Machine
from .store import INSTALLING


def ensure_nginx(machine: Machine, folder: Path) -> str:
    """The path of nginx, installed if need be. Debian starts a default site on port 80 that nobody asked for."""
    marker = folder / INSTALLING
    if not machine.find("nginx") or marker.exists():
        marker.touch()
        machine.install("nginx")
        if machine.has_systemd:
            machine.run("systemctl", "disable", "--now", "nginx.service")
        marker.unlink()
    program = machine.find("nginx")
    if program is None:
        raise DroverError("The package nginx is installed, but its program is neither on PATH nor in /usr/sbin.")
    return program


def ports_of_own_nginx(machine: Machine) -> set[int]:
    """The ports that the machine's own nginx takes at boot, even if it is stopped now."""
    if not machine.find("nginx") or not machine.attempt("systemctl", "is-enabled", "--quiet", "nginx.service")[0]:
        return set()
    text = re.sub(r"#.*", "", machine.attempt("nginx", "-T")[1])
    return {int(port) for port in re.findall(r"\blisten\s+(?:\S*:)?(\d+)[\s;]", text)}
