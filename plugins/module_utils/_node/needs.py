"""What a cluster asks of a host's operating system, and who its peers are."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .._core.errors import InputError
from .._spec import ports
from .._spec.model import Pool, Spec, Vm
from .._spec.readers import values
from .._spec.readers.pool_values import ROLES
from .system_files import more_sysctls


def pool_of(spec: Spec, host: str, groups: Collection[str], named: str = "") -> Pool | None:
    """The pool that is named, or else the one whose `vms` or `group` holds the host."""
    if named:
        found = [pool for pool in spec.pools if pool.name == named]
        if not found:
            names = ", ".join(pool.name for pool in spec.pools) or "none"
            raise InputError(
                f"The pool {values.quoted(named)} of {host} is not in the cluster file, which has: {names}."
            )
    else:
        found = [pool for pool in spec.pools if any(vm.name == host for vm in pool.vms or ())]
        found = found or [pool for pool in spec.pools if pool.group and pool.group in groups]
    if len(found) > 1:
        raise InputError(f"{host} is in the pools {found[0].name} and {found[1].name}. Keep it in one group only.")
    return found[0] if found else None


def roles_of(pool: Pool | None) -> list[str]:
    return list(pool.roles if pool and pool.roles else ROLES)


def needs(spec: Spec, pool: Pool | None) -> dict[str, Any]:
    """The options of node_system, node_firewall and node_docker. They hold no secret."""
    network = spec.network
    return {
        "name": spec.name,
        "pool": pool.name if pool else "",
        "roles": roles_of(pool),
        "ca_certs": list(spec.ca_certs),
        "ntp_servers": list(spec.guest.ntp),
        "kernel_modules": ["wireguard"] if network.encryption and network.cni != "weave" else [],
        "sysctls": more_sysctls(network.pod_cidr),
        "programs": list(spec.distribution.programs),
        "rules": [_rule(traffic) for traffic in ports.inbound(spec, roles_of(pool))],
        "cluster_cidrs": [network.pod_cidr, network.service_cidr],
        "docker": spec.distribution.docker,
        "kubernetes_version": spec.kubernetes_version,
    }


def _rule(traffic: ports.Traffic) -> dict[str, Any]:
    rule = {"protocol": traffic.protocol, "public": traffic.public, "from_roles": sorted(traffic.sources)}
    return {**rule, "ports": traffic.label.split()[1]} if traffic.ports else rule


def peer(name: str, roles: Iterable[str], addresses: Iterable[str]) -> dict[str, Any]:
    return {"name": name, "roles": list(roles), "addresses": list(dict.fromkeys(addresses))}


def vm_peers(spec: Spec) -> list[dict[str, Any]]:
    return [peer(vm.name, roles_of(pool), _vm_addresses(vm)) for pool in spec.pools for vm in pool.vms or ()]


def _vm_addresses(vm: Vm) -> list[str]:
    return [address.partition("/")[0] for address in (vm.address, *(nic.address for nic in vm.nics)) if address]


def cluster_addresses(spec: Spec, found: Iterable[Mapping[str, Any]], dialled: str) -> list[str]:
    """Those of a host's addresses, as node_system returns them, from which it may talk to other nodes."""
    ranges = [ipaddress.ip_network(cidr) for cidr in spec.network.node_cidrs]
    return [
        entry["address"]
        for entry in found
        if entry["default"]
        or entry["address"] == dialled
        or entry["interface"] == spec.network.interface
        or any(ipaddress.ip_address(entry["address"]) in network for network in ranges)
    ]
