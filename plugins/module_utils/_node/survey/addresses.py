"""A node's addresses, its processes and their listening sockets."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from ..._core.errors import DroverError
from ..commands import global_addresses, output_of
from .facts import Address, Socket

_LISTENING = {"tcp": "0A", "udp": "07"}
# Devices of container runtimes and CNIs have addresses that are not the node's.
_VIRTUAL = re.compile(r"docker\d|br-[0-9a-f]{12}|cni\d|flannel|cilium_|tunl0|.*\.cali|weave|kube-ipvs|nodelocal|virbr")


def addresses() -> tuple[Address, ...]:
    """IPv4 first."""
    if not output_of("ip", "-V"):
        raise DroverError("The node checks need the program ip on each host. Install iproute2.")
    found = sorted(global_addresses(), key=lambda each: each["family"])
    return tuple(
        Address(each["ifname"], each["local"], each["prefixlen"], each["mtu"], each["default"])
        for each in found
        if each["default"] or not _VIRTUAL.match(each["ifname"])
    )


def programs() -> dict[str, str]:
    """The name of each process, by its id."""
    found = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            found[entry] = Path("/proc", entry, "comm").read_text(errors="replace").strip()
    return found


def sockets(running: dict[str, str]) -> tuple[Socket, ...]:
    bound = {}
    for protocol, state in _LISTENING.items():
        for family, table in ((socket.AF_INET, protocol), (socket.AF_INET6, f"{protocol}6")):
            for row in _rows(table):
                if row[3] == state:
                    words, port = row[1].split(":")
                    packed = b"".join(struct.pack("I", int(words[at : at + 8], 16)) for at in range(0, len(words), 8))
                    address = socket.inet_ntop(family, packed).removeprefix("::ffff:")
                    bound[protocol, address, int(port, 16)] = f"socket:[{row[9]}]"
    owners = dict(_open_sockets(running))
    return tuple(Socket(*place, owners.get(inode, "")) for place, inode in bound.items())


def _open_sockets(running: dict[str, str]) -> Iterator[tuple[str, str]]:
    for process, name in running.items():
        with contextlib.suppress(OSError):
            for descriptor in os.listdir(f"/proc/{process}/fd"):
                with contextlib.suppress(OSError):
                    yield os.readlink(f"/proc/{process}/fd/{descriptor}"), name


def _rows(table: str) -> Iterator[list[str]]:
    with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}", errors="replace") as file:
        yield from (line.split() for line in file)
