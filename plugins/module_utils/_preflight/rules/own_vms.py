"""What the VMs that we clone ourselves need from the file, and their static addresses."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ..._cloud_config.vm_boot import addressing, nics_of
from ..._core.findings import Problem, error, warning
from ..._core.wording import listed
from ..._rule_engine.rule import Facts, rule
from ..._spec.members import addresses_of, named_vms, static_addresses
from ..._spec.model import Pool, Spec
from ..._spec.readers.values import is_address
from ..._vsphere.placement.pool_request import vsphere_key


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


def _pools(spec: Spec) -> Iterator[tuple[str, Pool]]:
    return ((f"pools[{index}]", pool) for index, pool in enumerate(spec.pools) if pool.vms)


@rule("spec/cannot-clone")
def cannot_clone(facts: Facts) -> Iterator[Problem]:
    """A pool of `vms` names a content library or an ISO, has a size that vSphere refuses, or has
    `machine_overrides`. Those are for Rancher's driver and would do nothing, which is a warning."""
    for where, pool in _pools(facts.spec):
        for key, source in (("content_library", "a content library"), ("iso_url", "an ISO")):
            if getattr(pool.vsphere, key):
                path = vsphere_key(facts.spec, pool, where, key)
                fix = f"Make a cloud-init template in the inventory, name it under template, and remove {key}."
                yield error(path, f"The vms of the pool {pool.name} cannot be made from {source}.", fix)
        if pool.memory_mb % 4:
            message = f"vSphere takes memory in steps of 4 MB, and the pool {pool.name} asks for {pool.memory_mb}."
            yield error(f"{where}.memory_mb", message, f"Write {pool.memory_mb + -pool.memory_mb % 4}.")
        if pool.machine_overrides:
            message = f"Rancher's driver does not make the vms of the pool {pool.name}, so these have no effect."
            yield warning(f"{where}.machine_overrides", message, "Remove them.")


@rule("spec/bad-nics")
def bad_nics(facts: Facts) -> Iterator[Problem]:
    """A VM has more addresses than its pool has networks, one address twice, or a gateway on a NIC that uses DHCP."""
    for where, pool, vm in named_vms(facts.spec):
        nics, networks = nics_of(vm), len(pool.vsphere.network) or 1
        addresses = [nic.address.partition("/")[0] for nic in nics if nic.address]
        if len(set(addresses)) < len(addresses):
            fix = "Give it once: address is that of the first NIC, and nics follow it."
            yield error(f"{where}.nics", f"{vm.name} has the same address twice.", fix)
        elif len(nics) > networks:
            message = f"{vm.name} has {len(nics)} NICs, and vsphere.network names a network for {networks}."
            yield error(f"{where}.nics", message, "List one network for each NIC, in the same order.")
        if any(nic.gateway and not nic.address for nic in nics):
            message = f"A NIC of {vm.name} has a gateway but no address, so it takes both from DHCP."
            yield error(f"{where}.nics", message, "Add the address, or remove the gateway.")


@rule("cidr/static-incomplete")
def static_incomplete(facts: Facts) -> Iterator[Problem]:
    """The VMs of a pool have only static addresses, and no gateway or no name server."""
    for where, pool in _pools(facts.spec):
        static = [each for vm in pool.vms or () if all((each := addressing(facts.spec, pool, vm)).addresses)]
        shared = pool.gateway or facts.spec.network.gateway
        if not shared and not all(any(each.gateways) for each in static):
            message = f"The VMs of the pool {pool.name} get no default route, which Kubernetes needs."
            yield warning(f"{where}.gateway", message, "Set network.gateway, or the pool's gateway.")
        if not all(each.dns for each in static):
            message = f"The VMs of the pool {pool.name} get no name server, so they know only the names under hosts."
            yield warning(f"{where}.dns", message, "Set network.dns, or the pool's dns.")


@rule("ssh/no-login-key")
def no_login_key(facts: Facts) -> Iterator[Problem]:
    """Ansible must log in to the VMs that it clones, and the file gives them no SSH key."""
    guest = facts.spec.guest
    if any(_pools(facts.spec)) and not guest.ssh_authorized_keys and "authorized" not in str(guest.cloud_config):
        message = "The VMs get no SSH key, so Ansible can log in only if the template has a login of its own."
        yield warning("guest.ssh_authorized_keys", message, "Add your public key, and name the user in guest.ssh_user.")
