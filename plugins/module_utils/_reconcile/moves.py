"""Changes that cost nodes: which ones a file asks for, who must agree to them, and whether etcd survives them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._core.findings import ERROR, WARNING, Finding
from .._core.wording import listed
from .._rancher.members import Health
from .._spec.model import Pool
from .changes import DELETES, REPLACES, Change
from .settings.protections import is_far_fewer

REPLACE, SHRINK, REMOVE = "replace", "shrink", "remove"


@dataclass(frozen=True)
class LivePool:
    roles: tuple[str, ...]
    count: int
    ours: bool = True
    applied: int | None = None  # the last count that we set
    stale_fields: Sequence[str] = ()  # the settings in which its VMs differ from the file, in words


@dataclass(frozen=True)
class Move:
    pool: str
    action: str
    nodes: int
    to: int  # the pool's count afterwards
    roles: tuple[str, ...]
    consent: str  # the variable that must name the pool, or ""
    reason: str

    @property
    def etcd(self) -> bool:
        return "etcd" in self.roles

    def as_change(self, cluster: str) -> Change:
        effect = REPLACES if self.action == REPLACE else DELETES
        return Change("pool", f"{cluster}/{self.pool}", self.action, effect, self.nodes)


def find_moves(pools: Sequence[Pool], live: Mapping[str, LivePool]) -> list[Move]:
    """In the order to make them: new VMs come up before others go for good, and servers before workers."""
    moves = []
    wanted = {pool.name: pool.count or 0 for pool in pools}
    weakens_etcd = _weakens_etcd(pools, live)
    for name, pool in sorted(live.items(), key=lambda item: (item[1].roles == ("worker",), item[0])):
        count = wanted.get(name)
        if count is None:
            if pool.ours:
                reason = "it is no longer in the file"
                moves.append(Move(name, REMOVE, pool.count, 0, pool.roles, "rancher_delete", reason))
            continue
        if count < pool.count:
            raised = pool.applied is None or pool.count > pool.applied
            weakens = weakens_etcd and "etcd" in pool.roles
            reason = f"its count falls from {pool.count} to {count}"
            reason += ", so that etcd survives fewer failures" if weakens else ""
            reason = f"someone else raised its count to {pool.count}" if raised else reason
            consent = "rancher_delete" if raised or not count or weakens or is_far_fewer(pool.count, count) else ""
            moves.append(Move(name, SHRINK, pool.count - count, count, pool.roles, consent, reason))
        if pool.stale_fields:
            nodes, reason = min(count, pool.count), f"its {listed(pool.stale_fields, 250)} changed"
            moves.append(Move(name, REPLACE, nodes, count, pool.roles, "rancher_replace" if nodes else "", reason))
    replaced = {move.pool for move in moves if move.action == REPLACE}
    return sorted(moves, key=lambda move: move.pool not in replaced)


def _weakens_etcd(pools: Sequence[Pool], live: Mapping[str, LivePool]) -> bool:
    """Counted from the most members that it has on the way, so that each step of the run judges alike."""
    before = {name: pool.count for name, pool in live.items() if "etcd" in pool.roles}
    after = {name: count for name, count in before.items() if not live[name].ours}
    after |= {pool.name: pool.count or 0 for pool in pools if "etcd" in pool.roles}
    most = sum(max(before.get(name, 0), after.get(name, 0)) for name in {*before, *after})
    return (sum(after.values()) - 1) // 2 < (most - 1) // 2


def ends_etcd_nodes(pools: Sequence[Pool], live: Mapping[str, LivePool], moves: Sequence[Move]) -> bool:
    """Whether every etcd node that is there before the first move is gone after the last."""
    ended = {move.pool for move in moves if move.etcd and move.nodes and (move.action == REPLACE or not move.to)}
    held = {name for name, pool in live.items() if "etcd" in pool.roles and pool.count}
    added = {pool.name for pool in pools if "etcd" in pool.roles and pool.count and pool.name not in live}
    return bool(ended) and held | added <= ended


def consent_findings(cluster: str, refused: Iterable[Move], in_place_only: bool, loses: bool) -> Iterator[Finding]:
    """Where the run `loses` a protection, the rest is not safe to apply either."""
    for move in refused:
        name, verb = f"{cluster}/{move.pool}", "replace" if move.action == REPLACE else "delete"
        loss = f"{verb} {move.nodes} {'node' if move.nodes == 1 else 'nodes'} of {name}, because {move.reason}"
        agree = f"To go ahead, set {move.consent}: [{name}]."
        if in_place_only:
            yield Finding("rancher/stale-pool", WARNING, name, f"Left as it is: the file would {loss}.", agree)
        else:
            fix = agree if loses else f"{agree} To apply only the rest, set rancher_in_place_only: true."
            yield Finding(f"rancher/{verb}-needs-consent", ERROR, name, f"This run would {loss}.", fix)


def pool_findings(cluster: str, pools: Sequence[Pool], live: Mapping[str, LivePool]) -> Iterator[Finding]:
    """What no consent can allow, and pools that are someone else's."""
    wanted = {pool.name: pool for pool in pools}
    new_etcd = [pool.name for pool in pools if pool.name not in live and "etcd" in pool.roles]
    for name, pool in live.items():
        where = f"{cluster}/{name}"
        if name in wanted and wanted[name].roles != pool.roles:
            yield roles_are_fixed(where, pool.roles)
        elif name not in wanted and not pool.ours:
            message = f"The pool {name} is not in the file. Someone else added it, so it is left alone."
            yield Finding("rancher/foreign-pool", WARNING, where, message, "Add it to the file to manage it.")
        elif name not in wanted and "etcd" in pool.roles and new_etcd:
            message = (
                f"The etcd pool {name} would go as {new_etcd[0]} comes. Renaming it so can lose all of etcd's data."
            )
            fix = f"Keep the name {name}; or add the new pool in one run and remove the old one in the next."
            yield Finding("etcd/pool-renamed", ERROR, where, message, fix)
    for role in ("etcd", "controlplane"):
        kept = [
            pool.count for name, pool in live.items() if role in pool.roles and name not in wanted and not pool.ours
        ]
        left = sum(kept) + sum(pool.count or 0 for pool in pools if role in pool.roles)
        if not left and any(pool.count for pool in live.values() if role in pool.roles):
            yield last_of_role(cluster, role)


