"""Where a pool's VMs go: the objects behind its names, and a host and a datastore for each VM."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..._vsphere import properties
from ..._vsphere.errors import NotFound
from ..._vsphere.folders import make_folder
from ..._vsphere.lookup import display_name
from ..._vsphere.placement.facts import Compute, EsxiHost, PoolFacts, Storage
from ..._vsphere.placement.finder import COMPUTE
from ..._vsphere.placement.pool_request import (
    DATACENTER,
    DATASTORE,
    DATASTORE_CLUSTER,
    FOLDER,
    HOST,
    NETWORK,
    RESOURCE_POOL,
    TEMPLATE,
    PoolRequest,
)
from ..._vsphere.placement.reader import SWITCH_OF_PORT_GROUP, PlacementReader
from ..._vsphere.placement.resolver import NameResolver, Resolved
from ..._vsphere.session import Session
from ..._vsphere.tree import Entity, EntityTree

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim


@dataclass(frozen=True)
class Target:
    datacenter: Entity
    folder: Entity
    resource_pool: Entity
    template: Entity
    networks: list[Entity]
    backings: list[Any]  # for each network, what connects an adapter to it
    template_devices: list[Any]
    has_vapp: bool

    @property
    def template_disks(self) -> int:
        return sum(isinstance(device, vim.vm.device.VirtualDisk) for device in self.template_devices)


class Placement:
    def __init__(self, session: Session, tree: EntityTree, orders: Sequence[PoolRequest]) -> None:
        resolver = NameResolver(tree)
        self._session = session
        self._resolved = {order.pool: resolver.resolve(order) for order in orders}
        survey = PlacementReader(session, list(self._resolved.values()))
        self.facts: dict[str, PoolFacts] = {pool: survey.facts(each) for pool, each in self._resolved.items()}
        self._targets: dict[str, Target] = {}
        self._given: Counter[Entity] = Counter()  # by this run: VMs to a host, bytes to a datastore

    def missing_folders(self) -> dict[str, str]:
        """By pool."""
        found = ((pool, lookup) for pool, facts in self.facts.items() for lookup in facts.found(FOLDER))
        return {pool: lookup.to_make for pool, lookup in found if lookup.to_make}

    def folder(self, pool: str) -> Any:
        """It is made if it is missing. Until then, the target's folder is the nearest one above it."""
        path = self.missing_folders().get(pool)
        return make_folder(self._session, path)[0] if path else self.target(pool).folder.ref

    def target(self, pool: str) -> Target:
        if pool not in self._targets:
            self._targets[pool] = self._target(self._resolved[pool])
        return self._targets[pool]

    def _target(self, resolved: Resolved) -> Target:
        for name in resolved.request.names:
            if name not in resolved.entities:
                raise NotFound(
                    f"{name.where}: the {name.kind} {name.text!r} does not lead to one object. Give its path."
                )
        found = {name.kind: node for name, node in resolved.entities.items()}
        networks = [resolved.entities[name] for name in resolved.request.names if name.kind == NETWORK]
        return Target(
            datacenter=found[DATACENTER],
            folder=found[FOLDER],
            resource_pool=found[RESOURCE_POOL],
            template=found[TEMPLATE],
            networks=networks,
            backings=[self._backing(network) for network in networks],
            template_devices=list(self._property(found[TEMPLATE].ref, "config.hardware.device")),
            has_vapp=any(
                row for _ref, row in properties.of(self._session, [found[TEMPLATE].ref], ["config.vAppConfig"])
            ),
        )

    def _backing(self, network: Entity) -> Any:
        card = vim.vm.device.VirtualEthernetCard
        if network.kind == "DistributedVirtualPortgroup":
            switch = self._property(network.ref, SWITCH_OF_PORT_GROUP)
            key, uuid = self._property(network.ref, "key"), self._property(switch, "uuid")
            return card.DistributedVirtualPortBackingInfo(
                port=vim.dvs.PortConnection(portgroupKey=key, switchUuid=uuid)
            )
        if network.kind == "OpaqueNetwork":
            summary = self._property(network.ref, "summary")
            return card.OpaqueNetworkBackingInfo(
                opaqueNetworkId=summary.opaqueNetworkId, opaqueNetworkType=summary.opaqueNetworkType
            )
        return card.NetworkBackingInfo(deviceName=network.name, network=network.ref)

    def _property(self, ref: Any, path: str) -> Any:
        for _ref, found in properties.of(self._session, [ref], [path]):
            if path in found:
                return found[path]
        raise NotFound(f"vCenter does not show {path} of {ref._wsdlName} {ref._moId}. Grant the account a role on it.")

    def location(self, pool: str) -> Any:
        """For one more VM of the pool."""
        resolved, facts = self._resolved[pool], self.facts[pool]
        datastore = self._datastore(resolved, facts)
        host = self._host(resolved, facts, datastore)
        return vim.vm.RelocateSpec(
            pool=self.target(pool).resource_pool.ref, host=host and host.ref, datastore=datastore.ref
        )

    def _host(self, resolved: Resolved, facts: PoolFacts, datastore: Entity) -> Entity | None:
        """DRS chooses if it is on. Otherwise the hosts that have the datastore and the networks take turns."""
        named, compute = resolved.entity(HOST), facts.compute
        owner = self.target(facts.request.pool).resource_pool.above(*COMPUTE)
        if named or not owner or not isinstance(compute, Compute) or compute.drs:
            return named
        fit = {host.name for host in _fit_hosts(facts) if datastore.name in host.datastores}
        hosts = [node for node in owner.children if node.kind == "HostSystem" and node.name in fit]
        host = min(hosts, key=lambda node: (self._given[node], node.name), default=None)
        self._given.update([host] if host else [])
        return host

    def _datastore(self, resolved: Resolved, facts: PoolFacts) -> Entity:
        """Of a datastore cluster, the member with the most room, less what this run has already sent there."""
        if named := resolved.entity(DATASTORE):
            return named
        pod, storage = resolved.entity(DATASTORE_CLUSTER), facts.storage
        free = (
            {each.name: each.free for each in storage.datastores if each.usable} if isinstance(storage, Storage) else {}
        )
        members = [node for node in (pod.children if pod else ()) if node.name in free]
        # A datastore cluster may span several clusters of hosts.
        if hosts := _fit_hosts(facts):
            members = [node for node in members if any(node.name in host.datastores for host in hosts)]
        if not members:
            raise NotFound(f"The datastore cluster of the pool {facts.request.pool} has no member that can be used.")
        member = max(members, key=lambda node: free[node.name] - self._given[node])
        self._given[member] += facts.request.disk
        return member


def _fit_hosts(facts: PoolFacts) -> list[EsxiHost]:
    hosts = facts.compute.hosts if isinstance(facts.compute, Compute) else ()
    return [host for host in hosts if host.usable and not host.lacks]


def is_on(adapter: Any, backing: Any) -> bool:
    def identity(of: Any) -> tuple[Any, ...]:
        port = getattr(of, "port", None)
        name = display_name(getattr(of, "deviceName", ""))
        return name, port and port.portgroupKey, getattr(of, "opaqueNetworkId", None)

    return identity(adapter.backing) == identity(backing)
