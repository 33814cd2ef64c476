"""Takes a cluster back to one of its etcd snapshots."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._cluster import snapshots
from ..._cluster.records import RESTORED, Record, read_record, with_record
from ..._cluster.requests import CERTIFICATES, DONE, ENCRYPTION_KEYS, RESTORE, SNAPSHOT, busy
from ..._cluster.snapshots import LOCAL, Snapshot, snapshots_of
from ..._core.documents import Document, filled
from ..._core.errors import InputError, Refused, refuse_on_error
from ..._core.findings import Finding, declare
from ..._core.runner import Result, Task
from ..._core.text import closest, shorten
from ..._core.wording import duration, listed
from ..._rancher.clusters import rke_config
from ..._rancher.custom_nodes import Machines
from ..._rancher.versions import numbers
from ..._reconcile.changes import Change
from ..._reconcile.quorum import NO_SNAPSHOT
from ..._spec.costs import RESTARTS
from .operation import NOT_READY, REMEMBERED, Operation

NEEDS_CONSENT = declare("etcd/restore-needs-consent", "`rancher_confirm` does not name the cluster to restore.")
NO_SUCH_SNAPSHOT = declare("etcd/no-such-snapshot", "Rancher lists no such snapshot of the cluster.")
UNREACHABLE = declare("etcd/snapshot-unreachable", "The snapshot failed, or its file is out of reach.")
ALREADY_RESTORED = declare(
    "etcd/already-restored", "This snapshot was restored within the last day, so it is not again."
)
FAILED = declare("etcd/restore-failed", "A node could not restore the snapshot.")

LATEST = "latest"
_KEPT = 50


def restore(task: Task) -> Result:
    operation = Operation(task, RESTORE.field)
    return operation.outcome(lambda: _restore(operation))


def _restore(operation: Operation) -> Result:
    name, params = operation.name, operation.task.params
    if not (asked := params["snapshot"].strip()):
        raise InputError(f"Name the snapshot to restore, or {LATEST}.")
    operation.require_planner("restore", "Use Rancher's page of the cluster, or the tool that made it.")
    offered, running = snapshots_of(operation.server, name), RESTORE.asked(operation.cluster).get("name", "")
    names = {LATEST, running, *(each.file for each in offered if each.name == running)}
    if operation.is_asked(RESTORE) and asked in names:
        operation.say_joined(f"the restore of {running}")
        operation.changes.append(Change("cluster", name, "restore", RESTARTS))
        return {"restored": running} if operation.task.check_mode else _finish(operation, running)

    chosen, last = _choose(operation, offered, asked), read_record(operation.cluster, RESTORED)
    is_done = RESTORE.phase(operation.cluster, operation.plane) == DONE and running == last.subject
    if is_done and chosen.name == running and last.is_within(REMEMBERED) and not params["repeat"]:
        message = f"{chosen.name} was restored {duration(time.time() - last.at)} ago, so nothing was done."
        operation.findings.append(
            ALREADY_RESTORED.warning(name, message, "To restore it again, set rancher_repeat: true.")
        )
        return {"restored": running, "summary": message}

    version = (
        "" if params["keep_version"] or chosen.kubernetes_version == operation.version else chosen.kubernetes_version
    )
    obstacles = _in_the_way(operation)
    is_skipped = operation.skip.covers(snapshots.FAILED.id) or len(obstacles) < len(operation.others())
    takes_snapshot = (
        not (is_skipped or RESTORE.is_under_way(operation.cluster, operation.plane)) and operation.can_snapshot()
    )
    told = _described(operation, chosen, version)
    operation.changes += [Change("cluster", name, "snapshot")] * takes_snapshot
    operation.changes.append(Change("cluster", name, "restore", RESTARTS))
    if not takes_snapshot:
        message = f"No snapshot is taken of what {name} holds now, so this restore cannot be undone."
        operation.findings.append(
            NO_SNAPSHOT.warning(name, message, "Rancher takes one only while all of etcd is well.")
        )
    findings = [*obstacles, *operation.overridden(RESTORE), *_refusals(operation, chosen, version)]
    if not (operation.task.check_mode or name in map(str.strip, params["confirm"])):
        findings.append(NEEDS_CONSENT.error(name, told, f"To go ahead, set rancher_confirm: {name}."))
    operation.judge(findings)
    if operation.task.check_mode:
        return {"restored": chosen.name, "snapshot": chosen.as_dict(), "summary": told}

    operation.waiter.progress.say(told)
    way_round = f"To restore without one, set rancher_skip: [{snapshots.FAILED.id}]."
    safety = operation.take_snapshot(chosen.name, way_round) if takes_snapshot else []
    operation.write(lambda: _request(operation, chosen, version, safety))
    return {"snapshot": chosen.as_dict(), **_finish(operation, chosen.name)}


def _choose(operation: Operation, offered: Sequence[Snapshot], asked: str) -> Snapshot:
    """`latest` is never the snapshot that preceded a restore: that would undo it."""
    if asked == LATEST:
        begun, left_out = operation.record, read_record(operation.cluster, RESTORED).snapshots
        usable = (each for each in offered if each.good and each.name not in left_out)
        asked = begun.subject if begun.subject and not begun.generation else next((each.file for each in usable), "")
    # One file may be both on a node and in S3.
    there = {node.name for node in _nodes(operation).all() if not node.leaving}
    found = [each for each in offered if asked in (each.name, each.file)]
    if found:
        return max(found, key=lambda each: (each.good, each.storage != LOCAL or each.node in there))
    good = [each.name for each in offered if each.good]
    meant = closest(asked, good)
    fix = f"Did you mean {meant}?" if meant else f"The newest are {listed(good, 300)}." if good else "See cluster_info."
    message = f"Rancher lists no {f'snapshot {shorten(asked)}' if asked else 'good snapshot'} of {operation.name}."
    raise Refused([NO_SUCH_SNAPSHOT.error("rancher_snapshot", message, fix)])


def _nodes(operation: Operation) -> Machines:
    return Machines(operation.server, operation.name, operation.cluster)


def _described(operation: Operation, chosen: Snapshot, version: str) -> str:
    place = f"on the node {chosen.node}" if chosen.storage == LOCAL else f"at {shorten(chosen.location) or 'S3'}"
    back = f" Kubernetes goes back from {operation.version} to {version}." if version else ""
    return (
        f"The restore stops every node of {operation.name}, and loses what has changed in Kubernetes since "
        f"{chosen.name}. That is {duration(chosen.age)} old, and Rancher lists it {place}.{back}"
    )


def _in_the_way(operation: Operation) -> list[Finding]:
    """A restore is the way out of an operation that is stuck, so these can be skipped."""
    is_running = RESTORE.is_under_way(operation.cluster, operation.plane)
    other = f"the restore of {RESTORE.asked(operation.cluster).get('name')}"
    return operation.skip.apply([*operation.others(), *[busy(operation.name, other, "restore")] * is_running])


def _refusals(operation: Operation, chosen: Snapshot, version: str) -> Iterator[Finding]:
    name, nodes = operation.name, [node for node in _nodes(operation).all() if not node.leaving]
    s3, other = rke_config(operation.cluster, "etcd", "s3"), "Choose another snapshot; cluster_info lists them."
    if not chosen.good:
        yield UNREACHABLE.error(
            name, f"{chosen.name} cannot be used: {shorten(chosen.message, 200) or 'it failed'}.", other
        )
    elif chosen.storage == LOCAL and chosen.node not in (node.name for node in nodes if node.etcd):
        yield UNREACHABLE.error(name, f"{chosen.name} lies on {chosen.node}, which is no longer an etcd node.", other)
    elif chosen.storage != LOCAL and not s3:
        message = f"{chosen.name} lies in S3, and the cluster has no S3 settings with which to fetch it."
        yield UNREACHABLE.error(name, message, "Put etcd.s3 back, and run create first.")
    if numbers(version)[:2] < (1, 25) <= numbers(operation.version)[:2] and version:
        message = f"Rancher restores no snapshot of {version} on a cluster of Kubernetes 1.25 or later."
        yield UNREACHABLE.error(name, message, other)
    if not any(node.etcd for node in nodes):
        yield NOT_READY.error(name, f"{name} has no etcd node to restore on.", "Add one, and run again.")
    # Without a working API, no node can be told from one that is down.
    if down := [node.name for node in nodes if node.joined and not node.healthy]:
        message = f"Rancher stops all nodes, and then waits for each for ever. These may be down: {listed(down, 160)}."
        fix = f"Remove a node that is gone for good. If they are up, set rancher_skip: [{NOT_READY.id}]."
        is_known = any(node.healthy and node.etcd for node in nodes)
        doubt = NOT_READY.warning(name, message, "If one is gone for good, delete its machine in Rancher.")
        yield from operation.skip.apply([NOT_READY.error(name, message, fix) if is_known else doubt])


def _request(operation: Operation, chosen: Snapshot, version: str, safety: Sequence[Snapshot]) -> Document | None:
    cluster, plane = operation.cluster, operation.plane
    if operation.is_asked(RESTORE) and RESTORE.asked(cluster)["name"] == chosen.name:
        return None
    refuse_on_error(_in_the_way(operation))
    asked = RESTORE.anew(cluster, plane, name=chosen.name, restoreRKEConfig="kubernetesVersion" if version else "none")
    # What is stuck would hold the restore up, or run after it.
    stuck = (each for each in (SNAPSHOT, CERTIFICATES, ENCRYPTION_KEYS) if each.is_under_way(cluster, plane))
    requests = {**{each.field: {} for each in stuck}, RESTORE.field: asked}
    noted = operation.noting(requests, subject=chosen.name, generation=asked["generation"])
    last = read_record(cluster, RESTORED)
    earlier = last.snapshots if last.subject == chosen.name else []
    record = Record(RESTORE.field, int(time.time()), chosen.name, version=version)
    return with_record(noted, RESTORED, replace(record, snapshots=[*(each.name for each in safety), *earlier][:_KEPT]))


def _finish(operation: Operation, restored: str) -> Result:
    name = operation.name
    if failure := RESTORE.await_end(operation.server, name, operation.waiter):
        operation.forget()
        message = f"A node could not restore {restored}, and the cluster is stopped: {shorten(failure, 160)}."
        fix = "See journalctl -u rancher-system-agent on the etcd nodes. Then restore this snapshot or another."
        raise Refused([FAILED.error(name, message, fix, failure)])
    operation.await_ready()
    operation.forget()
    record = read_record(operation.cluster, RESTORED)
    safety = record.snapshots[0] if record.snapshots and record.subject == restored else ""
    back = f" To undo that, restore {safety}." if safety else ""
    return {
        "restored": restored,
        "kubernetes_version": operation.version,
        **filled({"snapshot_before": safety}),
        "summary": f"{name} is back at {restored}, on {operation.version}, and ready.{back}",
    }
