"""Installs nginx, runs our own instance as a plain process or under systemd, and asks it what it has loaded."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import http.client
import os
import re
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path

from ..._core.errors import DroverError
from ..._node.machine import Machine
from ..._web.tls import unverified
from . import nginx_config
from .nginx_config import CONFIG, ERROR_LOG, PID_FILE, REVISION_HEADER, socket_name
from .store import INSTALLING, read, write

SYSTEM_FOLDER = Path("/var/lib/drover-cloud-config")
_WAIT_SECONDS = 15
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def revision_at(address: str, port: int, tls: bool) -> str:
    """The revision that answers on one of this machine's own sockets; empty for silence or a stranger."""
    # Not with requests: the server has only the standard library.
    host = _LOOPBACK.get(address, address)
    connection = http.client.HTTPConnection(host, port, timeout=3)
    if tls:
        # Nothing secret is sent; the controller verifies the certificate when it fetches.
        connection = http.client.HTTPSConnection(host, port, timeout=3, context=unverified())
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("HEAD", "/")
        return connection.getresponse().getheader(REVISION_HEADER, "")
    return ""


def refuse_unbindable(address: str, port: int) -> None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if ":" in address:
                trial.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            trial.bind((address, port))
    except OSError as error:
        fixes = {
            errno.EADDRINUSE: "Another program has it, and is left alone. Put a free port in base_url, or have that "
            "web server forward to us and set port and trusted_proxies.",
            errno.EACCES: "Only root may use it. Put a port above 1023 in base_url, or run with become.",
        }
        fix = fixes.get(error.errno or 0, "Set listen to an address that this machine has.")
        raise DroverError(f"Cannot listen on {socket_name(address, port)}: {error.strerror}. {fix}") from None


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


class Process:
    """nginx as a daemon of its own. Nothing starts it again after a reboot."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        self.machine = machine
        self.folder = folder

    def pid(self) -> int | None:
        """The master process. A pid file outlives a reboot, so the process must be an nginx in our folder."""
        try:
            pid = int((self.folder / PID_FILE).read_text())
            ours = self.folder.samefile(f"/proc/{pid}/cwd")
            return pid if ours and Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"nginx: master") else None
        except (OSError, ValueError):
            return None

    def workers(self) -> set[str]:
        """The workers that take new requests. After a reload, the old ones go on doing so for a moment."""
        master, found = self.pid(), set()
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):  # it has ended
                parent = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
                if parent == master and (process / "cmdline").read_bytes().rstrip(b"\0 ") == b"nginx: worker process":
                    found.add(process.name)
        return found

    def nginx(self, program: str, config: str, *options: str) -> tuple[bool, str]:
        # A daemon must not keep the caller's environment, which may hold logins.
        command = ["env", "-i", f"PATH={os.defpath}", program, "-p", "./", "-c", str(self.folder / config)]
        return self.machine.attempt(*command, *options, cwd=self.folder)

    def is_installed(self, program: str) -> bool:
        return True

    def install(self, program: str) -> None:
        """Make it start at boot, where that is possible."""

    def start(self, program: str) -> None:
        started, output = self.nginx(program, CONFIG)
        if not started:
            raise DroverError(f"nginx did not start: {output}")

    def send(self, number: int) -> None:
        pid = self.pid()
        if pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def reload(self) -> None:
        self.send(signal.SIGHUP)

    def stop(self) -> None:
        pid = self.pid()
        self.send(signal.SIGTERM)
        if pid and not wait_until(lambda: not os.path.exists(f"/proc/{pid}/cwd")):
            raise DroverError(f"nginx (process {pid}) did not stop within {_WAIT_SECONDS} seconds.")

    def remove(self) -> None:
        self.stop()

    def recent_errors(self) -> str:
        lines = (read(self.folder / ERROR_LOG) or b"").decode(errors="replace").splitlines()
        return " ".join([line for line in lines if "[emerg]" in line][-2:])


class Unit(Process):
    """The same instance as a systemd service, beside the machine's own nginx.service."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        super().__init__(machine, folder)
        suffix = "" if folder == SYSTEM_FOLDER else "-" + hashlib.sha256(bytes(folder)).hexdigest()[:8]
        self.name = f"drover-cloud-config{suffix}.service"
        self.path = machine.root / "etc/systemd/system" / self.name

    def _text(self, program: str) -> bytes:
        return nginx_config.unit(program, str(self.folder)).encode()

    def is_installed(self, program: str) -> bool:
        return read(self.path) == self._text(program) and self.machine.attempt("systemctl", "is-enabled", self.name)[0]

    def install(self, program: str) -> None:
        if not self.is_installed(program):
            write(self.path, self._text(program), 0o644)
            self.machine.run("systemctl", "daemon-reload")
            self.machine.run("systemctl", "enable", self.name)

    def start(self, program: str) -> None:
        self.machine.attempt("systemctl", "reset-failed", self.name)
        self.machine.run("systemctl", "restart", self.name)

    def stop(self) -> None:
        if self.path.exists():
            self.machine.run("systemctl", "stop", self.name)

    def remove(self) -> None:
        if self.path.exists():
            self.machine.run("systemctl", "disable", "--now", self.name)
            self.machine.attempt("systemctl", "reset-failed", self.name)
            self.path.unlink()
            self.machine.run("systemctl", "daemon-reload")

    def recent_errors(self) -> str:
        return f"{super().recent_errors()} See `journalctl -u {self.name}`.".strip()
