"""Static addresses, in the words of cloud-init and of RancherOS."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from .._core.errors import InputError
from .._core.text import shorten

OPTIONS = ("address", "nics", "gateway", "dns", "search_domains")
_Address = Union[ipaddress.IPv4Address, ipaddress.IPv6Address]
_Interface = Union[ipaddress.IPv4Interface, ipaddress.IPv6Interface]
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_DNS_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_MAC = re.compile(r"[0-9a-f]{2}(?::[0-9a-f]{2}){5}")
_DEVICE = re.compile(r"[A-Za-z0-9_.-]{1,15}")


@dataclass
class GuestNic:
    addresses: list[_Interface]  # none means DHCP
    mac: str
    name: str
    gateways: list[_Address] = field(default_factory=list)


@dataclass(frozen=True)
class GuestNetwork:
    nics: list[GuestNic]
    dns: list[str]
    search_domains: list[str]


def is_wanted(entry: Mapping[str, Any]) -> bool:
    return any(entry.get(option) for option in OPTIONS)


def dns_name(text: str, option: str) -> str:
    name = text.strip().removesuffix(".")
    if len(name) > 253 or not _DNS_NAME.fullmatch(name):
        raise InputError(f"{option} {shorten(text)!r} is not a DNS name. Use letters, digits, hyphens and dots.")
    return name


def parse(entry: Mapping[str, Any], macs: Sequence[str]) -> GuestNetwork:
    """`macs` are those of the VM's adapters, which `nics` describes in the same order."""
    if entry.get("address") and entry.get("nics"):
        raise InputError("address and nics exclude each other. Move the address into the first item of nics.")
    items = entry.get("nics") or [{"address": entry.get("address")}]
    if len(items) > len(macs):
        raise InputError(
            f"It has {len(macs)} network adapters, but {len(items)} are described. Add the adapters first."
        )
    nics = [_nic(item, mac, macs) for item, mac in zip(items, macs)]
    _refuse_repeats("address", [str(address.ip) for nic in nics for address in nic.addresses])
    _refuse_repeats("adapter", [nic.name or nic.mac for nic in nics if nic.name or nic.mac])
    gateways = [_address(text, "gateway") for text in _words(entry.get("gateway"))]
    if len({gateway.version for gateway in gateways}) < len(gateways):
        raise InputError("gateway takes at most one IPv4 and one IPv6 address.")
    for gateway in gateways:
        _nic_towards(gateway, nics).gateways.append(gateway)
    dns = [str(_address(text, "dns")) for text in _words(entry.get("dns"))]
    return GuestNetwork(nics, dns, [dns_name(text, "search_domains") for text in _words(entry.get("search_domains"))])


def _words(values: Iterable[Any] | None) -> list[str]:
    return [str(value).strip() for value in values or () if str(value).strip()]


def _refuse_repeats(what: str, values: list[str]) -> None:
    for value in values:
        if values.count(value) > 1:
            raise InputError(f"The {what} {value} is given twice.")


def _nic(item: Mapping[str, Any], own_mac: str, macs: Sequence[str]) -> GuestNic:
    name = (item.get("name") or "").strip()
    mac = (item.get("mac") or "").strip().lower().replace("-", ":")
    if name and mac:
        raise InputError("An item of nics has both name and mac. Keep one.")
    if name and not _DEVICE.fullmatch(name):
        raise InputError(f"{shorten(name)!r} is not an interface name such as ens192.")
    if mac and (not _MAC.fullmatch(mac) or mac not in macs):
        raise InputError(f"No adapter has the MAC address {shorten(mac)!r}. It has {', '.join(macs)}. Quote the value.")
    return GuestNic([_interface(text) for text in _words(item.get("address"))], "" if name else mac or own_mac, name)


def _address(text: str, option: str) -> _Address:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        raise InputError(f"{option} {shorten(text)!r} is not an IP address.") from None


def _interface(text: str) -> _Interface:
    try:
        interface = ipaddress.ip_interface(text)
    except ValueError:
        interface = None
    if interface is None or "/" not in text:
        raise InputError(f"address {shorten(text)!r} is not an address with a prefix length, such as 172.16.2.11/21.")
    subnet = interface.network
    ends = (subnet.network_address, subnet.broadcast_address)
    if interface.version == 4 and subnet.num_addresses > 2 and interface.ip in ends:
        raise InputError(f"address {text} is the network or broadcast address of {subnet}. Give a host's address.")
    return interface


def reaches(address: _Interface, gateway: _Address) -> bool:
    return gateway in address.network or (gateway.version == address.version == 6 and gateway.is_link_local)


def _nic_towards(gateway: _Address, nics: list[GuestNic]) -> GuestNic:
    for nic in nics:
        for address in nic.addresses:
            if gateway == address.ip:
                raise InputError(f"gateway {gateway} is the VM's own address.")
            if reaches(address, gateway):
                return nic
    raise InputError(f"gateway {gateway} is in the subnet of none of its static addresses. Check the prefix length.")


def for_cloud_init(network: GuestNetwork) -> dict[str, Any]:
    """Network configuration, version 2."""
    resolver = next((nic for nic in network.nics if nic.gateways), network.nics[0])
    nameservers = {
        key: value for key, value in (("addresses", network.dns), ("search", network.search_domains)) if value
    }
    ethernets = {}
    for index, nic in enumerate(network.nics):
        if not nic.name and not nic.mac:
            raise InputError(f"Adapter {index + 1} has no MAC address yet. Give the guest's name for it in nics.")
        device: dict[str, Any] = {"dhcp4": not nic.addresses}
        if nic.mac:
            device["match"] = {"macaddress": nic.mac}
        if nic.addresses:
            device["addresses"] = [str(address) for address in nic.addresses]
        if nic.gateways:
            # Older cloud-init does not know "to: default".
            device["routes"] = [
                {"to": "0.0.0.0/0" if via.version == 4 else "::/0", "via": str(via)} for via in nic.gateways
            ]
        if nic is resolver and nameservers:
            device["nameservers"] = nameservers
        ethernets[nic.name or f"nic{index}"] = device
    return {"version": 2, "ethernets": ethernets}


def for_rancheros(network: GuestNetwork) -> dict[str, str]:
    """RancherOS stops at the first gap in any index, so every adapter gets at least one key."""
    values = {f"dns.server.{index}": server for index, server in enumerate(network.dns)}
    values |= {f"dns.domain.{index}": domain for index, domain in enumerate(network.search_domains)}
    for index, nic in enumerate(network.nics):
        own = {"dhcp": "no" if nic.addresses else "yes", "name": nic.name, "mac": nic.mac}
        own |= {f"ip.{number}.address": str(address) for number, address in enumerate(nic.addresses)}
        # It keeps only an adapter's last gateway, and that must be the one for IPv4.
        gateways = sorted(nic.gateways, key=lambda gateway: gateway.version == 4)
        own |= {f"route.{number}.gateway": str(gateway) for number, gateway in enumerate(gateways)}
        values |= {f"interface.{index}.{key}": value for key, value in own.items() if value}
    return {f"guestinfo.{key}": value for key, value in values.items()}
