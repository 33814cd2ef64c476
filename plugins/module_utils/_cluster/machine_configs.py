"""The machine config of each RKE2 or K3s pool. One that is referenced is never edited: a change makes a new one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from .._cloud_config.for_pools import PoolCloudConfig
from .._cloud_config.node_settings.baked import is_baked
from .._cloud_config.node_settings.loader import has_loader
from .._core.compare import converge
from .._core.documents import Document, dig
from .._core.findings import Finding
from .._core.wording import from_to
from .._rancher.clusters import config_refs
from .._rancher.health import CLUSTER_LABEL, MACHINE_POOL_LABEL, vms_of
from .._rancher.marks import OWNER_LABEL, Mark, read_mark, slow_hash
from .._rancher.server import Server
from .._reconcile.engine import Engine, Wanted
from .._reconcile.moves import LivePool
from .._reconcile.settings.protections import Holds, holds_of
from .._spec.costs import BY_DRIVER_FIELD, COSTS, EVERY_VM
from .._spec.model import Pool, Spec
from .._vsphere.driver import (
    DISK_UUIDS,
    DRIVER_DEFAULTS,
    REVISION_KEY,
    as_adopted,
    changed_fields,
    driver_fields,
    with_driver_overrides,
)
from .effects import NEW_NODES_ONLY
from .payloads.cluster import machine_config
from .pins import pin_of

_ALTERNATIVES = ("datastore", "datastoreCluster", "contentLibrary")


@dataclass(frozen=True)
class PoolConfig:
    fields: Document  # the driver fields that the file sets
    kept: Document  # those that others set on the live config, which a replacement inherits
    stale_fields: list[str]


class MachineConfigs:
    """Those of one cluster as they were observed, and what the file asks of them."""

    def __init__(self, server: Server, spec: Spec, cluster: Document | None) -> None:
        self._server, self._store, self._spec = server, server.machine_configs, spec
        self.stored = self._store.by_name(OWNER_LABEL, spec.name)
        self.stored |= self._store.each(set(config_refs(cluster).values()) - set(self.stored))
        self._live = self.of_pools(cluster)
        self.wanted: dict[str, PoolConfig] = {}

    def compare(self, guest: PoolCloudConfig, port: int, mark: Mark) -> None:
        counted = [pool for pool in self._spec.pools if pool.count is not None]
        self.guests = {pool.name: guest.of(pool) for pool in counted}
        self.wanted = {
            pool.name: _pool_config(pool, self._live.get(pool.name), self.guests[pool.name], mark, port, self._spec)
            for pool in counted
        }

    def our_texts(self, references: Mapping[str, str], served: Collection[str]) -> dict[str, str]:
        """By pool, the cloud-config in its referenced config, if the file gives it. A `served` pin is an export's."""
        pinned = {pool.name for pool in self._spec.pools if pin_of(pool)} - set(served)
        planned, texts = {pool: config.fields for pool, config in self.wanted.items()}, {}
        for pool, name in references.items():
            text = dig(self.stored.get(name) or planned.get(pool), "cloudConfig", default="")
            is_in_file = any(each.name == pool for each in self._spec.pools)
            if has_loader(text) or ((is_baked(text) or is_in_file) and pool not in pinned):
                texts[pool] = text
        return texts

    def of_pools(self, cluster: Document | None) -> dict[str, Document | None]:
        return {pool: self.stored.get(name) for pool, name in config_refs(cluster).items()}

    def ensure(self, engine: Engine, pool: Pool, name: str, mark: Mark, replaces: bool) -> tuple[str, str]:
        """The config that the pool is to use in place of `name`, and the digest of its cloud-config."""
        config, old_digest = self.wanted[pool.name], mark.guests.get(pool.name, "")
        if name and config.stale_fields and not replaces:
            return name, old_digest
        if config.stale_fields:
            old, name = self.stored.get(name), _config_name(self._spec.name, pool.name, config, name)
            document = machine_config(name, config.fields)
            if name not in self.stored:
                engine.add(self._store, Wanted(document, pool.name, inherited=config.kept, follows=old))
            if not engine.preview:
                self.stored[name] = {**document, **config.kept}
        if "cloudConfig" in pool.machine_overrides:
            return name, ""
        salt_from = old_digest or next(iter(mark.guests.values()), "")
        return name, self.guests[pool.name].digest(config.fields.get("cloudConfig", ""), salt_from)

    def adopted_fields(self, pool: str, name: str, mark: Mark) -> list[str]:
        """Someone else's config is never edited, so the cluster's mark says which of its fields the file sets."""
        if self._store.mark(self.stored.get(name)):
            return []
        wanted = self.wanted.get(pool)
        return sorted(wanted.fields) if wanted and not wanted.stale_fields else mark.adopted.get(pool, [])

    def outgoing_cloud_configs(self, cluster: Document, pools: Mapping[str, LivePool]) -> dict[str, set[str]]:
        """By pool, those that its VMs have and the file no longer gives. The VMs count: a roll may be under way."""
        machines = self._server.machines.find(CLUSTER_LABEL, self._spec.name)
        vms = vms_of(self._server, self._spec.name, machines)
        holders = [(pool, config) for pool, config in self.of_pools(cluster).items() if pools[pool].count]
        for machine in machines:
            vm = vms.get(dig(machine, "spec", "infrastructureRef", "name"))
            if not dig(machine, "metadata", "deletionTimestamp"):
                holders.append((dig(machine, "metadata", "labels", MACHINE_POOL_LABEL), dig(vm, "spec")))
        wanted = {dig(config.fields, "cloudConfig", default="").strip() for config in self.wanted.values()}
        texts: dict[str, set[str]] = {}
        for pool, holder in holders:
            text = dig(holder, "cloudConfig", default="").strip()
            is_ours = pool in self.wanted or (pool in pools and pools[pool].ours)
            if holder and is_ours and text not in wanted:
                texts.setdefault(pool, set()).add(text)
        return texts

    def other_ports(self, port: int) -> Iterator[Finding]:
        for pool, config in self.wanted.items():
            stored = config.fields.get("vcenterPort", "443")
            if stored != str(port) and not self._spec.rancher.credential:
                message = f"Rancher dials vCenter for this pool on port {stored}, not {port}, "
                message += "because its machine config says so."
                fix = "Rebuild the pool with a new revision."
                yield NEW_NODES_ONLY.warning(f"{self._spec.name}/{pool}", message, fix)


