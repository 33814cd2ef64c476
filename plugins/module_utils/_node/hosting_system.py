"""The machine around the cloud-config server: its programs, packages and SELinux policy."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import DroverError
from .._guest.nginx_config import LOGS, RUN
from .hosting_store import INSTALLING, SELINUX_RECORD, read, write

_APT = ["apt-get", "-q", "-o", "DPkg::Lock::Timeout=300"]
_INSTALLERS = {
    "apt-get": [*_APT, "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "zypper": ["zypper", "--non-interactive", "install", "--no-recommends"],
    "yum": ["yum", "install", "-y"],
}
_FILE_TYPES = {"": "httpd_sys_content_t", f"/{LOGS}": "httpd_log_t", f"/{RUN}": "httpd_var_run_t"}
_BINDABLE_PORT_TYPES = {"http_port_t", "http_cache_port_t"}


@dataclass
class Machine:
    """`run_command` is AnsibleModule's. System files are looked for under `root`."""

    run_command: Callable[..., tuple[int, str, str]]
    root: Path = Path("/")

    def find(self, program: str) -> str | None:
        usual = [str(self.root / folder) for folder in ("usr/sbin", "sbin", "usr/local/sbin")]
        return shutil.which(program, path=os.pathsep.join([os.environ.get("PATH", os.defpath), *usual]))

    def attempt(self, *command: str, cwd: Path | None = None) -> tuple[bool, str]:
        code, out, err = self.run_command(
            [self.find(command[0]) or command[0], *command[1:]],
            cwd=cwd and str(cwd),
            umask=0o077 if cwd else None,
            expand_user_and_vars=False,
            handle_exceptions=False,
            environ_update={"LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"},
        )
        return code == 0, (out + err).strip()

    def run(self, *command: str) -> str:
        succeeded, output = self.attempt(*command)
        if not succeeded:
            raise DroverError(f"`{' '.join(command)}` failed: {output[-1000:]}")
        return output

    @property
    def has_systemd(self) -> bool:
        return (self.root / "run/systemd/system").is_dir()

    @property
    def has_selinux(self) -> bool:
        return (self.root / "sys/fs/selinux/enforce").exists()

    def install(self, package: str) -> None:
        manager = next(filter(self.find, _INSTALLERS), None)
        if manager is None:
            raise DroverError(f"{package} is missing, and so are apt-get, dnf and zypper. Install it by hand.")
        if manager == "apt-get":
            self.attempt(*_APT, "update")  # one dead repository need not stop the installation
        self.run(*_INSTALLERS[manager], package)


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
