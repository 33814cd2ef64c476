"""What snapshot, restore, rotate and replace_node share: one at a time on a cluster, and joined by a rerun.

Each starts with one write to the cluster object as it was read and judged, so of two runs at once only one succeeds.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..._cluster.records import STARTED, Record, read_record, with_record
from ..._cluster.requests import SNAPSHOT, Request, busy, cluster_named, under_way, with_requests
from ..._cluster.snapshots import S3, Snapshot, snapshot_failed, snapshots_of
from ..._core.documents import Document, dig
from ..._core.errors import DroverError, InputError, Refused, refuse_on_error
from ..._core.findings import Finding, as_dicts, declare
from ..._core.masking import secrets_in
from ..._core.runner import Result, Task
from ..._core.text import shorten
from ..._core.wording import duration
from ..._diagnose.live.watch import ClusterWatch
from ..._rancher.clusters import distribution_of, rke_config
from ..._rancher.connection import RANCHER_OPTIONS, WAIT_OPTIONS, connect
from ..._rancher.health import provisioned_health
from ..._rancher.lookup import cluster_named as managed_cluster
from ..._rancher.members import Health
from ..._rancher.versions import lagging_kubelets
from ..._reconcile.builder import BEING_DELETED
from ..._reconcile.changes import Change
from ..._reconcile.engine import retrying
from ..._reconcile.quorum import can_snapshot
from ..._reconcile.waiting import polls_after, waiter_for
from ..._rule_engine.judge import Skip
from ..._spec.distributions import EKS, EKS_CONFIG
from ..._spec.model import Spec

NOT_OFFERED = declare("rancher/operation-not-offered", "This kind of cluster, or its release, cannot do that.")
NOT_READY = declare("rancher/not-ready", "The cluster is in a state in which Rancher would hang.")
JOINED = declare("rancher/joined", "The run waited for an operation that had been started before, and began none.")

OPTIONS: dict[str, Any] = {
    **RANCHER_OPTIONS,
    **WAIT_OPTIONS,
    "name": {"type": "str", "required": True},
    "skip": {"type": "list", "elements": "str", "default": []},
}
HOUR = 3600
# For how long a rerun takes an operation that has ended unseen for its own. A later snapshot must be a new one.
_REMEMBERED = {SNAPSHOT.field: HOUR // 6}
REMEMBERED = 24 * HOUR


class Operation:
    def __init__(self, task: Task, kind: str) -> None:
        if not task.params["name"].strip():
            raise InputError("The cluster's name is empty.")
        self.task, self.kind, self.server = task, kind, connect(task)
        self.name, self.skip = task.params["name"].strip(), Skip.of(task.params["skip"])
        self.waiter = waiter_for(task, self.name)
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.has_written = False
        self.cluster: Document = self.server.clusters.get(self.name) or {}
        self.plane: Document | None = None
        if rke_config(self.cluster) is None:
            self.cluster = managed_cluster(self.server, self.name)
        task.masker.add(*secrets_in(self.cluster))  # Rancher's messages may quote them
        self.distribution = EKS if self.cluster.get(EKS_CONFIG) else distribution_of(self.cluster)
        task.params["watch_vms"] = False
        self.watch = ClusterWatch(task, self.server, Spec(name=self.name), self.waiter, existed=True)

    def require_planner(self, what: str, instead: str) -> None:
        """Refuses a cluster that is not an RKE2 or K3s one of Rancher's making."""
        if rke_config(self.cluster) is None:
            message = f"{self.name} is an {self.distribution} cluster, and {what} needs one that Rancher provisions "
            message += "with RKE2 or K3s."
            hosted = "AWS runs its control plane and its nodes; use the AWS console."
            raise Refused([NOT_OFFERED.error(self.name, message, hosted if self.distribution.hosted else instead)])
        if self.server.clusters.is_leaving(self.cluster):
            raise Refused([BEING_DELETED.error(self.name, f"Rancher is deleting {self.name}.", "Check the name.")])
        self.plane = self.server.control_planes.get(self.name)
        if self.plane is None:
            message = f"This token sees no control plane of {self.name}, so it could not tell how {what} ends."
            raise Refused([NOT_READY.error(self.name, message, "Use a token of its owner, once the cluster is up.")])

    def read(self) -> None:
        self.cluster, self.plane = cluster_named(self.server, self.name), self.server.control_planes.get(self.name)

    def health(self) -> Health:
        return provisioned_health(self.server, self.cluster, {})

    def can_snapshot(self) -> bool:
        return can_snapshot(self.health(), has_run=bool(dig(self.plane, "status", "appliedSpec")))

    @property
    def record(self) -> Record:
        """What an earlier run, or this one, has noted of this kind of operation."""
        record = read_record(self.cluster, STARTED)
        is_recent = record.is_within(_REMEMBERED.get(self.kind, REMEMBERED))
        return record if record.kind == self.kind and is_recent else Record()

    def is_asked(self, request: Request) -> bool:
        """It is under way, or it has ended while the run that asked for it was not looking."""
        noted = self.record.generation
        is_unseen = bool(noted) and noted == request.asked(self.cluster).get("generation")
        return is_unseen or request.is_under_way(self.cluster, self.plane)

    def say_joined(self, title: str) -> None:
        ago = f" {duration(time.time() - self.record.at)} ago" if self.record.at else ""
        message = f"On {self.name}, {title} had been started{ago}. This run starts no other."
        self.findings.append(JOINED.info(self.name, message, "For a new one, run again."))

    def others(self) -> list[Finding]:
        """An error for each other operation that is under way. The snapshot that precedes this one is none."""
        own = (self.kind, SNAPSHOT.field if self.record.kind else "")
        found = under_way(self.server, self.cluster, self.plane)
        return [busy(self.name, *what) for kind, *what in found if kind not in own]

    def overridden(self, request: Request) -> Iterator[Finding]:
        if dig(self.server.clusters.our_fields(self.cluster), "spec", "rkeConfig", request.field) is not None:
            message = f"rancher_overrides sets {request.field}, so the next create would start it once more."
            yield NOT_OFFERED.error(self.name, message, "Take it out of the file and run create first.")

    def not_ready(
        self, what: str, health: Health, fix: str = "Mend that first; diagnose may name the cause."
    ) -> Finding:
        message = f"Rancher would hang in {what}, because {self.name} is not ready: {shorten(str(health), 220)}."
        return NOT_READY.error(self.name, message, fix)

    def judge(self, findings: Iterable[Finding]) -> None:
        self.findings += findings
        refuse_on_error(self.findings)

    def write(self, change: Callable[[], Document | None]) -> None:
        """`change` judges the cluster as it has just been read, and gives what it is to become, or None."""

        def attempt(again: bool) -> None:
            self.read()
            if changed := change():
                self.has_written = True
                self.cluster = self.server.clusters.update(self.cluster, changed)

        retrying(attempt)

    def noting(self, requests: Document, **fields: Any) -> Document:
        """The cluster with these requests, and our record of them."""
        record = replace(self.record, kind=self.kind, at=int(time.time()), **fields)
        return with_record(with_requests(self.cluster, requests), STARTED, record)

    def forget(self) -> None:
        """Once the end has been seen."""

        def change() -> Document | None:
            is_ours = read_record(self.cluster, STARTED).kind == self.kind
            return with_record(self.cluster, STARTED, None) if is_ours else None

        self.write(change)

    def take_snapshot(self, subject: str = "", way_round: str = "") -> list[Snapshot]:
        """Gives its good copies: one on each etcd node, and those in S3."""
        listed = snapshots_of(self.server, self.name)
        newest = listed[0].created if listed else ""
        before = Record(after=newest, snapshots=[each.name for each in listed if each.created == newest])

        def ask() -> Document | None:
            is_noted = bool(self.record.kind) and self.record.subject == subject and self.record.is_within(HOUR)
            if (is_noted and SNAPSHOT.asked(self.cluster)) or SNAPSHOT.is_under_way(self.cluster, self.plane):
                return None
            refuse_on_error(self.others())
            asked = SNAPSHOT.anew(self.cluster, self.plane)
            fields = {"subject": subject, "after": before.after, "snapshots": before.snapshots}
            generation = asked["generation"] if self.kind == SNAPSHOT.field else 0
            return self.noting({SNAPSHOT.field: asked}, generation=generation, **fields)

        self.write(ask)
        failure = SNAPSHOT.await_end(self.server, self.name, self.waiter)
        if self.record.kind:
            before = self.record
        elif listed and listed[0].age < _REMEMBERED[SNAPSHOT.field]:  # of someone else's request, listed already
            before = Record(after=newest)
        new = [] if failure else self._await_copies(before)
        if failure := failure or "; ".join(f"{each.name}: {each.message}" for each in new if not each.good):
            self.forget()
            raise Refused([snapshot_failed(self.name, failure, way_round)])
        return new

    def _await_copies(self, before: Record) -> list[Snapshot]:
        new: list[Snapshot] = []
        wants_s3 = bool(rke_config(self.cluster, "etcd", "s3"))

        def poll() -> tuple[bool, str]:
            listed = snapshots_of(self.server, self.name)
            new[:] = [each for each in listed if each.created >= before.after and each.name not in before.snapshots]
            if wants_s3 and new and all(each.good and each.storage != S3 for each in new):
                return False, "its copy in S3 is not listed yet"
            return bool(new), "Rancher has taken it, but lists it only once the cluster's agent reports it"

        self.waiter.until("the snapshot to be listed", poll)
        return new

    def await_ready(self, is_whole: Callable[[Health], bool] = lambda health: health.settled) -> None:
        def poll() -> tuple[bool, str]:
            self.cluster = cluster_named(self.server, self.name)
            health = self.health()
            self.watch.check(health.members)
            awaited = lagging_kubelets(health.members, self.version) if is_whole(health) else str(health)
            return is_whole(health) and not awaited, awaited

        self.waiter.until("the cluster", poll, polls_after(self.changes))

    @property
    def version(self) -> str:
        return str(self.cluster["spec"]["kubernetesVersion"])

    def outcome(self, work: Callable[[], Result]) -> Result:
        """The plan and the findings come with a failure too."""

        def report(findings: Iterable[Finding] = ()) -> Result:
            return {
                "name": self.name,
                "changed": self.has_written,
                "plan": [change.as_dict() for change in self.changes],
                "findings": as_dicts([*findings, *self.findings]),
                "progress": self.waiter.progress.lines,
            }

        with contextlib.closing(self.watch):
            try:
                result = work()
            except DroverError as error:
                error.result.update(report(error.findings if isinstance(error, Refused) else ()))
                raise
        return {**report(), "changed": bool(self.changes), **result}
