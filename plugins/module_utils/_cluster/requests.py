"""What Rancher's planner does when a generation under spec.rkeConfig is raised, and which of that is under way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._core.compare import same
from .._core.documents import Document, dig
from .._core.errors import DroverError
from .._core.findings import Finding, declare
from .._rancher.clusters import machine_pools, rke_config
from .._rancher.errors import NotFound
from .._rancher.health import CLUSTER_LABEL, MACHINE_POOL_LABEL, condition
from .._rancher.server import Server
from .._reconcile.waiting import Waiter
from .._spec.model import LONGEST_DRAIN
from .records import REMEMBERED, read_record

BUSY = declare("rancher/busy", "Another operation is under way on the cluster.")

DONE, FAILED = "done", "failed"
UPGRADE, REPLACE_NODE, SUCCESSOR = "upgrade", "replaceNode", "successor"
# Until then a node may still show the failure of an earlier plan.
_BEFORE_ITS_PLANS = ("Rancher has not started it", "Started")
_ASK_THE_NODES = "a node could not do its part, and the journal of its rancher-system-agent says why"
_ENDS = {"Finished": DONE, "Done": DONE, "Failed": FAILED}


@dataclass(frozen=True)
class Request:
    field: str
    title: str
    playbook: str

    def asked(self, cluster: Document | None) -> Document:
        asked: Document = rke_config(cluster, self.field, default={})
        return asked if asked.get("name" if self is RESTORE else "generation") else {}

    def taken_up(self, plane: Document | None) -> Document:
        """The last one that the planner has begun or, for certificates, ended."""
        if self is CERTIFICATES:
            return {"generation": dig(plane, "status", "certificateRotationGeneration", default=0)}
        return dict(dig(plane, "status", self.field, default={}))

    def phase(self, cluster: Document | None, plane: Document | None) -> str:
        """DONE, FAILED or how far it is; empty if it was never asked for."""
        asked, taken_up = self.asked(cluster), self.taken_up(plane)
        if not asked:
            return ""
        if self is CERTIFICATES:
            return DONE if asked["generation"] == taken_up["generation"] else "under way"
        if not same(asked, taken_up):  # the phase is still that of the last one
            return "Rancher has not started it"
        phase = str(dig(plane, "status", f"{self.field}Phase", default="Started"))
        return _ENDS.get(phase, phase)

    def failure(self, server: Server, cluster: Document, plane: Document | None) -> str:
        """Why it has failed, if it has. Of a restore and of new keys, only the machines tell: the phase just stays."""
        phase = self.phase(cluster, plane)
        if phase == FAILED:
            # Rancher's message soon moves on to what it does next.
            return verdict_of(plane) if re.search("fail|error|unable", verdict_of(plane)) else _ASK_THE_NODES
        if self not in (RESTORE, ENCRYPTION_KEYS) or phase in ("", DONE, *_BEFORE_ITS_PLANS) or "Cluster" in phase:
            return ""
        machines = server.machines.find(CLUSTER_LABEL, cluster["metadata"]["name"])
        verdicts = ((server.machines.name(machine), condition(machine, "PlanApplied")) for machine in machines)
        failed = ((name, each) for name, each in verdicts if each.get("status") == "False")
        if phase == "Shutdown":
            failed = ((name, each) for name, each in failed if _has_failed_to_stop(plane, each))
        return next((f"{name}: {each.get('message')}" for name, each in failed), "")

    def is_under_way(self, cluster: Document | None, plane: Document | None) -> bool:
        return plane is not None and self.phase(cluster, plane) not in ("", DONE, FAILED)

    def anew(self, cluster: Document, plane: Document | None, **fields: Any) -> Document:
        """Its next value. Nothing of the last one stays, such as the services of a partial rotation."""
        known = [dig(each, "generation", default=0) for each in (rke_config(cluster, self.field), self.taken_up(plane))]
        # A node skips a generation that it has had.
        withdrawn = read_record(cluster, RESTORE.field).withdrawn.get(self.field, 0)
        return {"generation": max(*known, withdrawn) + 1, **fields}

    def await_end(self, server: Server, name: str, waiter: Waiter) -> str:
        """Gives what Rancher says if it has failed."""
        failure = ""

        def poll() -> tuple[bool, str]:
            nonlocal failure
            cluster, plane = cluster_named(server, name), server.control_planes.get(name)
            phase = self.phase(cluster, plane)
            if not phase:
                raise DroverError(f"Someone has withdrawn the request for {self.title} of {name}.")
            failure = self.failure(server, cluster, plane)
            return phase == DONE or bool(failure), "; ".join(filter(None, [phase, verdict_of(plane)]))

        waiter.until(self.title, poll)
        return failure


SNAPSHOT = Request("etcdSnapshotCreate", "the etcd snapshot", "snapshot")
RESTORE = Request("etcdSnapshotRestore", "the restore", "restore")
CERTIFICATES = Request("rotateCertificates", "the rotation of the certificates", "rotate")
ENCRYPTION_KEYS = Request("rotateEncryptionKeys", "the rotation of the encryption keys", "rotate")
REQUESTS = (SNAPSHOT, RESTORE, CERTIFICATES, ENCRYPTION_KEYS)


def cluster_named(server: Server, name: str) -> Document:
    cluster = server.clusters.get(name)
    if cluster is None:
        raise NotFound(f"The cluster {name} is gone.")
    return cluster


def verdict_of(plane: Document | None) -> str:
    return str(condition(plane or {}, "Ready").get("message") or "")


def _has_failed_to_stop(plane: Document | None, failure: Document) -> bool:
    """A failure that is older than Rancher's wait for the nodes is that of an earlier plan."""
    since = str(condition(plane or {}, "Ready").get("lastUpdateTime"))
    return verdict_of(plane).startswith("waiting to stop") and str(failure.get("lastTransitionTime")) >= since


