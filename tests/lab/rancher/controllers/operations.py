"""The planner's operations: snapshots, restores and rotations. They come before all its other work, in this order."""

import base64
import json
import time

from tests.lab.rancher import operation_plans, plans
from tests.lab.rancher.controllers import kubernetes
from tests.lab.rancher.controllers.machines import report
from tests.lab.rancher.documents import clone, dig, digest, timestamp
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import label, name_of, namespace_of, owned_by, uid_of
from tests.lab.rancher.plans import ETCD

SNAPSHOT, RESTORE = "etcdSnapshotCreate", "etcdSnapshotRestore"
CERTIFICATES, KEYS = "rotateCertificates", "rotateEncryptionKeys"
PHASES = {
    SNAPSHOT: ("Started", "RestartCluster", "Finished"),
    RESTORE: (
        *("Started", "Shutdown", "Restore", "PostRestorePodCleanup", "InitialRestartCluster"),
        *("PostRestoreNodeCleanup", "RestartCluster", "Finished"),
    ),
    KEYS: ("Prepare", "PostPrepareRestart", "Rotate", "PostRotateRestart", "Reencrypt", "PostReencryptRestart", "Done"),
}
_REFRESHING = {SNAPSHOT: "etcd create", RESTORE: "etcd restore", KEYS: "encryption key rotation"}


class Operations:
    """`reconcile` gives the nodes their usual plans, and says what is awaited."""

    def __init__(self, world, plane, machines, reconcile):
        self.world, self.plane, self.machines, self.reconcile = world, plane, machines, reconcile
        self.spec, self.status = plane["spec"], plane["status"]
        self.etcd = [machine for machine in machines if label(machine, ETCD)]

    def advance(self):
        """Gives what is awaited."""
        is_up = self.status.get("initialized")
        return (
            (is_up and self._phased(SNAPSHOT, self._snapshot))
            or self._phased(RESTORE, self._restore)
            or (is_up and (self._certificates() or self._phased(KEYS, self._keys)))
        )

    def _phased(self, field, work):
        wanted, key, phases = self.spec.get(field), f"{field}Phase", PHASES[field]
        if wanted is None:
            self.status.pop(key, None)
            if self.status.pop(field, None) is None:
                return None
        elif wanted != self.status.get(field):
            self.status.update({field: clone(wanted), key: phases[0]})
        elif self.status[key] in (phases[-1], "Failed"):
            return None
        elif waiting := work(self.status[key]):
            return waiting
        else:
            self.status[key] = phases[phases.index(self.status[key]) + 1]
        return f"refreshing {_REFRESHING[field]} state"

    def _on(self, machines, make, field, title, **details):
        """Has these nodes carry out a plan. Gives what is awaited."""
        waits = []
        for machine in machines:
            if self.world.dial:
                said = kubernetes.assign(self.world, self.plane, machine, make, self.spec[field] | details)
            else:
                failure = self.world.failing_operations.get("shutdown" if make is operation_plans.shutdown else field)
                said = kubernetes.PLAN_FAILED if failure else self.world.notes[uid_of(machine)].get("stalled")
            has_failed = said == kubernetes.PLAN_FAILED
            with self.world.store.editing(machine):
                report(machine, "PlanApplied", *(("False", said, "Error") if has_failed else ("True",)))
            what = title.format(node=dig(machine, "status", "nodeRef", "name"), machine=name_of(machine))
            # Any other failure is an error of the planner's, which then stores nothing of its status.
            waits += [f"operation {what} failed" if has_failed and field == SNAPSHOT else f"waiting for {what}"] * bool(
                said
            )
        return ", ".join(waits)

    def _snapshot(self, phase):
        if phase == "RestartCluster":
            return self.reconcile(only=ETCD)
        waiting = self._on(self.etcd, operation_plans.snapshot, SNAPSHOT, "etcd snapshot on node {node}")
        if "failed" in waiting:
            self.status[f"{SNAPSHOT}Phase"] = "Failed"
        for machine in self.etcd if not waiting else ():
            self.world.history.append(("snapshot", name_of(machine)))
            for file in () if self.world.dial else _played_files(self.world, self.plane, machine):
                list_snapshot(self.world, self.plane, self.machines, file)
        return waiting

    def _restore(self, phase):
        snapshot = self.world.store.get(kinds.SNAPSHOT, self.spec[RESTORE]["name"], namespace_of(self.plane))
        if phase == "Started":
            self.status["initialized"] = False
            return None
        if phase == "Shutdown":
            running = [machine for machine in self.machines if "nodeRef" in machine["status"]]
            waiting = self._on(running, operation_plans.shutdown, RESTORE, "{node}")
            return waiting and f"waiting to stop rke2 services on node [{waiting.partition(',')[0].split()[-1]}]"
        if phase != "Restore":
            return self.reconcile()
        owners = {owner["name"] for owner in snapshot["metadata"]["ownerReferences"]}
        holder = next((machine for machine in self.etcd if name_of(machine) in owners), self.etcd[0])
        kubernetes.make_init_node(self.world, self.plane, holder)
        file = snapshot["snapshotFile"]["name"]
        if waiting := self._on([holder], operation_plans.restore, RESTORE, "etcd restore", file=file):
            return waiting
        self.status["configGeneration"] = self.status.get("configGeneration", 0) + 1
        self.world.history.append(("restored", name_of(snapshot)))
        return None

    def _certificates(self):
        wanted = dig(self.spec, CERTIFICATES, "generation", default=0)
        if CERTIFICATES not in self.spec or wanted == self.status.get("certificateRotationGeneration", 0):
            return None
        for machine in sorted(self.machines, key=lambda machine: not label(machine, ETCD)):
            title = "[{machine}] certificate rotation"
            if waiting := self._on([machine], operation_plans.rotate_certificates, CERTIFICATES, title):
                return waiting
        self.status["certificateRotationGeneration"] = wanted
        self.world.history.append(("rotated", "certificates"))
        return "certificate rotation done"

    def _keys(self, phase):
        """The lab's nodes encrypt nothing, so this is always played."""
        has_failed = phase == "Rotate" and self.world.failing_operations.get(KEYS)
        with self.world.store.editing(leader := self.etcd[0]):
            report(leader, "PlanApplied", *(("False", kubernetes.PLAN_FAILED, "Error") if has_failed else ("True",)))
        if phase == "Reencrypt":
            self.world.history.append(("rotated", "encryption keys"))
        return has_failed and "waiting for encryption key rotation"


