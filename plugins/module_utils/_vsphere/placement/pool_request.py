"""What each pool asks of vCenter, through Rancher's driver or vsphere_vms, and where the cluster file says so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..._core.errors import InputError
from ..._core.unknown import Unknown
from ..._spec.model import Pool, Spec
from ..driver import DRIVER_DEFAULTS, driver_fields, with_driver_overrides

DATACENTER, RESOURCE_POOL, HOST, FOLDER, NETWORK = "datacenter", "resource pool", "host", "folder", "network"
DATASTORE, DATASTORE_CLUSTER, TEMPLATE = "datastore", "datastore cluster", "template"
LIBRARY, LIBRARY_ITEM = "content library", "library item"
# How a VM is made.
FROM_ISO, FROM_LIBRARY, CLONE = "legacy", "library", "clone"

# The driver's field and the file's key.
_FIELDS = {
    DATACENTER: ("datacenter", "datacenter"),
    RESOURCE_POOL: ("pool", "resource_pool"),
    HOST: ("hostsystem", "host"),
    FOLDER: ("folder", "folder"),
    NETWORK: ("network", "network"),
    DATASTORE: ("datastore", "datastore"),
    DATASTORE_CLUSTER: ("datastoreCluster", "datastore_cluster"),
    TEMPLATE: ("cloneFrom", "template"),
    LIBRARY: ("contentLibrary", "content_library"),
    LIBRARY_ITEM: ("cloneFrom", "template"),
}
_SOURCES = {FROM_ISO: (), FROM_LIBRARY: (LIBRARY, LIBRARY_ITEM), CLONE: (TEMPLATE,)}
# Kubernetes cuts a generated name here, before its random end.
_PREFIX_LENGTH = 57
_MB = 2**20


@dataclass(frozen=True)
class Name:
    """`text` is what the driver is sent; "" asks for its default."""

    kind: str
    where: str
    text: str


@dataclass(frozen=True)
class PoolRequest:
    pool: str
    where: str
    count: int
    method: str
    names: tuple[Name, ...]
    disk: int  # bytes
    memory: int  # bytes
    windows: bool = False
    sets: frozenset[str] = frozenset()  # the driver's fields that have a value
    ours: bool = False  # a pool of `vms`, which we clone

    @property
    def maker(self) -> str:
        return "vsphere_vms" if self.ours else "Rancher"

    def name(self, *kinds: str) -> Name:
        return next(name for name in self.names if name.kind in kinds)


def pool_requests(spec: Spec) -> list[PoolRequest | Unknown]:
    """One for each pool that consists of VMs to be made."""
    return [_request(spec, index) for index, pool in enumerate(spec.pools) if pool.count is not None or pool.vms]


def _request(spec: Spec, index: int) -> PoolRequest | Unknown:
    pool, where = spec.pools[index], f"pools[{index}]"
    if pool.vms:
        if pool.vsphere.content_library or pool.vsphere.iso_url:
            return Unknown(f"{where} has no template that can be cloned.", severity=None)
        pool = replace(pool, machine_overrides={})
    try:
        own = with_driver_overrides(driver_fields(pool), pool.machine_overrides)
        fields = {**DRIVER_DEFAULTS, **own}
    except InputError:
        return Unknown(f"{where}.machine_overrides cannot be used.", severity=None)
    method = fields["creationType"] if fields["creationType"] in _SOURCES else CLONE
    storage = DATASTORE if fields["datastore"] and not fields["datastoreCluster"] else DATASTORE_CLUSTER
    names = []
    for kind in (DATACENTER, *([HOST] if fields["hostsystem"] else []), RESOURCE_POOL, storage, FOLDER, NETWORK):
        value, path = fields[_FIELDS[kind][0]], _where(spec, pool, where, kind)
        texts = [value] if isinstance(value, str) else list(value) or [""]
        names += [Name(kind, path + (f"[{at}]" if texts[1:] else ""), text) for at, text in enumerate(texts)]
    names += [Name(kind, _where(spec, pool, where, kind), fields[_FIELDS[kind][0]]) for kind in _SOURCES[method]]
    return PoolRequest(
        pool=pool.name,
        where=where,
        count=pool.count or len(pool.vms or ()),
        method=method,
        names=tuple(names),
        disk=_bytes(fields["diskSize"]),
        memory=_bytes(fields["memorySize"]),
        windows=fields["os"].lower() == "windows",
        sets=frozenset(key for key, value in own.items() if value),
        ours=bool(pool.vms),
    )


def _bytes(megabytes: str) -> int:
    return int(megabytes) * _MB if megabytes.isdecimal() and len(megabytes) < 15 else 0


def _where(spec: Spec, pool: Pool, where: str, kind: str) -> str:
    field, key = _FIELDS[kind]
    if field in pool.machine_overrides:
        return f"{where}.machine_overrides.{field}"
    return vsphere_key(spec, pool, where, key)


def vsphere_key(spec: Spec, pool: Pool, where: str, key: str) -> str:
    """The path of the cluster's key, unless the pool at `where` has a value of its own."""
    return f"vsphere.{key}" if getattr(pool.vsphere, key) == getattr(spec.vsphere, key) else f"{where}.vsphere.{key}"


def existing_vms(spec: Spec, vm_names: Iterable[str]) -> Counter[str]:
    """How many of these VMs each pool has. `prod-work-eu-1` belongs to the pool work-eu, if there is one."""
    listed = {vm.name: pool.name for pool in spec.pools for vm in pool.vms or ()}
    counted = sorted((pool.name for pool in spec.pools if pool.count is not None), key=len, reverse=True)
    prefixes = {pool: f"{spec.name}-{pool}-"[:_PREFIX_LENGTH] for pool in counted}
    any_prefix = tuple(prefixes.values())
    found: Counter[str] = Counter()
    for name in vm_names:
        if name in listed:
            found[listed[name]] += 1
        elif name.startswith(any_prefix):
            found[next(pool for pool, prefix in prefixes.items() if name.startswith(prefix))] += 1
    return found
