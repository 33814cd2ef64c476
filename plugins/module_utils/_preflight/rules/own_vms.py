"""What the VMs that we clone ourselves need from the file."""

from __future__ import annotations

from collections.abc import Iterator

from ..._cloud_config.vm_boot import addressing, nics_of
from ..._core.findings import Problem, error, warning
from ..._rule_engine.facts import Facts
from ..._rule_engine.rule import rule
from ..._spec.members import named_vms
from ..._spec.model import Pool, Spec


def _pools(spec: Spec) -> Iterator[tuple[str, Pool]]:
    return ((f"pools[{index}]", pool) for index, pool in enumerate(spec.pools) if pool.vms)


@rule("spec/cannot-clone")
def cannot_clone(facts: Facts) -> Iterator[Problem]:
    """A pool of `vms` names a content library or an ISO, has a size that vSphere refuses, or has
    `machine_overrides`. Those are for Rancher's driver and would do nothing, which is a warning."""
    for where, pool in _pools(facts.spec):
        for key, source in (("content_library", "a content library"), ("iso_url", "an ISO")):
            if value := getattr(pool.vsphere, key):
                path = f"vsphere.{key}" if value == getattr(facts.spec.vsphere, key) else f"{where}.vsphere.{key}"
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
