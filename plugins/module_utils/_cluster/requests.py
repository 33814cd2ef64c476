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
from .._rancher.clusters import rke_config
from .._rancher.errors import NotFound
from .._rancher.health import condition
from .._rancher.server import Server
from .._reconcile.waiting import Waiter
from .records import STARTED, read_record

BUSY = declare("rancher/busy", "Another operation is under way on the cluster.")

DONE, FAILED = "done", "failed"
UPGRADE, REPLACE_NODE = "upgrade", "replace_node"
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
        # A restore has no phase for that.
        has_failed = phase != "Finished" and "operation etcd restore failed" in verdict_of(plane)
        return FAILED if self is RESTORE and has_failed else _ENDS.get(phase, phase)

    def is_under_way(self, cluster: Document | None, plane: Document | None) -> bool:
        return plane is not None and self.phase(cluster, plane) not in ("", DONE, FAILED)

    def anew(self, cluster: Document, plane: Document | None, **fields: Any) -> Document:
        """Its next value. Nothing of the last one stays, such as the services of a partial rotation."""
        known = (rke_config(cluster, self.field), self.taken_up(plane))
        return {"generation": max(dig(each, "generation", default=0) for each in known) + 1, **fields}

    def await_end(self, server: Server, name: str, waiter: Waiter) -> str:
        """Gives what Rancher says if it has failed."""
        failure = ""

        def poll() -> tuple[bool, str]:
            nonlocal failure
            cluster, plane = cluster_named(server, name), server.control_planes.get(name)
            phase = self.phase(cluster, plane)
            if not phase:
                raise DroverError(f"Someone has withdrawn the request for {self.title} of {name}.")
            # Rancher's message soon moves on to what it does next.
            said = verdict_of(plane) if re.search("fail|error|unable", verdict_of(plane)) else _ASK_THE_NODES
            failure = said if phase == FAILED else ""
            return phase in (DONE, FAILED), "; ".join(filter(None, [phase, verdict_of(plane)]))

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
    record = read_record(cluster, STARTED)
    if record.kind == REPLACE_NODE and server.machines.get(record.subject):
        yield REPLACE_NODE, f"the replacement of {record.subject}", REPLACE_NODE


def busy(name: str, title: str, playbook: str) -> Finding:
    fix = (
        f"Run {playbook} to wait for its end, and then this again. If it is stuck, and a restore or a change of the "
        f"file is the cure, set rancher_skip: [{BUSY.id}]."
    )
    return BUSY.error(name, f"On {name}, {title} is under way, and two operations must not overlap.", fix)
