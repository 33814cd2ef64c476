"""Whether an SSH server answers, and with which host key. It never logs in."""

from __future__ import annotations

import contextlib
import socket
import subprocess
from dataclasses import dataclass

from .host_keys import bare_key

ANSWERS, REFUSED, SILENT, NOT_SSH, OTHER_KEY = "answers", "refused", "silent", "not SSH", "other key"
_BANNER_BYTES = 8192


@dataclass(frozen=True)
class Answer:
    kind: str
    detail: str = ""


def probe_ssh(address: str, port: int, host_key: str, timeout: int) -> Answer:
    try:
        with socket.create_connection((address, port), timeout) as connection:
            if not _greets(connection):
                return Answer(NOT_SSH, "the port is open, but sends no SSH greeting")
    except ConnectionRefusedError:
        return Answer(REFUSED, "connection refused")
    except OSError as error:
        return Answer(SILENT, (error.strerror or "no answer").lower())
    offered = _host_keys(address, port, timeout) if host_key else []
    if offered and host_key not in offered:
        return Answer(OTHER_KEY, "it answers with another host key")
    return Answer(ANSWERS)


def _greets(connection: socket.socket) -> bool:
    """A server may send other lines first."""
    received = b"\n"
    with contextlib.suppress(OSError):
        while len(received) < _BANNER_BYTES and b"\nSSH-" not in received and (data := connection.recv(1024)):
            received += data
    return b"\nSSH-" in received


def _host_keys(address: str, port: int, timeout: int) -> list[str]:
    """None if they cannot be had. This only names the cause early: it is ssh that checks the key."""
    command = ["ssh-keyscan", "-T", str(timeout), "-p", str(port), "-t", "ecdsa,ed25519,rsa", "--", address]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * timeout, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return []
    lines = done.stdout.decode(errors="replace").splitlines()
    return list(filter(None, (bare_key(line.partition(" ")[2]) for line in lines)))