def roles_are_fixed(where: str, roles: Sequence[str]) -> Finding:
    message = f"The pool's nodes have the roles {', '.join(roles)}, and a running node cannot change them safely."
    fix = "Add a pool with the new roles, then remove this one."
    return Finding("rancher/roles-cannot-change", ERROR, where, message, fix)


def last_of_role(where: str, role: str) -> Finding:
    message = f"No {role} node would be left, which ends the cluster."
    return Finding("etcd/last-member", ERROR, where, message, "Keep at least one, or use the destroy playbook.")


def no_snapshot(where: str, state: str) -> Finding:
    message = f"No snapshot preceded the change to {where}: the cluster was not ready, and the change may be its cure."
    return Finding("etcd/no-snapshot", WARNING, where, message, "Take one once it is ready.", state)


def quorum_findings(cluster: str, move: Move, health: Health) -> Iterator[Finding]:
    """Judged on live members, for the worst case: that the next one to go is a healthy one."""
    members = [member for member in health.members if member.etcd and member.joined]
    in_pool = [member for member in members if member.pool == move.pool]
    if not in_pool or (move.action == SHRINK and health.unjoined_go_first and len(in_pool) <= move.to):
        return
    healthy = sum(member.healthy for member in members)
    # A replacement joins before its predecessor goes, so a whole etcd, even of one member, keeps its majority.
    if move.action == REPLACE and healthy == len(members):
        return
    left = healthy - any(member.healthy for member in in_pool)
    if healthy <= len(members) // 2 or left <= (len(members) - 1) // 2:
        sick = ", ".join(member.name for member in members if not member.healthy)
        message = (
            f"{healthy} of {len(members)} etcd members are healthy, so taking one from {move.pool} could lose quorum."
        )
        fix = f"Repair {sick} first, or delete the machine in Rancher." if sick else "Add members first."
        yield Finding("etcd/quorum", ERROR, f"{cluster}/{move.pool}", message, fix)
