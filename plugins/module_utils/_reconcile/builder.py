"""What all ways of building a cluster share: credentials, the version, and the counts of pools."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .._cloud_config.for_pools import PoolCloudConfig
from .._core.compare import leaving_alone
from .._core.documents import Document, dig, filled
from .._core.errors import InputError, Refused
from .._core.findings import Finding, declare
from .._rancher import logins, versions
from .._rancher.logins import Vcenter
from .._rancher.lookup import the_one
from .._rancher.marks import Mark
from .._rancher.members import Health, Member
from .._rancher.server import Server
from .._rancher.stores import Store
from .._rule_engine.judge import Skip
from .._spec.consent import Consent
from .._spec.model import Endpoints, Spec
from . import identity
from .access import Access
from .engine import Engine, Wanted
from .identity import not_ours
from .moves import REMOVE, REPLACE, SHRINK, LivePool, Move
from .quorum import can_snapshot, no_snapshot
from .settings.defaults import overridden_defaults, unnamed_fields
from .settings.guards import OF_THE_CLUSTER
from .settings.protections import PLACES, VCENTER, holds_of
from .waiting import Waiter

BEING_DELETED = declare("rancher/being-deleted", "A cluster of this name, or this node, is still being deleted.")


@dataclass(frozen=True)
class Step:
    """The moves that one pass makes. Any other change that would cost a node is left out of it."""

    now: Sequence[Move] = ()
    later: Sequence[Move] = ()
    nodes: Document = field(default_factory=dict)  # for the cluster's mark

    def move(self, pool: str, action: str) -> Move | None:
        return next((move for move in self.now if (move.pool, move.action) == (pool, action)), None)

    def removes(self, pool: str) -> bool:
        return self.move(pool, REMOVE) is not None

    def count(self, pool: str, wanted: int | None, live: LivePool | None) -> tuple[int, int | None]:
        """The count to write, and the one to remember as ours. `wanted` is None for a pool that left the file."""
        if live is None:
            return wanted or 0, wanted
        shrink = self.move(pool, SHRINK)
        if shrink and shrink.to < live.count:
            return shrink.to, shrink.to
        # Growing before a replacement would make VMs only to throw them away.
        waits = any((move.pool, move.action) == (pool, REPLACE) for move in self.later)
        if wanted is None or wanted < live.count or (wanted > live.count and waits):
            return live.count, live.applied
        return wanted, wanted


class Builder(ABC):
    """Reads what Rancher holds of one cluster, and brings it to the Spec."""

    store: Store

    def __init__(self, server: Server, spec: Spec, vcenter: Vcenter, adopt: bool, cloud_config_url: str) -> None:
        self._cloud_config_url = cloud_config_url
        self.server, self.spec, self._login, self._adopt = server, spec, vcenter, adopt
        self.cluster: Document | None = None
        self.pools: dict[str, LivePool] = {}
        self.held_back: set[str] = set()  # keys of the file that the last sync found to wait for new nodes
        self._credentials: list[Document] = []
        self._file = spec  # `spec` may come to hold the counts of an autoscaler
        self._counted = [pool for pool in spec.pools if pool.count is not None]

    @abstractmethod
    def observe(self) -> None:
        """Read the cluster and its parts afresh. Raises Refused if it is not ours to change."""

    @abstractmethod
    def target(self) -> Document:
        """What the cluster object would become, apart from its pools and the ids of its logins."""

    def cloud_configs(self) -> list[tuple[str, str]]:
        """For each live pool, the one that it has and the one that the file gives."""
        return []

    @abstractmethod
    def refusals(self) -> Iterator[Finding]:
        """What the live cluster forbids, apart from its pools."""

    @abstractmethod
    def sync(self, engine: Engine, step: Step) -> None:
        """Write what differs from the last observation."""

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def snapshot(self, waiter: Waiter) -> None:
        """Take an etcd snapshot and wait for it."""

    @property
    @abstractmethod
    def cluster_id(self) -> str: ...

    @property
    @abstractmethod
    def running_version(self) -> str: ...

    @abstractmethod
    def applied_version(self) -> str:
        """What the nodes last finished installing, or "" if that is unknown."""

    def snapshot_before_upgrade(self, waiter: Waiter) -> list[Finding]:
        """Kubernetes cannot be downgraded, so a snapshot is the only way back."""
        spec = self.spec
        if self.running_version in ("", self.version) or spec.distribution.hosted or not spec.etcd.snapshots:
            return []
        health = self.health()
        if not can_snapshot(health, has_run=bool(self.applied_version())):
            has_etcd = any(member.etcd and member.joined for member in health.members)
            return [no_snapshot(spec.name, health.message)] if has_etcd else []
        self.snapshot(waiter)
        self.observe()
        return []

    def advice(self) -> Iterable[Finding]:
        """What this Rancher would make of the file, as far as `skip` may drop it."""
        return ()

    def access(self) -> Access:
        metadata = self.store.metadata(self.cluster) if self.cluster else {}
        creator = metadata.get("creatorId") or dig(metadata, "annotations", "field.cattle.io/creatorId", default="")
        return Access(self.server, self.spec, self.cluster_id, creator, self.mark.holds.get("members", ()))

    def in_the_way(self, skip: Skip, consent: Consent) -> Iterable[Finding]:
        """The operations, under way or past, that a write to the cluster as last observed would cut across."""
        return ()

    def unconfirmed(self, members: Sequence[Member]) -> str:
        """Which of these nodes, of a cluster at rest, have yet to apply its settings. Raises Refused if they cannot."""
        return ""

    def retry_failed_plans(self, members: Sequence[Member]) -> bool:
        """Whether it has asked Rancher to."""
        return False

    def dead_end(self) -> list[Finding]:
        """Why the cluster, as `health` last saw it, will never be ready. A machine's own error is the waiter's."""
        return []

    @property
    def mark(self) -> Mark:
        return self.store.mark(self.cluster) or Mark("", "")

    @property
    def version(self) -> str:
        asked = self.spec.kubernetes_version
        if self.running_version and versions.satisfies(self.running_version, asked):
            return self.running_version
        return self._offered_version

    @cached_property
    def _offered_version(self) -> str:
        offered, default = self.server.kubernetes_versions(self.spec.distribution)
        return versions.choose(self.spec.kubernetes_version, offered, default, self.spec.distribution)

    @cached_property
    def vcenter(self) -> Vcenter:
        if not self.spec.uses_vcenter:
            return Vcenter("", 443)
        if self.spec.has_own_nodes:  # Rancher never logs in, so the address is enough
            if not self._login.host:
                raise InputError("vCenter's address is not set. Set vmware_host, or VMWARE_HOST in the environment.")
            return self._login
        if self.spec.rancher.credential:
            config = self._named_credential()[logins.VSPHERE_CONFIG]
            return Vcenter(config.get("vcenter") or "", int(config.get("vcenterPort") or 443))
        return self._login.complete()

    @cached_property
    def endpoints(self) -> Endpoints:
        return Endpoints.from_urls(self.server.url_for_nodes, self.vcenter.host)

    @cached_property
    def _guest(self) -> PoolCloudConfig:
        return PoolCloudConfig(self.spec, self.endpoints)

    def vcenter_findings(self, moved_from: Collection[str]) -> Iterator[Finding]:
        known = identity.vcenters_of(item for item in self._credentials if item["id"] in self._logins_in_use())
        for current in self._vcenter_address():
            known = known or set(self.mark.holds.get(VCENTER, ()))
            yield from identity.vcenter_findings(self.spec.name, known, current, moved_from)

    def _vcenter_address(self) -> list[str]:
        return [identity.address(self.vcenter.host, self.vcenter.port)] if self.vcenter.host else []

    def _logins_in_use(self) -> set[str]:
        """The ids of the cloud credentials that the cluster depends on."""
        return set()

    def _with_live_defaults(self, document: Document) -> Document:
        if self.cluster is None:
            return document
        unnamed = unnamed_fields(self.spec, self.cluster, self.mark.holds)
        return leaving_alone(document, self.cluster, self.mark.fields, unnamed)

    def _holds(self, step: Step) -> dict[str, list[str]]:
        """While a pool is stale, its VMs still have what the file gave before."""
        new = holds_of(self.spec)
        if any(pool.stale_fields and not step.move(name, REPLACE) for name, pool in self.pools.items()):
            kept = {key: held for key, held in self.mark.holds.items() if key not in (*OF_THE_CLUSTER, *PLACES)}
            return kept | {key: new[key] for key in OF_THE_CLUSTER if key in new}
        return new | overridden_defaults(self.spec) | filled({VCENTER: self._vcenter_address()})

    def _accept(self, cluster: Document | None) -> None:
        name = self.spec.name
        if cluster is not None and self.store.is_leaving(cluster):
            message, fix = f"Rancher is still deleting a cluster named {name}.", "Run again once it is gone."
            raise Refused([BEING_DELETED.error("name", message, fix)])
        if cluster is not None and not (self._adopt or self.store.owned_by(name, cluster)):
            raise Refused([not_ours("cluster", name, "rancher_adopt: true")])
        self.cluster = cluster
        self._credentials = self.server.credentials.find()

    def _named_credential(self) -> Document:
        usable = [item for item in self._credentials if item.get(logins.VSPHERE_CONFIG)]
        return the_one(usable, self.spec.rancher.credential, "vSphere cloud credential")

    def _own_credentials(self, part: str, in_use: Collection[str]) -> list[Document]:
        """The one to keep comes first. There are several only after two runs at once."""
        marks = ((item, self.server.credentials.mark(item)) for item in self._credentials)
        ours = [item for item, mark in marks if mark and (mark.owner, mark.part) == (self.spec.name, part)]
        return sorted(ours, key=lambda item: item["id"] not in in_use)

    def _ensure_credential(self, engine: Engine, part: str, payload: Document, in_use: Collection[str]) -> str:
        live = next(iter(self._own_credentials(part, in_use)), None)
        return str(dig(engine.ensure(self.server.credentials, live, Wanted(payload, part)), "id"))

    def _vsphere_credential(self, engine: Engine, in_use: Collection[str]) -> str:
        if self.spec.has_own_nodes:
            return ""
        if self.spec.rancher.credential:
            return str(self._named_credential()["id"])
        payload = logins.vsphere_credential(f"{self.spec.name}-vsphere", self.vcenter)
        return self._ensure_credential(engine, "vsphere", payload, in_use)

    def _prune_credentials(self, engine: Engine, in_use: Collection[str]) -> None:
        # The first vSphere credential stays even when unused: deleting the VMs that were made with it needs it.
        for spare in (*self._own_credentials("vsphere", in_use)[1:], *self._own_credentials("s3", in_use)):
            if spare["id"] not in in_use:
                engine.discard(self.server.credentials, spare)
