"""Whether etcd and the control plane survive the loss of a node. It is judged on live members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._core.findings import Finding, declare
from .._rancher.members import Health, Member

QUORUM = declare("etcd/quorum", "The change could lose etcd's majority.")
LAST_MEMBER = declare("etcd/last-member", "No etcd or control plane node would be left.")
NO_SNAPSHOT = declare("etcd/no-snapshot", "The cluster was too broken for the snapshot that precedes a change to etcd.")


def quorum_findings(
    where: str, going: str, members: Sequence[Member], *, is_healthy: bool, for_good: bool = True
) -> Iterator[Finding]:
    """`members` are etcd's, with the one that goes. One that only restarts stays a member, and may be the only one."""
    size, healthy = len(members), sum(member.healthy for member in members)
    left = healthy - is_healthy
    if for_good:
        safe = healthy > size // 2 and left > (size - 1) // 2
    else:
        safe = not is_healthy or healthy == size or left > size // 2
    if not safe:
        sick = ", ".join(member.title for member in members if not member.healthy)
        message = f"{healthy} of {size} etcd members are healthy, so losing {going} could cost quorum."
        fix = f"Repair {sick} first, or delete the machine in Rancher." if sick else "Add members first."
        yield QUORUM.error(where, message, fix)


def last_of_role(where: str, role: str) -> Finding:
    message = f"No {role} node would be left, which ends the cluster."
    return LAST_MEMBER.error(where, message, "Keep at least one, or use the destroy playbook.")


def can_snapshot(health: Health, *, has_run: bool) -> bool:
    """Rancher waits for each etcd node to take it, and does nothing else meanwhile."""
    members = [member for member in health.members if member.etcd]
    return health.ready or (has_run and bool(members) and all(member.healthy for member in members))


def no_snapshot(where: str, state: str) -> Finding:
    message = f"No snapshot preceded the change to {where}: the cluster was not ready, and the change may be its cure."
    return NO_SNAPSHOT.warning(where, message, "Take one once it is ready.", state)
