"""What the file says about the members of its pools, whichever way they are made."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass

from .model import Pool, Spec, Vm


@dataclass(frozen=True)
class StaticAddress:
    vm: str  # the path of its VM
    where: str
    address: ipaddress.IPv4Interface | ipaddress.IPv6Interface
    gateway: str  # only the NIC's own


def size_of(pool: Pool) -> int | None:
    """None for a group: only the inventory knows its hosts."""
    return len(pool.vms) if pool.vms is not None else pool.count


def named_vms(spec: Spec) -> Iterator[tuple[str, Pool, Vm]]:
    """Each with its path and its pool."""
    for index, pool in enumerate(spec.pools):
        yield from ((f"pools[{index}].vms[{number}]", pool, vm) for number, vm in enumerate(pool.vms or ()))


def addresses_of(where: str, vm: Vm) -> list[StaticAddress]:
    nics = [("address", vm.address, "")]
    nics += [(f"nics[{index}].address", nic.address, nic.gateway) for index, nic in enumerate(vm.nics)]
    return [
        StaticAddress(where, f"{where}.{key}", ipaddress.ip_interface(address), gateway)
        for key, address, gateway in nics
        if address
    ]


def static_addresses(spec: Spec) -> list[StaticAddress]:
    return [static for where, _pool, vm in named_vms(spec) for static in addresses_of(where, vm)]