def _played_files(world, plane, machine):
    node = machine["status"]["nodeRef"]["name"]
    # Played nodes are quicker than the clock, so the name takes the generation too.
    name = f"on-demand-{node}-{int(time.time())}{plane['spec'][SNAPSHOT]['generation']:02}"
    spec = {"snapshotName": name, "nodeName": node, "metadata": plans.snapshot_metadata(plane)}
    status = {"creationTime": timestamp(), "readyToUse": True}
    yield {"spec": spec | {"location": f"file://{plans.DATA}/server/db/snapshots/{name}"}, "status": status}
    if s3 := dig(plane, "spec", "etcd", "s3"):
        place = {"nodeName": "s3", "location": f"s3://{s3['bucket']}/{name}", "s3": {"bucket": s3["bucket"]}}
        failure = world.failing_operations.get("s3")
        outcome = {"readyToUse": False, "error": {"message": failure}} if failure else {}
        yield {"spec": spec | place, "status": status | outcome}


def list_snapshot(world, plane, machines, file):
    """Makes Rancher's object for a cluster's ETCDSnapshotFile. A local one goes with its machine."""
    spec, status = file["spec"], file["status"]
    storage = "s3" if "s3" in spec else "local"
    parts = (spec["snapshotName"], storage)
    parts = parts if world.release.has_rke1 else (*parts[::-1], digest(spec["location"])[:6])
    name = "-".join((name_of(plane), *parts))
    holder = next((m for m in machines if dig(m, "status", "nodeRef", "name") == spec["nodeName"]), None)
    if world.store.get(kinds.SNAPSHOT, name, namespace_of(plane)) or (storage == "local" and not holder):
        return
    metadata = {
        "name": name,
        "namespace": namespace_of(plane),
        "labels": {kinds.RKE_CLUSTER_NAME: name_of(plane)},
        "ownerReferences": owned_by(world.release, kinds.MACHINE, holder)
        if holder
        else plane["metadata"]["ownerReferences"],
    }
    details = {
        "name": spec["snapshotName"],
        **{key: spec[key] for key in ("nodeName", "location", "s3") if key in spec},
        **status.get("error", {}),
        "createdAt": status["creationTime"],
        "metadata": base64.b64encode(json.dumps(spec["metadata"]).encode()).decode(),
        "status": "successful" if status["readyToUse"] else "failed",
    }
    world.store.add(
        kinds.SNAPSHOT, {"metadata": metadata, "spec": {"clusterName": name_of(plane)}, "snapshotFile": details}
    )
