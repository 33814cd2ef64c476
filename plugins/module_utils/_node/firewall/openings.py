"""From a node's rules and peers to what its firewall must let in, whichever firewall that is."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from ..._spec.ports import ICMP, TCP, UDP
from ..._spec.readers import values

MAX_PEERS = 2000
# For each address or range: the `name` of its node, and that node's `roles`.
Peers = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Opening:
    """An empty field matches anything."""

    protocol: str = ""
    ports: str = ""
    source: str = ""
    destination: str = ""

    @property
    def versions(self) -> tuple[int, ...]:
        address = self.source or self.destination
        return (6 if ":" in address else 4,) if address else (4,) if self.protocol == ICMP else (4, 6)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.protocol or "all", self.ports, "from", self.source or "anywhere")))


@dataclass(frozen=True)
class Openings:
    inbound: Sequence[Opening] = ()
    forwarded: Sequence[Opening] = ()


def rule(given: Mapping[str, Any]) -> dict[str, Any]:
    ports = "" if given["ports"] is None else str(given["ports"]).strip()
    if given["protocol"] not in (TCP, UDP):
        if ports:
            raise InputError(f"{given['protocol']} has no ports.")
        return {**given, "ports": ""}
    match = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", ports)
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 0 < first <= last < 2**16:
        raise InputError(f"{values.quoted(ports)} is not a port such as 9100, or a range such as 7000-7010.")
    return {**given, "ports": str(first) if first == last else f"{first}-{last}"}


def merged_peers(stored: Peers, seen: Iterable[tuple[str, str, Iterable[str]]], absent: Sequence[str]) -> Peers:
    """Nothing but `absent` takes an address, or a role of one, away. A new node may have a removed one's address."""
    peers = {address: peer for address, peer in stored.items() if address not in absent and peer["name"] not in absent}
    for address, name, roles in seen:
        if name in absent:
            continue
        known = peers.get(address, {"name": "", "roles": []})
        peers[address] = {"name": name or known["name"], "roles": sorted({*known["roles"], *roles})}
    if len(peers) > MAX_PEERS:
        raise InputError(f"peers: There are more than {MAX_PEERS} addresses. Give their range instead.")
    return dict(sorted(peers.items(), key=lambda item: ipaddress.get_mixed_type_key(ipaddress.ip_network(item[0]))))


def openings(
    rules: Iterable[Mapping[str, Any]], peers: Peers, public: Sequence[str], cluster: Sequence[str]
) -> Openings:
    inbound = [Opening(source=cidr) for cidr in cluster]
    for each in rules:
        sources = [address for address, peer in peers.items() if set(peer["roles"]) & set(each["from_roles"])]
        if each["public"]:
            sources = [*public, *peers] if public else [""]
        inbound += [Opening(each["protocol"], each["ports"], address) for address in _widest(sources)]
    forwarded = [*(Opening(source=cidr) for cidr in cluster), *(Opening(destination=cidr) for cidr in cluster)]
    return Openings(list(dict.fromkeys(inbound)), forwarded)


def _widest(sources: Sequence[str]) -> list[str]:
    """Without the addresses that a range among them covers."""
    ranges = [ipaddress.ip_network(each) for each in sources if "/" in each]
    return [each for each in sources if "/" in each or not any(ipaddress.ip_address(each) in net for net in ranges)]
