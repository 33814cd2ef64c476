"""The static addresses of the VMs that a pool names."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ...._core.findings import Problem, error
from ...._core.wording import listed
from ...._rule_engine.facts import Facts
from ...._rule_engine.rule import rule
from ...._spec.members import addresses_of, named_vms, static_addresses
from ...._spec.readers.values import is_address


@rule("cidr/duplicate-address")
def duplicate_address(facts: Facts) -> Iterator[Problem]:
    """A static address is given twice, or is that of the gateway, Rancher or vCenter."""
    spec, statics = facts.spec, static_addresses(facts.spec)
    gateways = [spec.network.gateway, *(pool.gateway for pool in spec.pools), *(nic.gateway for nic in statics)]
    owners = dict.fromkeys(gateways, "the gateway")
    for host, name in ((facts.endpoints.rancher, "Rancher"), (facts.endpoints.vcenter, "vCenter")):
        owners[host if is_address(host) else spec.hosts.get(host, "")] = name
    for static in statics:
        owner = owners.setdefault(str(static.address.ip), static.vm)
        if owner != static.vm:
            yield error(static.where, f"{static.address.ip} is also the address of {owner}.", "Choose a free address.")


@rule("cidr/outside-node-networks")
def outside_node_networks(facts: Facts) -> Iterator[Problem]:
    """No static address of a VM lies in `network.node_cidrs`, from which NO_PROXY and access rules are derived."""
    cidrs = facts.spec.network.node_cidrs
    networks = list(map(ip_network, cidrs))
    for where, _pool, vm in named_vms(facts.spec) if cidrs else ():
        statics = addresses_of(where, vm)
        # A NIC without an address may get one in the node networks by DHCP.
        if not statics or not (vm.address or all(nic.address for nic in vm.nics)):
            continue
        if not any(static.address.ip in network for static in statics for network in networks):
            first = statics[0]
            message = f"{first.address.ip} lies outside the node networks, {listed(cidrs)}."
            yield error(first.where, message, f"Correct it, or add {first.address.network} to network.node_cidrs.")


@rule("cidr/bad-address")
def bad_address(facts: Facts) -> Iterator[Problem]:
    """A static address is one that no host can have, such as the first or last of its network."""
    for static in static_addresses(facts.spec):
        address, network = static.address.ip, static.address.network
        reserved = address.version == 4 and network.num_addresses > 2 and address in (network[0], network[-1])
        if reserved or address.is_multicast or address.is_unspecified:
            message = f"No host in {network} can have the address {address}."
            yield error(static.where, message, "Choose a free address inside that network, or correct the prefix.")


@rule("cidr/bad-gateway")
def bad_gateway(facts: Facts) -> Iterator[Problem]:
    """A VM's gateway lies in none of the networks of its static addresses, so it gets no default route."""
    for where, pool, vm in named_vms(facts.spec):
        statics = addresses_of(where, vm)
        uses = [(static.gateway, [static]) for static in statics if static.gateway]
        shared = pool.gateway or facts.spec.network.gateway
        if shared and not uses and (vm.address or all(nic.address for nic in vm.nics)):
            uses = [(shared, statics)]
        for gateway, users in uses:
            address = ip_address(gateway)
            networks = [user.address.network for user in users if user.address.version == address.version]
            if networks and not address.is_link_local and not any(address in network for network in networks):
                message = f"The gateway {gateway} lies outside {listed(networks)}, so the VM cannot reach it."
                yield error(users[0].where, message, "Correct the prefix length, or give the pool its own gateway.")
