"""Lets our nginx read its folder and bind its ports under SELinux."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from pathlib import Path

from ..._core.errors import DroverError
from ..._node.machine import Machine
from .nginx_config import LOGS, RUN
from .store import SELINUX_RECORD, read, write

_FILE_TYPES = {"": "httpd_sys_content_t", f"/{LOGS}": "httpd_log_t", f"/{RUN}": "httpd_var_run_t"}
_BINDABLE_PORT_TYPES = {"http_port_t", "http_cache_port_t"}


class SELinux:
    """Labels for our folder and ports. The rules that we add are recorded, so that only those are ever removed."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        self._machine = machine
        self._folder = folder
        self._record = folder / SELINUX_RECORD
        self._rules: dict[str, list[str]] = json.loads(read(self._record) or '{"fcontext": [], "port": []}')

    def allow(self, ports: Collection[int]) -> None:
        if not self._machine.find("semanage"):
            self._machine.install("policycoreutils-python-utils")
        # semanage takes a regular expression, and refuses a space in it.
        base = re.sub(r"[^A-Za-z0-9/_-]", lambda m: "".join(f"\\x{b:02x}" for b in m[0].encode()), str(self._folder))
        for suffix, label in _FILE_TYPES.items():
            pattern = f"{base}{suffix}(/.*)?"
            if pattern not in self._rules["fcontext"]:
                if not self._machine.attempt("semanage", "fcontext", "-a", "-t", label, pattern)[0]:
                    self._machine.run("semanage", "fcontext", "-m", "-t", label, pattern)
                self._note("fcontext", [*self._rules["fcontext"], pattern])
        self._machine.run("restorecon", "-R", str(self._folder))
        listing = self._machine.run("semanage", "port", "-l")
        for port in sorted(ports):
            labels = _port_labels(listing, port)
            if labels & _BINDABLE_PORT_TYPES:
                continue
            if labels:
                raise DroverError(
                    f"SELinux reserves port {port} for {min(labels)}. Use another port, or hand it to nginx with "
                    f"`semanage port -m -t http_port_t -p tcp {port}`."
                )
            self._machine.run("semanage", "port", "-a", "-t", "http_port_t", "-p", "tcp", str(port))
            self._note("port", [*self._rules["port"], str(port)])

    def release(self, kept_ports: Collection[int]) -> None:
        """Drop our rules for other ports, and with the last port those for the folder."""
        for port in [port for port in self._rules["port"] if int(port) not in kept_ports]:
            self._machine.attempt("semanage", "port", "-d", "-p", "tcp", port)
            self._note("port", [other for other in self._rules["port"] if other != port])
        if not kept_ports and self._rules["fcontext"]:
            for pattern in self._rules["fcontext"]:
                self._machine.attempt("semanage", "fcontext", "-d", pattern)
            self._note("fcontext", [])

    def _note(self, kind: str, rules: list[str]) -> None:
        self._rules[kind] = rules
        write(self._record, json.dumps(self._rules).encode())


def _port_labels(listing: str, port: int) -> set[str]:
    """The types that name this TCP port. A range of another type is a catch-all, which a rule of ours may narrow."""
    labels = set()
    for label, ports in re.findall(r"^(\w+)\s+tcp\s+(.*)$", listing, re.MULTILINE):
        for low, high in re.findall(r"(\d+)(?:-(\d+))?", ports):
            if int(low) <= port <= int(high or low) and (not high or label in _BINDABLE_PORT_TYPES):
                labels.add(label)
    return labels
