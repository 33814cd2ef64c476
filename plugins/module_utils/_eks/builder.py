"""Builds EKS clusters: a credential, and one cluster object that holds the node groups."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from .._aws.keys import AwsKeys
from .._core.compare import Difference, converge, restoring, with_overrides
from .._core.documents import Document, dig, without_nulls
from .._core.errors import Refused
from .._core.findings import Finding
from .._rancher import logins
from .._rancher.health import NOT_SHOWN
from .._rancher.logins import Vcenter
from .._rancher.lookup import the_one
from .._rancher.members import Health
from .._rancher.server import Server
from .._reconcile.builder import Builder, Step
from .._reconcile.engine import Engine, Wanted, target_of
from .._reconcile.moves import REPLACE, LivePool
from .._reconcile.settings.fixed import other_distribution
from .._reconcile.waiting import Waiter
from .._spec.distributions import EKS, EKS_CONFIG
from .._spec.model import Pool, Spec
from . import changes
from .payloads import eks_cluster, groups_of, node_group
from .store import EksClusters, eks_error, eks_health, users_of

CREDENTIAL_PART = "aws"
# The diagnosis of a cluster, by its keys and by whether this run made it.
DeadEnd = Callable[[Document, AwsKeys, bool], list[Finding]]


class EksBuilder(Builder):
    def __init__(self, server: Server, spec: Spec, keys: AwsKeys, adopt: bool, dead_end: DeadEnd) -> None:
        super().__init__(server, spec, Vcenter(), adopt, "")
        self.store = EksClusters(server.client, "clusters", "cluster")
        self._keys, self._dead_end = keys, dead_end
        self._latest: Document | None = None
        self._scaling: set[str] = set()
        self._errors_seen: dict[str, list[Finding]] = {}
        self._is_new: bool | None = None

    def observe(self) -> None:
        name = self.spec.name
        cluster = self.server.managed_cluster(name)
        if cluster is not None and not cluster.get(EKS_CONFIG):
            raise Refused([other_distribution(name, cluster.get("provider") or "of another kind", EKS)])
        self._accept(cluster)
        self._is_new = cluster is None if self._is_new is None else self._is_new
        self._groups = groups_of(cluster)
        # The plan is to take the size that an autoscaler chose for the one that is wanted.
        self._scaling = {pool.name for pool in self._counted if self._is_autoscaled(pool)}
        pools = (replace(pool, count=self._count(pool)) for pool in self._counted)
        self.spec = replace(self.spec, pools=tuple(pools))
        stale = {pool.name: changes.stale_fields(self._rolling(pool)) for pool in self._counted}
        self.pools = {
            name: LivePool(
                ("worker",),
                group.get("desiredSize") or 0,
                ours=name in self._owned_groups,
                applied=self.mark.counts.get(name),
                stale_fields=stale.get(name, ()),
            )
            for name, group in self._groups.items()
        }

    def _is_autoscaled(self, pool: Pool) -> bool:
        """The file gives a range, the live size lies in it, and the file's count has not been edited."""
        low, high = (pool.count or 0 if bound is None else bound for bound in (pool.min, pool.max))
        size = dig(self._groups.get(pool.name), "desiredSize", default=-1)
        return bool(low < high and low <= size <= high and self.mark.counts.get(pool.name) == pool.count)

    def _count(self, pool: Pool) -> int | None:
        return self._groups[pool.name]["desiredSize"] if pool.name in self._scaling else pool.count

    @property
    def _owned_groups(self) -> Document:
        return dict(dig(self.mark.fields, EKS_CONFIG, "nodeGroups", default={}))

    @property
    def cluster_id(self) -> str:
        return str(dig(self.cluster, "id", default=""))

    @property
    def running_version(self) -> str:
        # An imported cluster's own spec leaves it to AWS.
        return _version(dig(self.cluster, EKS_CONFIG)) or self.applied_version()

    def applied_version(self) -> str:
        """Not appliedSpec, which Rancher also records when the operator is merely slow to start."""
        upstream, wanted = _version(dig(self.cluster, "eksStatus", "upstreamSpec")), dig(self.cluster, EKS_CONFIG)
        at_rest = self.cluster is not None and eks_health(self.cluster, []).ready
        return (_version(wanted) if at_rest else "") or upstream

    def _wanted_group(self, pool: Pool, count: int) -> Document:
        return node_group(self.spec, pool, self.version, count, self._groups.get(pool.name))

    def _rolling(self, pool: Pool) -> list[Difference]:
        if pool.name not in self._groups:
            return []
        # Rancher reads no version from a group that AWS is updating.
        live = {"version": self.running_version.removeprefix("v"), **without_nulls(self._groups[pool.name])}
        owned = self._owned_groups.get(pool.name, {})
        target = converge(live, self._wanted_group(pool, 0), owned, self.store.replaced_maps)
        return changes.rolling_changes(live, target)

    def _payload(self, credential: str, groups: list[Document]) -> Document:
        document = eks_cluster(self.spec, self.version, credential, self.endpoints, groups, self.cluster)
        return self._with_live_defaults(document)

    def target(self) -> Document:
        payload = self._payload("", [self._wanted_group(pool, 0) for pool in self._counted])
        return target_of(self.store, self.cluster, payload)

    def refusals(self) -> Iterator[Finding]:
        if self.cluster is not None:
            yield from changes.refusals(self.cluster, self.target())

    def sync(self, engine: Engine, step: Step) -> None:
        groups, counts = [], {}
        for pool in self._counted:
            count, applied = step.count(pool.name, self._count(pool), self.pools.get(pool.name))
            group = self._wanted_group(pool, count)
            held = [] if step.move(pool.name, REPLACE) else self._rolling(pool)
            groups.append(with_overrides(group, restoring(held)))
            counts[pool.name] = pool.count if pool.name in self._scaling else applied
        for name, owned in self._owned_groups.items():
            if name in self._groups and name not in counts and not step.removes(name):
                groups.append(_only(self._groups[name], owned))
                counts[name] = self.pools[name].applied
        credential = self._credential(engine)
        wanted = Wanted(self._payload(credential, groups), counts=without_nulls(counts), holds=self._holds(step))
        cluster = engine.ensure(self.store, self.cluster, wanted)
        if not engine.preview:
            self.cluster = cluster
        for spare in self._own_credentials(CREDENTIAL_PART, {credential})[1:]:
            if not users_of(self.server, spare["id"]):
                engine.discard(self.server.credentials, spare)

    def _credential(self, engine: Engine) -> str:
        spec = self.spec
        if spec.rancher.credential:
            usable = [item for item in self._credentials if item.get(logins.AWS_CONFIG)]
            return str(the_one(usable, spec.rancher.credential, "AWS cloud credential")["id"])
        in_use = {dig(self.cluster, EKS_CONFIG, "amazonCredentialSecret")}
        payload = logins.aws_credential(f"{spec.name}-aws", self._keys, spec.eks.region)
        return self._ensure_credential(engine, CREDENTIAL_PART, payload, in_use)

    def health(self) -> Health:
        self._latest = self.store.get(self.cluster_id)
        if self._latest is None:
            return NOT_SHOWN
        return eks_health(self._latest, self.server.nodes.find(clusterId=self.cluster_id), self._scaling)

    def dead_end(self) -> list[Finding]:
        error = eks_error(self._latest or {})
        if self._latest and error and error not in self._errors_seen:
            self._errors_seen[error] = self._dead_end(self._latest, self._keys, bool(self._is_new))
        return self._errors_seen.get(error, [])

    def snapshot(self, waiter: Waiter) -> None:
        """AWS keeps etcd, so no move asks for one."""


def _version(config: Document | None) -> str:
    version = dig(config, "kubernetesVersion")
    return f"v{version}" if version else ""


def _only(live: Document, fields: Document) -> Document:
    """The part of a group that is ours, so that keeping it claims nothing more."""
    kept = {key: live[key] for key in fields if live.get(key) is not None}
    return {key: _only(value, fields[key]) if isinstance(value, dict) else value for key, value in kept.items()}
