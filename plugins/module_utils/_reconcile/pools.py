"""Pools with a count: first all that costs no node, then one move at a time, each on a cluster at rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._core.documents import dig
from .._core.errors import Refused, refuse_on_error
from .._core.findings import errors_among
from .._core.runner import Result, Task
from .._rancher.members import Health, Member
from .._spec.consent import Consent
from .._spec.distributions import RKE1
from .builder import Builder, Step
from .folders import make_folders
from .moves import REMOVE, REPLACE, SHRINK, Move, ends_etcd_nodes, find_moves, move_findings
from .plan import Plan, plan_changed
from .preview import preview, weigh_removals
from .quorum import no_snapshot
from .run import Run
from .settings.protections import unkept_findings
from .waiting import polls_after


@dataclass(frozen=True)
class PoolsPlan(Plan):
    moves: Sequence[Move] = ()  # those that may be made


def plan_pools(task: Task, builder: Builder) -> PoolsPlan:
    spec, consent = builder.spec, Consent.of(builder.spec.name, task.params)
    moves = find_moves(spec.pools, builder.pools)
    refused = [move for move in moves if not consent.covers(move.consent, move.pool)]
    # A replacement is counted from the shrunken pool, so it cannot go ahead of a shrink that was refused.
    unshrunk = {move.pool for move in refused if move.action == SHRINK and consent.in_place_only}
    allowed = [move for move in moves if move not in refused and move.pool not in unshrunk]
    removals, findings = weigh_removals(task, builder, builder.pools)
    for move in refused:
        loss = f"{move.loss} of {spec.name}/{move.pool}, because {move.reason}"
        findings.append(consent.lacking(move.consent, move.pool, loss, rest_is_safe=not removals))
    if any(move.etcd for move in allowed) and not errors_among(findings):
        health = builder.health()
        # While a member is leaving the count is in flux; the step itself checks again once it has gone.
        if not any(map(health.is_losing, health.unsettled)):
            findings += (found for move in allowed if move.etcd for found in move_findings(spec.name, move, health))
    # A refused run shows all that the file asks for, so that the user sees what they would agree to.
    shown = allowed if consent.in_place_only else moves
    objects = preview(task, builder, Step(now=shown))
    if ends_etcd_nodes(spec.pools, builder.pools, shown):
        too_late = "etcd.s3" in builder.held_back and not dig(builder.cluster, "spec", "rkeConfig", "etcd", "s3")
        findings += unkept_findings(spec, s3_comes_later=too_late)
    changes = [*objects.changes, *(move.as_change(spec.name) for move in shown)]
    changes += removals if changes else ()  # else they wait with their stale pools
    stale = sorted({move.pool for move in refused})
    return PoolsPlan(spec.name, changes, [*findings, *objects.findings], stale, moves=allowed)


class PoolsRun(Run[PoolsPlan]):
    _snapshot_taken = False
    _changes_awaited = 0
    _excused_through = 0

    def _apply(self) -> Result:
        if self.plan.changes:
            self.engine.changes += make_folders(self.task, self.builder.spec)
            self.engine.findings += self.builder.snapshot_before_upgrade(self.waiter)
            self._write(Step(later=self.plan.moves), observed=True)
        pending = self._in_order(self.plan.moves)
        while pending:
            self._make(pending[0], pending[1:])
            del pending[0]
        if self.task.params["wait"]:
            self._wait_until_ready()
            if self.plan.moves:
                self._write(Step())  # removes what the nodes that have now gone were still using
        return {}

    def _wait_until_ready(self) -> None:
        def poll() -> tuple[bool, str]:
            health = self._health()
            refuse_on_error(self.builder.dead_end())
            awaited = self.builder.unconfirmed(health.members) if health.settled else str(health)
            return health.settled and not awaited, awaited

        self.waiter.until("the cluster", poll, self._hold())
        if self.builder.held_back:  # the nodes that it waited for may now be gone
            self._write(Step())
            self.waiter.until("the cluster", poll, self._hold())

    def _in_order(self, moves: Sequence[Move]) -> list[Move]:
        """Failing pools go first, above all those that never got a node: the others could wait for them for ever."""
        if not moves:
            return []
        health = self.builder.health()

        def rank(move: Move) -> tuple[bool, bool, bool]:
            failing = move.pool in health.unsettled
            # Rancher holds an etcd node until all others have a new plan, which one that is down never takes.
            frees_etcd = failing and not move.etcd and move.action != REPLACE
            return _has_nodes(health, move.pool), not failing, not frees_etcd

        return sorted(moves, key=rank)

    def _make(self, move: Move, later: Sequence[Move]) -> None:
        if move.pool not in self.builder.pools:  # another run has removed it since the plan
            return
        count = self.builder.pools[move.pool].count
        # etcd gives up one member at a time.
        stops = list(range(count - 1, move.to, -1)) if move.etcd and move.action != REPLACE else []
        if move.action == REMOVE and count and self.builder.spec.distribution is RKE1:
            stops.append(0)  # RKE1 drains a node only while its pool exists
        for step in [*(replace(move, action=SHRINK, to=stop) for stop in stops), move]:
            self._await_turn(step, {move.pool, *(other.pool for other in later)})
            self.waiter.progress.say(
                f"{step.action} the pool {step.pool}" + (f" to {step.to}" if step.action == SHRINK else "")
            )
            rest = later if step is move else [move, *later]
            self._write(Step([step], rest), check=lambda: self._refuse_if_grown(move))

    def _await_turn(self, move: Move, pending: set[str]) -> None:
        health = Health()

        def poll() -> tuple[bool, str]:
            nonlocal health
            health = self._health(spared=pending)
            return not _has_nodes(health, move.pool) or _at_rest(health, move.pool, pending), str(health)

        goal = f"the cluster to be at rest before changing {move.pool}"
        self.waiter.until(goal, poll, self._hold())
        if not (move.etcd and _has_nodes(health, move.pool)):
            return
        refuse_on_error(move_findings(self.builder.spec.name, move, health))
        if self._snapshot_taken or not self.builder.spec.etcd.snapshots:
            return
        if not health.ready:
            self.engine.findings.append(no_snapshot(f"{self.builder.spec.name}/{move.pool}", health.message))
            return
        self.builder.snapshot(self.waiter)
        self._snapshot_taken = True
        self._await_turn(move, pending)

    def _refuse_if_grown(self, planned: Move) -> None:
        """Consent was for the plan. If someone has scaled the pool since, the move would cost more than was agreed."""
        spec, consent = self.builder.spec, Consent.of(self.plan.cluster, self.task.params)
        for move in find_moves(spec.pools, self.builder.pools):
            if (move.pool, move.action) == (planned.pool, planned.action) and (
                move.nodes > planned.nodes or not consent.covers(move.consent, move.pool)
            ):
                raise Refused([plan_changed(spec.name, f"{move.pool}: {move.nodes} nodes, planned {planned.nodes}")])

    def _health(self, spared: set[str] | None = None) -> Health:
        health = self.builder.health()
        if self.existed and self._excused_through < len(self.engine.changes):
            self._excused_through = len(self.engine.changes)
            self.watch.excused = {member.id for member in health.members}
        self._tend(health.members)
        self.watch.check(health.members, spared or ())
        return health

    def _hold(self) -> int:
        written, self._changes_awaited = self.engine.changes[self._changes_awaited :], len(self.engine.changes)
        return polls_after(written if self.existed else ())


def _has_nodes(health: Health, pool: str) -> bool:
    # With no answer about the pool, assume the worst.
    unknown = pool not in health.counts or (health.ready and not health.members)
    return unknown or any(member.joined for member in health.of(pool))


def _at_rest(health: Health, pool: str, pending: set[str]) -> bool:
    """Nothing else is moving. A pending pool may be failing, since its own move may be the cure."""
    for name in health.unsettled:
        members = health.of(name)
        if name not in pending or (health.is_losing(name) and not (name == pool and _is_stuck_rolling(members))):
            return False
        if (
            name != pool
            and not all(member.current for member in members)
            and not any(member.error for member in members)
        ):
            return False
    return health.ready or bool(health.unsettled)


def _is_stuck_rolling(members: Sequence[Member]) -> bool:
    """The old nodes are well, and the new one joined but is not. In etcd that member would count towards quorum."""
    old = [member for member in members if not member.current]
    sick = any(member.current and not member.healthy for member in members)
    return bool(old) and sick and all(member.healthy and not member.etcd for member in old)
