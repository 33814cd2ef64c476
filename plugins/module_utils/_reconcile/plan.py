"""The read-only half of `create`: what would change, what it would cost, and whether the run may go ahead."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from .._core.documents import dig
from .._core.findings import ERROR, Finding, errors_among, worst_first
from .._core.masking import Masker
from .._core.runner import Result
from .._rancher.marks import slow_hash
from .._rancher.versions import numbers, version_findings
from .._rule_engine.judge import Skip
from .builder import Builder, Step
from .changes import Change, as_diff
from .consent import Consent
from .engine import Engine
from .moves import SHRINK, Move, consent_findings, ends_etcd_nodes, find_moves, pool_findings, quorum_findings
from .settings.protections import find_losses, loss_findings, unkept_findings


@dataclass(frozen=True)
class Plan:
    cluster: str
    changes: list[Change]
    moves: list[Move]  # those that may be made
    stale_pools: list[str]
    findings: list[Finding]
    vm_digest: str = ""  # of the plan for the VMs that we clone, which knows more than its changes show

    @cached_property
    def digest(self) -> str:
        """Names exactly these changes, from these live values. A hosted URL is left out: a preview cannot know it."""
        described = [
            (
                change.as_dict()["effect"],
                change.kind,
                change.name,
                change.action,
                [item for item in change.differences if item[0][-1] != "cloudinit"],
            )
            for change in self.changes
        ]
        return slow_hash(described, salt=self.cluster + self.vm_digest, rounds=200_000 if described else 1)[:16]


def make_plan(builder: Builder, consent: Consent, masker: Masker) -> Plan:
    """From the builder's last observation."""
    spec = builder.spec
    moves = find_moves(spec.pools, builder.pools)
    refused = [move for move in moves if not consent.covers(move.consent, spec.name, move.pool)]
    # A replacement is counted from the shrunken pool, so it cannot go ahead of a shrink that was refused.
    unshrunk = {move.pool for move in refused if move.action == SHRINK and consent.in_place_only}
    allowed = [move for move in moves if move not in refused and move.pool not in unshrunk]
    removals, findings = weigh_removals(builder, consent, builder.pools)
    findings += consent_findings(spec.name, refused, consent.in_place_only, loses=bool(removals))
    if any(move.etcd for move in allowed) and not errors_among(findings):
        health = builder.health()
        # While a member is leaving the count is in flux; the step itself checks again once it has gone.
        if not any(map(health.is_losing, health.unsettled)):
            findings += (found for move in allowed if move.etcd for found in quorum_findings(spec.name, move, health))
    # A refused run shows all that the file asks for, so that the user sees what they would agree to.
    shown = allowed if consent.in_place_only else moves
    preview = Engine(spec.name, masker, preview=True)
    builder.sync(preview, Step(now=shown))
    if ends_etcd_nodes(spec.pools, builder.pools, shown):
        too_late = "etcd.s3" in builder.held_back and not dig(builder.cluster, "spec", "rkeConfig", "etcd", "s3")
        findings += unkept_findings(spec, s3_comes_later=too_late)
    changes = [*preview.changes, *(move.as_change(spec.name) for move in shown)]
    changes += removals if changes else ()  # else they wait with their stale pools
    stale = sorted({move.pool for move in refused})
    return Plan(spec.name, changes, allowed, stale, [*findings, *preview.findings])


def weigh_removals(builder: Builder, consent: Consent, members: Collection[str]) -> tuple[list[Change], list[Finding]]:
    """The protections that would go, and all that stands in the way. `members` are the live pools, or the hosts."""
    spec, findings = builder.spec, standing_findings(builder)
    if builder.cluster is None:
        return [], findings
    findings += builder.vcenter_findings(consent.moved_from)
    names = {*members, *(pool.name for pool in spec.pools)}
    found = find_losses(spec, (builder.cluster, builder.target()), builder.mark.holds, builder.cloud_configs(), names)
    losses = [loss for loss in found if loss.key not in {finding.where for finding in errors_among(findings)}]
    findings += [*loss_findings(spec.name, losses, consent.delete), *consent.unmatched(spec.name, names)]
    return [loss.as_change() for loss in losses], findings


def standing_findings(builder: Builder) -> list[Finding]:
    """What the live cluster forbids, whatever the user agrees to."""
    spec = builder.spec
    running = builder.running_version
    if running and numbers(builder.version) > numbers(running):
        running = builder.applied_version() or running  # the last upgrade may not have ended
    return [
        *builder.refusals(),
        *version_findings(spec, running, builder.version),
        *pool_findings(spec.name, spec.pools, builder.pools),
    ]


def verdicts(plan: Plan, skip: Skip, agreed_digest: str | None) -> list[Finding]:
    # `skip` cannot stand in for consent, so the plan's errors stay.
    findings = [finding for finding in plan.findings if finding.severity == ERROR or not skip.drops(finding)]
    if agreed_digest and plan.changes and agreed_digest.strip() != plan.digest:
        findings.append(plan_changed(plan.cluster, f"its digest is now {plan.digest}"))
    return findings


def report(builder: Builder, plan: Plan) -> Result:
    return {
        "name": builder.spec.name,
        "id": builder.cluster_id,
        "kubernetes_version": builder.version,
        "server_url": builder.server.url_for_nodes,
        "vcenter": builder.vcenter.host,
        "plan": [change.as_dict() for change in plan.changes],
        "plan_digest": plan.digest,
        "stale_pools": plan.stale_pools,
        "diff": as_diff(plan.changes),
    }


def deferred(builder: Builder, plan: Plan, findings: Iterable[Finding]) -> Result:
    """For a call that leaves the plan to a later one."""
    return {**report(builder, plan), "changed": False, "plan": [], "diff": [], "findings": listed(findings)}


def listed(findings: Iterable[Finding]) -> list[dict[str, str]]:
    return [finding.as_dict() for finding in worst_first(findings)]


def plan_changed(cluster: str, evidence: str) -> Finding:
    message = "The plan is no longer the one that was agreed to: the file, a login or the cluster has changed since."
    fix = "Preview again with --check --diff, and use the new rancher_plan_digest."
    return Finding("rancher/plan-changed", ERROR, cluster, message, fix, evidence)


def not_previewed(cluster: str) -> Finding:
    message = f"Only a previewed plan may be applied, and no digest was given for {cluster}."
    fix = "Run the whole workflow; or preview with --check --diff, and set rancher_plan_digest."
    return Finding("rancher/not-previewed", ERROR, cluster, message, fix)