def _config_name(cluster: str, pool: str, config: PoolConfig, predecessor: str) -> str:
    """The same for every run that wants the same change, so that an interrupted or parallel run makes no second one."""
    suffix = slow_hash([config.fields, config.kept], salt=f"{cluster}/{pool}/{predecessor}")[:8]
    return f"nc-{cluster}-{pool}"[:54].rstrip("-") + f"-{suffix}"


def _pool_config(
    pool: Pool, live: Document | None, guest: PoolCloudConfig, cluster_mark: Mark, vcenter_port: int, spec: Spec
) -> PoolConfig:
    def fields_with(text: str, port: str = str(vcenter_port)) -> Document:
        # Rancher gives the config's port, 443 by default, as a flag, which wins over the credential's.
        dialled = {} if port == DRIVER_DEFAULTS["vcenterPort"] else {"vcenterPort": port}
        return with_driver_overrides({**driver_fields(pool, text), **dialled}, pool.machine_overrides)

    if live is None:
        return PoolConfig(fields_with(guest.text), {}, ["machine config, which is gone,"])
    mark = read_mark(live["metadata"].get("annotations"), live["metadata"]["name"])
    current = {key: live[key] for key in DRIVER_DEFAULTS if live.get(key)}
    stored_text, guest_digest = current.get("cloudConfig", ""), cluster_mark.guests.get(pool.name, "")
    stored_port = current.get("vcenterPort", DRIVER_DEFAULTS["vcenterPort"])  # no reason to replace a VM
    fields = fields_with(guest.text_beside(stored_text, guest_digest, is_adopted=not mark), stored_port)
    if not mark and DISK_UUIDS not in str(pool.machine_overrides):
        fields = as_adopted(fields, current)
    # Without a mark, alternatives to what the file sets must still go, or they would win over it.
    owned = mark.fields if mark else {key: {} for key in (*_ALTERNATIVES, *cluster_mark.adopted.get(pool.name, ()))}
    target = converge(current, fields, owned)
    stale = list(_stale_settings(spec, pool, current, target, cluster_mark.holds))
    kept = {key: value for key, value in target.items() if key not in fields and value != DRIVER_DEFAULTS[key]}
    # VMs that are replaced anyway get today's rendering.
    return PoolConfig(fields_with(guest.text) if stale else fields, kept, stale)


def _stale_settings(spec: Spec, pool: Pool, live: Document, target: Document, holds: Holds) -> Iterator[str]:
    """The keys of the file for which a pool's driver fields differ, with old and new where those are no secret."""
    for field in changed_fields(live, target):
        cost = BY_DRIVER_FIELD.get(field)
        if field in pool.machine_overrides or not (cost or field == "cloudConfig"):
            yield f"machine_overrides.{field}"
        elif cost:
            yield from_to(cost.key.removeprefix("pools[]."), *(_as_typed(field, side) for side in (live, target)))
        else:
            yield from _guest_changes(holds, holds_of(spec)) or ["cloud-config"]


def _as_typed(field: str, config: Document) -> object:
    value = config.get(field) or DRIVER_DEFAULTS[field]
    if field == "vappProperty":  # a value may be secret
        return [item.partition("=")[0] for item in value]
    if field == "cfgparam":
        return [item.partition("=")[2] for item in value if item.startswith(REVISION_KEY)]
    return f"{int(value) / 1024:g}" if field == "diskSize" and value.isdigit() else value


def _guest_changes(old: Holds, new: Holds) -> list[str]:
    """A mark that holds nothing may be from a release that kept nothing."""
    keys = [cost.key for cost in COSTS if cost.provisioned == EVERY_VM and old.get(cost.key) != new.get(cost.key)]
    return [from_to(key, old.get(key, []), new.get(key, [])) for key in keys if old]
