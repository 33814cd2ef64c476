"""A node's addresses and listening sockets, from the kernel, so that no program need be installed."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from .facts import Address, Socket

_RTM_NEWADDR, _RTM_GETADDR, _DUMP_REQUEST = 20, 22, 0x301
_IFA_ADDRESS, _IFA_LOCAL, _GLOBAL_SCOPE = 1, 2, 0
_SIOCGIFMTU = 0x8921
_HEADER, _ADDRESS_HEADER = struct.Struct("IHHII"), struct.Struct("BBBBI")
_LISTENING = {"tcp": "0A", "udp": "07"}
_REJECT_ROUTE = 0x200
# Devices of container runtimes and CNIs have addresses that are not the node's.
_VIRTUAL = re.compile(r"docker\d|br-[0-9a-f]{12}|cni\d|flannel|cilium_|tunl0|.*\.cali|weave|kube-ipvs|nodelocal|virbr")


def addresses() -> tuple[Address, ...]:
    defaults = {socket.AF_INET: _default_interface(4), socket.AF_INET6: _default_interface(6)}
    found = []
    for family, prefix, index, packed in _global_addresses():
        with contextlib.suppress(OSError):  # a pod's interface may be gone by now
            name = socket.if_indextoname(index)
            is_default = name == defaults[family]
            if is_default or not _VIRTUAL.match(name):
                found.append(Address(name, socket.inet_ntop(family, packed), prefix, _mtu(name), is_default))
    return tuple(found)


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


def _default_interface(version: int) -> str:
    if version == 4:
        routes = [(row[6], 10, row[3], row[0]) for row in _rows("route") if row[1] == row[7] == "00000000"]
    else:
        routes = [(row[5], 16, row[8], row[9]) for row in _rows("ipv6_route") if row[1] == "00"]
    usable = [(int(metric, base), name) for metric, base, flags, name in routes if not int(flags, 16) & _REJECT_ROUTE]
    return min(usable, key=lambda route: route[0], default=(0, ""))[1]


def _mtu(interface: str) -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        answer = fcntl.ioctl(handle, _SIOCGIFMTU, struct.pack("16s24x", os.fsencode(interface)))
    return int(struct.unpack_from("i", answer, 16)[0])


def _global_addresses() -> Iterator[tuple[socket.AddressFamily, int, int, bytes]]:
    for body in _address_messages():
        family, prefix, _flags, scope, index = _ADDRESS_HEADER.unpack_from(body)
        attributes, at = {}, _ADDRESS_HEADER.size
        while at < len(body):
            length, kind = struct.unpack_from("HH", body, at)
            attributes[kind] = body[at + 4 : at + length]
            at += (length + 3) & ~3
        if scope == _GLOBAL_SCOPE and family in (socket.AF_INET, socket.AF_INET6):
            yield socket.AddressFamily(family), prefix, index, attributes.get(_IFA_LOCAL) or attributes[_IFA_ADDRESS]


def _address_messages() -> Iterator[bytes]:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as link:
        link.settimeout(10)
        size = _HEADER.size + _ADDRESS_HEADER.size
        link.send(_HEADER.pack(size, _RTM_GETADDR, _DUMP_REQUEST, 1, 0).ljust(size, b"\0"))
        while True:
            data, at = link.recv(2**16), 0
            while at < len(data):
                length, kind = _HEADER.unpack_from(data, at)[:2]
                if kind != _RTM_NEWADDR:  # the end of the list
                    return
                yield data[at + _HEADER.size : at + length]
                at += (length + 3) & ~3
