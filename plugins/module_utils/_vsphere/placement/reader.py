"""Reads the state of the objects that the pools name: one request for each kind, however many pools there are."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..._core.findings import INFO
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from .. import properties
from ..errors import MissingPrivilege, Unreachable, VsphereError
from ..session import Session
from ..tree import Entity
from .facts import UNRESOLVED, Compute, Datastore, Disk, EsxiHost, Lookup, PoolFacts, Storage, Template
from .finder import COMPUTE
from .pool_request import (
    CLONE,
    DATACENTER,
    DATASTORE,
    DATASTORE_CLUSTER,
    FROM_LIBRARY,
    HOST,
    NETWORK,
    RESOURCE_POOL,
    TEMPLATE,
)
from .privileges import PRIVILEGES, READ
from .resolver import Resolved

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim

_STORAGE_DRS = "podStorageDrsEntry.storageDrsConfig.podConfig.enabled"
SWITCH_OF_PORT_GROUP = "config.distributedVirtualSwitch"
_PATHS = {
    "HostSystem": ("runtime.connectionState", "runtime.inMaintenanceMode", "datastore", "network"),
    "ClusterComputeResource": ("configurationEx",),
    "Datastore": ("summary",),
    "StoragePod": (_STORAGE_DRS,),
    "DistributedVirtualPortgroup": (SWITCH_OF_PORT_GROUP,),
    "VirtualMachine": (
        *("config.template", "config.guestId", "config.tools", "config.hardware.device"),
        *("guest.toolsStatus", "guest.guestFamily", "runtime.powerState", "runtime.connectionState"),
    ),
}
_VANISHED = Unknown("An object was removed from vCenter while it was being read.", "Run again.")
_NO_HOSTS = Unknown("The vCenter account sees no host behind a resource pool.", "Grant it a role on the hosts.", INFO)
_IN_LIBRARY = Unknown("vCenter does not show the disks, Tools and guest type of a library item.", severity=INFO)


def unanswered(error: Exception) -> Unknown:
    """What stands for the facts that a failed request should have brought."""
    if isinstance(error, Unreachable):
        return Unknown(f"vCenter stopped answering: {shorten(error.cause, 200)}.", "Run again, or raise the timeout.")
    if isinstance(error, MissingPrivilege):
        return Unknown(shorten(str(error), 380), "The role Read-only is enough for this check.", INFO)
    return Unknown(f"vCenter could not be read. {shorten(str(error) or repr(error), 300)}", "Run again.")


class PlacementReader:
    def __init__(self, session: Session, pools: Sequence[Resolved]) -> None:
        self._session = session
        named = [entity for pool in pools for name, entity in pool.entities.items() if name.kind != DATACENTER]
        owners = [owner for pool in pools if (owner := _owner(pool))]
        stores = [store for pool in pools for store in _datastores(pool)]
        hosts = [host for pool in pools for host in _hosts(pool)]
        wanted = dict.fromkeys([*named, *owners, *stores, *hosts])
        self._states: dict[Entity, dict[str, Any] | Unknown] = {}
        for kind, paths in _PATHS.items():
            self._read([entity for entity in wanted if entity.kind == kind], paths)
        self._denied = self._privileges(entity for entity in [*named, *stores] if entity.kind != "HostSystem")

    def _read(self, entities: list[Entity], paths: Sequence[str]) -> None:
        try:
            rows = dict(properties.of(self._session, [entity.ref for entity in entities], paths))
            self._states.update({entity: rows.get(entity.ref, _VANISHED) for entity in entities})
        except VsphereError as error:
            self._states.update(dict.fromkeys(entities, unanswered(error)))

    def _privileges(self, entities: Iterable[Entity]) -> dict[Any, frozenset[str]] | Unknown:
        refs = [entity.ref for entity in dict.fromkeys(entities)]
        manager, key = self._session.content.authorizationManager, self._session.key
        try:
            with self._session.doing("read the account's privileges"):
                answers = manager.HasPrivilegeOnEntities(refs, key, list(PRIVILEGES)) if refs else []
        except VsphereError as error:
            return unanswered(error)
        return {
            answer.entity: frozenset(each.privId for each in answer.privAvailability if not each.isGranted)
            for answer in answers
        }

    def facts(self, pool: Resolved) -> PoolFacts:
        lookups = tuple(self._with_privileges(pool, lookup) for lookup in pool.lookups.values())
        parts: dict[str, Any] = {}
        for key, read in (("compute", self._compute), ("storage", self._storage), ("template", self._template)):
            try:
                parts[key] = read(pool)
            except NotChecked as stop:
                parts[key] = stop.unknown
        return PoolFacts(pool.request, lookups, **parts)

    def _with_privileges(self, pool: Resolved, lookup: Lookup | Unknown) -> Lookup | Unknown:
        if isinstance(lookup, Unknown) or lookup.name not in pool.entities or lookup.name.kind in (DATACENTER, HOST):
            return lookup
        entity = pool.entities[lookup.name]
        return replace(lookup, denied=self._denied_on(pool, entity), denied_on_switch=self._denied_on_switch(entity))

    def _denied_on(self, pool: Resolved, entity: Entity) -> frozenset[str] | Unknown:
        if isinstance(self._denied, Unknown):
            return self._denied
        # In a datastore cluster, the files land on a member.
        targets = (_datastores(pool) if entity.kind == "StoragePod" else []) or [entity]
        answers = [self._denied[target.ref] for target in targets if target.ref in self._denied]
        return frozenset.intersection(*answers) if answers else _VANISHED

    def _denied_on_switch(self, entity: Entity) -> frozenset[str] | Unknown:
        """A port group names its switch only to an account that may read it."""
        if entity.kind != "DistributedVirtualPortgroup":
            return frozenset()
        state = self._states[entity]
        return state if isinstance(state, Unknown) else frozenset(() if SWITCH_OF_PORT_GROUP in state else (READ,))

    def _compute(self, pool: Resolved) -> Compute:
        owner, named = _owner(pool), pool.entity(HOST)
        if not owner or ("hostsystem" in pool.request.sets and not named):
            raise NotChecked(UNRESOLVED)
        hosts = tuple(self._host(pool, host) for host in _hosts(pool))
        if not hosts:
            raise NotChecked(_NO_HOSTS)
        state = self._states.get(owner)
        drs = getattr(state.get("configurationEx"), "drsConfig", None) if isinstance(state, dict) else None
        return Compute(owner.path, hosts, not named or named.parent is owner, drs.enabled if drs else None)

    def _host(self, pool: Resolved, host: Entity) -> EsxiHost:
        state, stores = known(self._states[host]), _datastores(pool)
        wanted = {name: entity for name, entity in pool.entities.items() if name.kind == NETWORK}
        networks = set(state.get("network", ()))
        mounted = frozenset(store.name for store in stores if store.ref in state.get("datastore", ()))
        return EsxiHost(
            host.name,
            usable=state.get("runtime.connectionState") == "connected" and not state.get("runtime.inMaintenanceMode"),
            has_datastore=bool(mounted or not stores),
            datastores=mounted,
            lacks=tuple(name for name, network in wanted.items() if network.ref not in networks),
        )

    def _storage(self, pool: Resolved) -> Storage:
        entity = known(pool.entity(DATASTORE, DATASTORE_CLUSTER) or UNRESOLVED)
        summaries = {
            store.name: known(known(self._states[store]).get("summary", _VANISHED)) for store in _datastores(pool)
        }
        datastores = tuple(
            Datastore(name, each.freeSpace, each.type, each.accessible and each.maintenanceMode in (None, "normal"))
            for name, each in summaries.items()
        )
        state = self._states[entity]
        return Storage(entity.path, datastores, state.get(_STORAGE_DRS) if isinstance(state, dict) else None)

    def _template(self, pool: Resolved) -> Template | Unknown | None:
        if pool.request.method != CLONE:
            return _IN_LIBRARY if pool.request.method == FROM_LIBRARY else None
        state = known(self._states[known(pool.entity(TEMPLATE) or UNRESOLVED)])
        connection = str(state.get("runtime.connectionState", "connected"))
        if connection == "connected" and "config.hardware.device" not in state:
            return Unknown("vCenter does not show the template's configuration.", "Run again.")
        devices = state.get("config.hardware.device", ())
        return Template(
            disks=tuple(_disk(device) for device in devices if isinstance(device, vim.vm.device.VirtualDisk)),
            has_tools=_has_tools(state),
            guest_id=state.get("config.guestId", ""),
            guest_family=state.get("guest.guestFamily", ""),
            is_template=bool(state.get("config.template")),
            running=state.get("runtime.powerState") == "poweredOn",
            connection=connection,
        )


def _owner(pool: Resolved) -> Entity | None:
    entity = pool.entity(RESOURCE_POOL)
    return entity.above(*COMPUTE) if entity else None


def _hosts(pool: Resolved) -> list[Entity]:
    if named := pool.entity(HOST):
        return [named]
    owner = _owner(pool)
    return [child for child in owner.children if child.kind == "HostSystem"] if owner else []


def _datastores(pool: Resolved) -> list[Entity]:
    entity = pool.entity(DATASTORE, DATASTORE_CLUSTER)
    return [each for each in ([entity, *entity.children] if entity else ()) if each.kind == "Datastore"]


def _disk(device: Any) -> Disk:
    return Disk(device.capacityInKB * 1024, thick=getattr(device.backing, "thinProvisioned", None) is False)


def _has_tools(state: dict[str, Any]) -> bool | None:
    """Either source is enough: a template's guest data is lost when it is registered anew."""
    status = state.get("guest.toolsStatus")
    if getattr(state.get("config.tools"), "toolsVersion", None) or status not in (None, "toolsNotInstalled"):
        return True
    return False if status else None