def with_requests(cluster: Document, requests: Document) -> Document:
    """By field. An empty value withdraws one."""
    config = {key: value for key, value in {**rke_config(cluster), **requests}.items() if value or key not in requests}
    return {**cluster, "spec": {**cluster["spec"], "rkeConfig": config}}


def under_way(server: Server, cluster: Document, plane: Document | None) -> Iterator[tuple[str, str, str]]:
    """Of each operation its kind, its title and the playbook that joins it."""
    for request in REQUESTS:
        if request.is_under_way(cluster, plane):
            yield request.field, request.title, request.playbook
    version = cluster["spec"].get("kubernetesVersion")
    is_restoring = RESTORE.phase(cluster, plane) not in ("", DONE)  # which may take the version back
    if dig(plane, "status", "appliedSpec", "kubernetesVersion", default=version) != version and not is_restoring:
        yield UPGRADE, f"the upgrade to {version}", "create"
    if kind := _replacement(server, cluster):
        yield kind, f"the replacement of {read_record(cluster, REPLACE_NODE).node}", "replace_node"


def _replacement(server: Server, cluster: Document) -> str:
    """REPLACE_NODE until the machine has gone, and then SUCCESSOR until its pool is whole."""
    record = read_record(cluster, REPLACE_NODE)
    machines = server.machines.by_name(CLUSTER_LABEL, cluster["metadata"]["name"]) if record.subject else {}
    if old := machines.get(record.subject):
        # If it is not being deleted by now, its run was given up.
        return REPLACE_NODE if old["metadata"].get("deletionTimestamp") or record.is_within(LONGEST_DRAIN) else ""
    in_pool = (each for each in machines.values() if dig(each, "metadata", "labels", MACHINE_POOL_LABEL) == record.pool)
    joined = sum(bool(dig(machine, "status", "nodeRef")) for machine in in_pool)
    is_short = joined < dig(machine_pools(cluster), record.pool, "quantity", default=0)
    return SUCCESSOR if is_short and record.is_within(REMEMBERED) else ""


def busy(name: str, title: str, playbook: str, *, can_skip: bool = True) -> Finding:
    fix = f"Run {playbook} to wait for its end, and then this again."
    fix += f" If it is stuck and this is the cure, set rancher_skip: [{BUSY.id}]." if can_skip else ""
    return BUSY.error(name, f"On {name}, {title} is under way, and two operations must not overlap.", fix)
