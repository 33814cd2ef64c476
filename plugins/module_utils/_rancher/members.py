"""A cluster's live state, in one shape for all distributions."""

from __future__ import annotations

from dataclasses import dataclass, field

from .node_labels import HOST_LABEL


@dataclass(frozen=True)
class Member:
    id: str  # a recreated node may get the same name
    name: str
    pool: str
    etcd: bool = False
    joined: bool = False  # it is, or was, a Kubernetes node
    healthy: bool = False
    current: bool = True  # made from the pool's present machine config
    address: str = ""
    message: str = ""
    error: str = ""
    kubelet: str = ""  # the version that it reports
    plan_failed_at: str = ""

    @property
    def title(self) -> str:
        """The name under which the user knows it."""
        return self.name


@dataclass(frozen=True)
class CustomNode(Member):
    """A host that registered itself. `pool` is what its label says."""

    roles: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)  # as it registered
    taints: tuple[str, ...] = ()  # as key=value:effect
    agent_id: str = ""  # the host's cattle-id; RKE1 has none
    leaving: bool = False

    @property
    def title(self) -> str:
        return self.labels.get(HOST_LABEL) or self.name


@dataclass(frozen=True)
class Health:
    ready: bool = False  # Rancher's own verdict, on the spec as it now stands
    message: str = ""
    members: tuple[Member, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)
    unjoined_go_first: bool = False  # when a pool shrinks

    def of(self, pool: str) -> list[Member]:
        return [member for member in self.members if member.pool == pool]

    @property
    def unsettled(self) -> set[str]:
        """The pools that are still growing, shrinking, rolling or failing."""
        pools = {*self.counts, *(member.pool for member in self.members if member.pool)}
        return {
            pool
            for pool in pools
            if len(self.of(pool)) != self.counts.get(pool, 0)
            or not all(member.healthy and member.current for member in self.of(pool))
        }

    def is_losing(self, pool: str) -> bool:
        """Whether a node of the pool is on its way out."""
        return sum(member.joined for member in self.of(pool)) > self.counts.get(pool, 0)

    @property
    def settled(self) -> bool:
        return self.ready and not self.unsettled

    def __str__(self) -> str:
        done = (
            f"{pool} {sum(member.healthy and member.current for member in self.of(pool))}/{count}"
            for pool, count in self.counts.items()
        )
        busy = [member for member in self.members if member.error or (member.message and not member.healthy)]
        first = min(busy, key=lambda member: not member.error, default=None)
        parts = (", ".join(done), self.message, f"{first.name}: {first.error or first.message}" if first else "")
        return "; ".join(part for part in parts if part)
