"""The options of `preflight`, as one request for each cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._cloud_config.own.secrets import user_secrets
from .._cloud_config.render.findings import guest_findings
from .._core.errors import InputError, Refused
from .._core.findings import Finding, declare
from .._core.runner import Task, without_document_no_log
from .._core.text import shorten
from .._rancher.connection import AWS_OPTIONS, RANCHER_OPTIONS, VCENTER_OPTIONS, VCENTER_TRUST_OPTIONS
from .._rule_engine.judge import Skip
from .._spec.cluster_file import CA_OPTIONS, load_cluster
from .._spec.model import Spec

INVALID_VALUE = declare("spec/invalid-value", "A value cannot be used.")

# Each cluster may have these to itself.
CLUSTER_OPTIONS: dict[str, Any] = {
    **{name: option for name, option in RANCHER_OPTIONS.items() if name != "request_timeout"},
    **VCENTER_OPTIONS,
    **VCENTER_TRUST_OPTIONS,
    **AWS_OPTIONS,
    # Raw, so that a file which is no mapping gives a finding like any other mistake in it.
    "cluster": {"type": "raw", "no_log": True},
    "site": {"type": "raw", "no_log": True},
    "offline": {"type": "bool", "default": False},
    "skip": {"type": "list", "elements": "str", "default": []},
}


@dataclass
class ClusterRequest:
    task: Task  # with this cluster's options
    skip: Skip
    spec: Spec | None = None  # None if the file cannot be read
    findings: list[Finding] = field(default_factory=list)


def read_requests(task: Task, scratch: Path) -> dict[str, ClusterRequest]:
    """By their keys in `clusters`; the one of `cluster` has the key ""."""
    controller = task.params["controller"] or {}
    os.environ.update(controller.get("environment") or {})
    copies = {}
    for index, (path, text) in enumerate((controller.get("files") or {}).items()):
        copies[path] = scratch / f"ca-{index}.pem"
        copies[path].write_text(text, encoding="utf-8")
    entries = {"": {}} if task.params["clusters"] is None else task.params["clusters"]
    requests = {}
    for key, entry in entries.items():
        try:
            params = entry_options(CLUSTER_OPTIONS, task.params, key, entry)
        except Refused as mistake:  # it must not stop the other clusters
            requests[key] = ClusterRequest(task, Skip(), findings=mistake.findings)
            continue
        params.update({name: str(copies[params[name]]) for name in CA_OPTIONS if params[name] in copies})
        task.masker.add_token(params["rancher_token"])
        requests[key] = _request(Task(params, masker=task.masker))
    return requests


def entry_options(options: Mapping[str, Any], shared: Mapping[str, Any], key: str, entry: Any) -> dict[str, Any]:
    """Of one entry of `clusters`, over those that all share."""
    if not isinstance(entry, Mapping):
        raise InputError(f"clusters.{key} must be a mapping of this module's options.")
    given = {name: shared[name] for name in options if shared[name] is not None}
    given.update({name: value for name, value in entry.items() if value not in (None, "")})
    result = ArgumentSpecValidator(without_document_no_log(options)).validate(given)
    if result.error_messages:
        message = shorten(result.error_messages[0], 300)
        raise Refused([INVALID_VALUE.error("variables", message, "Correct that setting.")])
    return dict(result.validated_parameters)


def _request(task: Task) -> ClusterRequest:
    skip = Skip.of(task.params["skip"])
    try:
        spec = load_cluster(task.params["cluster"], task.params["site"], task.masker)
    except Refused as mistakes:
        return ClusterRequest(task, skip, findings=mistakes.findings)
    task.masker.add(*user_secrets(spec))
    return ClusterRequest(task, skip, spec, skip.apply(guest_findings(spec)))
