"""One etcd snapshot, taken before an upgrade or a change to etcd's members."""

from __future__ import annotations

from .._core.documents import Document, dig, overlay
from .._core.errors import Refused
from .._core.findings import declare
from .._rancher.clusters import rke_config
from .._rancher.errors import NotFound
from .._rancher.health import condition
from .._rancher.server import Server
from .._rancher.stores import NormanStore
from .._reconcile.engine import retrying
from .._reconcile.waiting import Waiter

FAILED = declare("etcd/snapshot-failed", "The snapshot before an upgrade or a change to etcd failed, so that waits.")

_GOAL = "the etcd snapshot"


def snapshot_provisioned(server: Server, name: str, waiter: Waiter) -> None:
    def listed() -> set[str]:
        found = server.snapshots.find("rke.cattle.io/cluster-name", name)
        # Rancher lists failed snapshots too.
        return {server.snapshots.name(item) for item in found if dig(item, "snapshotFile", "status") != "failed"}

    def ask(again: bool) -> int:
        cluster = server.clusters.get(name)
        if cluster is None:
            raise NotFound(f"The cluster {name} is gone.")
        generation = int(rke_config(cluster, "etcdSnapshotCreate", "generation", default=0)) + 1
        request = {"spec": {"rkeConfig": {"etcdSnapshotCreate": {"generation": generation}}}}
        server.clusters.update(cluster, overlay(cluster, request))
        return generation

    def poll() -> tuple[bool, str]:
        plane = server.control_planes.get(name)
        if plane is None:  # not every role may read it
            return bool(listed() - earlier), "no new snapshot is listed yet"
        if dig(plane, "status", "etcdSnapshotCreate", "generation", default=0) < generation:
            return False, "Rancher has not started it"
        phase = dig(plane, "status", "etcdSnapshotCreatePhase", default="")
        if phase == "Failed":
            raise _failed(name, condition(plane, "Ready"))
        return phase == "Finished", phase

    earlier = listed()
    generation = retrying(ask)
    waiter.until(_GOAL, poll)


def snapshot_rke1(server: Server, name: str, cluster_id: str, waiter: Waiter) -> None:
    backups = NormanStore(server.client, "etcdbackups", "etcd snapshot")

    def poll() -> tuple[bool, str]:
        completed = condition(backups.get(f"{cluster_id}:{dig(started, 'metadata', 'name')}") or {}, "Completed")
        if completed.get("status") == "False":
            raise _failed(name, completed)
        return completed.get("status") == "True", completed.get("message") or "Rancher is taking it"

    path = server.managed_clusters.path(cluster_id)
    started = retrying(lambda again: server.client.call("POST", path, {}, {"action": "backupEtcd"}))
    waiter.until(_GOAL, poll)


def _failed(name: str, verdict: Document) -> Refused:
    message = "The snapshot that was to precede an upgrade or a change to etcd's members failed, so that waits."
    fix = "Check the nodes' disks and the S3 settings. To go on without one, turn etcd.snapshots off."
    return Refused([FAILED.error(name, message, fix, verdict.get("message") or "")])
