"""Diagnoses a live cluster, or the bundle of one: gather, redact, judge."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone

from .._cloud_config.own.secrets import user_secrets
from .._core.errors import InputError
from .._core.runner import Result, Task
from .._rancher.connection import connect
from .._rancher.lookup import the_one
from .._rancher.server import Server
from .._spec.cluster_file import if_described, load_cluster
from .._spec.members import named_vms
from .._spec.model import Spec
from .bundle import Bundle, file_hints, read_bundle, write_bundle
from .diagnosis import RankedFinding, only_info
from .live.eks import with_stacks
from .live.judge import judge
from .live.rancher import RancherView
from .live.state import ClusterState
from .live.vcenter import VcenterView, with_unregistered
from .redaction import scrubbed
from .summary import markdown, verdict


def diagnose_cluster(task: Task) -> Result:
    params, spec = task.params, cluster_file(task)
    name = (params["name"] or "").strip() or (spec.name if spec else "")
    if not name:
        raise InputError("Name the cluster, with name or in the cluster file.")
    state = _gather(task, connect(task), name, spec)
    taken = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    bundle = Bundle(taken, scrubbed(state, task.masker), task.masker.document(file_hints(if_described(spec))))
    findings = judge(bundle.state, bundle.spec)
    result = _report(bundle.state, findings)
    if params["dest"]:
        result.update(write_bundle(params["dest"], bundle, findings, markdown(bundle, findings), task.check_mode))
    return result


def diagnose_bundle(task: Task) -> Result:
    bundle, spec = read_bundle(task.params["bundle"]), cluster_file(task)
    result = _report(bundle.state, judge(bundle.state, if_described(spec) or bundle.spec))
    return {**result, "summary": f"As of {bundle.taken}: {result['summary']}"}


def cluster_file(task: Task) -> Spec | None:
    if not task.params["cluster"]:
        return None
    spec = load_cluster(task.params["cluster"], task.params["site"], task.masker, whole=False, to_read=True)
    task.masker.add(*user_secrets(spec))
    return spec


def _gather(task: Task, server: Server, name: str, spec: Spec | None) -> ClusterState:
    rancher = RancherView(server, task.masker)
    state = rancher.of(name)
    if spec and spec.name not in ("", name, state and state.name):
        raise InputError(f"The cluster file describes {spec.name}, not {name}. Leave one of the two out.")
    if state is None:
        if not (spec and any(named_vms(spec))):
            the_one(server.managed_clusters.find(), name, "cluster")  # raises, with the closest name
        # Our own VMs are cloned and prepared before the cluster is made.
        state = ClusterState(name, message="this token sees no cluster of that name")
        state = replace(state, rancher_version=server.version, rancher_url=server.url_for_nodes)
    with contextlib.closing(VcenterView(task, state.name)) as vcenter:
        return vcenter.added_to(with_unregistered(with_stacks(task, rancher.with_log(state)), spec))


def _report(state: ClusterState, findings: Sequence[RankedFinding]) -> Result:
    return {
        "changed": False,
        "name": state.name,
        "id": state.id,
        "healthy": state.is_well and only_info(findings),
        "summary": verdict(state, findings),
        "findings": [finding.as_dict() for finding in findings],
    }
