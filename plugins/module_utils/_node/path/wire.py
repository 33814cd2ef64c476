"""The packets of the path check. Each listener has a key for one run, and answers only packets that carry it."""

from __future__ import annotations

import hashlib
import socket
import struct

from ..._spec.ports import ICMP, PROTOCOL_NUMBERS, TCP, UDP

LISTENER_NAME = "drover-listener"
LARGEST = 2**16
_MAGIC = b"drover-path-1 "
_UDP_HEADER = 8


def question(key: str) -> bytes:
    return _MAGIC + hashlib.sha256(f"question {key}".encode()).digest()[:16]


def answer(key: str, size: int = 0) -> bytes:
    """Never longer than a question. It differs from one, so that a server which echoes cannot pass for a listener."""
    return _MAGIC + hashlib.sha256(f"answer {key}".encode()).digest()[:12] + struct.pack("!I", size)


def open_socket(protocol: str, address: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if protocol in (TCP, UDP):
        return socket.socket(family, socket.SOCK_STREAM if protocol == TCP else socket.SOCK_DGRAM)
    is_ping6 = (protocol, family) == (ICMP, socket.AF_INET6)
    return socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_ICMPV6 if is_ping6 else PROTOCOL_NUMBERS[protocol])


def overhead(protocol: str, address: str) -> int:
    """The bytes of a packet that are not payload."""
    return (40 if ":" in address else 20) + (_UDP_HEADER if protocol == UDP else 0)


def payload(data: bytes, protocol: str, address: str) -> bytes:
    """A raw IPv4 socket delivers the IP header too."""
    return data if protocol == UDP or ":" in address else data[(data[0] & 0x0F) * 4 :]
