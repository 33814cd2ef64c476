"""A node's addresses, its processes and their listening sockets."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from ..._core.errors import DroverError
from ..commands import global_addresses, output_of
from .facts import Address, Socket

# Devices of container runtimes and CNIs have addresses that are not the node's.
_VIRTUAL = re.compile(r"docker\d|br-[0-9a-f]{12}|cni\d|flannel|cilium_|tunl0|.*\.cali|weave|kube-ipvs|nodelocal|virbr")


def addresses() -> tuple[Address, ...]:
    """IPv4 first."""
    if not (output_of("ip", "-V") and output_of("ss", "-V")):
        raise DroverError("The node checks need the programs ip and ss on each host. Install iproute2.")
    found = sorted(global_addresses(), key=lambda each: each["family"])
    return tuple(
        Address(each["ifname"], each["local"], each["prefixlen"], each["mtu"], each["default"])
        for each in found
        if each["default"] or not _VIRTUAL.match(each["ifname"])
    )


def programs() -> set[str]:
    """The names of the running processes."""
    found = set()
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            found.add(Path("/proc", entry, "comm").read_text(errors="replace").strip())
    return found


def sockets() -> tuple[Socket, ...]:
    bound = {}
    for line in output_of(
        "ss", "--no-header", "--listening", "--numeric", "--tcp", "--udp", "--processes"
    ).splitlines():
        protocol, _state, _received, _sent, local, *_rest = line.split()
        host, port = local.rsplit(":", 1)
        # As in [fe80::1]%eth0. A star is an IPv6 socket that takes IPv4 too.
        address = host.partition("%")[0].strip("[]").replace("*", "::").removeprefix("::ffff:")
        owner = re.search(r'"(.*?)",pid=', line)
        bound[protocol, address, int(port)] = owner[1] if owner else ""
    return tuple(Socket(*place, program) for place, program in bound.items())
