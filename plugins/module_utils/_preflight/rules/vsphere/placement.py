"""Whether the hosts, the datastore and the networks of a pool can hold its VMs together."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Problem, error, warning
from ...._core.text import shorten
from ...._core.unknown import known
from ...._core.wording import first_three, gigabytes
from ...._rule_engine.rule import VCENTER, Facts, rule
from ...._spec.distributions import RKE1
from ...._vsphere.placement.facts import UNRESOLVED, Disk, PoolFacts, Storage, Template
from ...._vsphere.placement.pool_request import DATASTORE, DATASTORE_CLUSTER, HOST, NETWORK, RESOURCE_POOL
from .per_pool import pool_rule, pools_of, require

# On these, the policy or the array decides whether a thick disk takes its whole size.
_THINNING = ("nfs", "nfs41", "vsan", "vsand", "vvol")


def _outage(pool: PoolFacts, where: str, message: str, fix: str) -> Problem:
    """Maintenance passes, so it must not stop a run for a pool that has all its VMs."""
    return (error if pool.request.count > pool.existing else warning)(where, message, fix)


@pool_rule("vsphere/host-unusable")
def host_unusable(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The named host does not belong to the resource pool, or every host that could run the VMs is disconnected or in
    maintenance. The latter is a warning for a pool that has all its VMs."""
    compute, where = known(pool.compute), pool.request.name(HOST, RESOURCE_POOL).where
    hosts, owner = first_three([host.name for host in compute.hosts]), shorten(compute.path, 120)
    if not compute.owns_host:
        message = f"The host {hosts} is not part of {owner}, to which the resource pool belongs."
        yield error(where, message, "Name a host of that cluster, or a resource pool of this host.")
    elif not any(host.usable for host in compute.hosts):
        message = f"No host can take a new VM in {owner}. Disconnected or in maintenance: {hosts}."
        yield _outage(pool, where, message, "Bring a host back, or choose another host or resource pool.")


@pool_rule("vsphere/drs-off")
def drs_off(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The driver leaves the choice of a host to DRS, and of a datastore cluster's member to Storage DRS. One of them is
    turned off. Pools of `vms` need neither."""
    if pool.request.ours:
        return
    compute, storage = pool.compute, pool.storage
    if isinstance(storage, Storage) and storage.drs is False:
        message = f"Storage DRS is off in {shorten(storage.path, 120)}, and Rancher asks it for a datastore."
        yield warning(pool.request.name(DATASTORE_CLUSTER).where, message, "Turn it on, or name one datastore.")
    if known(compute).drs is False and len(known(compute).hosts) > 1:
        message = f"DRS is off in {shorten(known(compute).path, 120)}, so vCenter may refuse a VM without a host."
        fix = f"Turn DRS on, or set vsphere.host, for example to {shorten(known(compute).hosts[0].name)}."
        yield warning(pool.request.name(RESOURCE_POOL).where, message, fix)
    known(storage)


@pool_rule("vsphere/not-attached")
def not_attached(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The datastore or a network exists, but not on the hosts that would run the VMs. A network that only some of them
    lack is a warning: the driver adds it after the VM has been placed."""
    compute = known(pool.compute)
    hosts = [host for host in compute.hosts if host.has_datastore]
    if not hosts:
        name = pool.request.name(DATASTORE, DATASTORE_CLUSTER)
        message = (
            f"The {name.kind} {shorten(known(pool.storage).path)} is mounted on none of the pool's hosts: "
            f"{first_three([host.name for host in compute.hosts])}."
        )
        yield error(name.where, message, "Choose a datastore of these hosts, or another resource pool.")
    hosts = hosts or list(compute.hosts)
    networks = pool.found(NETWORK)
    for network in networks:
        without = [host for host in hosts if network.name in host.lacks]
        lead, fix = f"The network {shorten(network.matches[0])} is", "Add it to these hosts, or choose another network."
        if len(without) == len(hosts):
            names = first_three([host.name for host in without])
            yield error(network.name.where, f"{lead} on no host that can run the pool's VMs: {names}.", fix)
        elif not pool.request.ours and (usable := [host.name for host in without if host.usable]):
            message = f"{lead} missing on {first_three(usable)}. A VM there gets no address."
            yield warning(network.name.where, message, fix)
    unresolved = len(networks) < sum(name.kind == NETWORK for name in pool.request.names)
    require([pool.storage, *([*pool.lookups, UNRESOLVED] if unresolved else ())])


@pool_rule("vsphere/datastore-unavailable")
def datastore_unavailable(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The datastore is inaccessible or in maintenance, or a datastore cluster has no member that is neither. It is a
    warning for a pool that has all its VMs."""
    storage, name = known(pool.storage), pool.request.name(DATASTORE, DATASTORE_CLUSTER)
    if not any(datastore.usable for datastore in storage.datastores):
        state = "is inaccessible or in maintenance" if storage.datastores else "has no member that the account can see"
        message = f"The {name.kind} {shorten(storage.path, 120)} {state}."
        yield _outage(pool, name.where, message, "Mend that in vCenter, or choose another.")


@rule("vsphere/low-space", VCENTER)
def low_space(facts: Facts) -> Iterator[Problem]:
    """The VMs that do not exist yet, with their swap files, can outgrow the datastore. Thin disks fill up later, so it
    is an error only if thick disks do not fit."""
    pools = pools_of(facts)
    sharing: dict[Storage, list[PoolFacts]] = {}
    for pool in pools:
        if isinstance(pool, PoolFacts) and isinstance(pool.storage, Storage) and pool.request.count > pool.existing:
            sharing.setdefault(pool.storage, []).append(pool)
    for storage, users in sharing.items():
        yield from _shortage(facts, storage, users)
    require(pool.storage if isinstance(pool, PoolFacts) else pool for pool in pools)


def _shortage(facts: Facts, storage: Storage, pools: list[PoolFacts]) -> Iterator[Problem]:
    usable = [datastore for datastore in storage.datastores if datastore.usable]
    free = sum(datastore.free for datastore in usable)
    new = [(pool.request.count - pool.existing, pool) for pool in pools]
    full = sum(count * (sum(disk.size for disk in _disks(pool)) + pool.request.memory) for count, pool in new)
    thick = sum(count * sum(disk.size for disk in _disks(pool) if disk.thick) for count, pool in new)
    if not usable or full <= free:
        return
    name, total = pools[0].request.name(DATASTORE, DATASTORE_CLUSTER), sum(count for count, pool in new)
    lead = f"The {name.kind} {shorten(storage.path, 120)} has {gigabytes(free)} free"
    vms = "1 new VM" if total == 1 else f"{total} new VMs"
    fix = "Free some space, lower disk_gb, or put a pool on another datastore."
    evidence = shorten(", ".join(f"{pool.request.pool}: {count} new" for count, pool in new), 300)
    # An adopted RKE1 pool may name its VMs in its own way, and they would count as new.
    counted = facts.spec.distribution is not RKE1
    if thick > free and counted and not any(datastore.type.lower() in _THINNING for datastore in usable):
        yield error(name.where, f"{lead}, and the thick disks of {vms} need {gigabytes(thick)}.", fix, evidence)
    else:
        message = f"{lead}, and {vms} can grow to {gigabytes(full)}. A full datastore stops its VMs."
        yield warning(name.where, message, fix, evidence)


def _disks(pool: PoolFacts) -> list[Disk]:
    """A clone keeps the template's disks and their format, and the first one only grows."""
    first, *others = (pool.template.disks if isinstance(pool.template, Template) else ()) or (Disk(0),)
    return [Disk(max(first.size, pool.request.disk), first.thick), *others]
