"""Preflight: read the files, collect the facts once, judge. It writes nothing."""

from __future__ import annotations

import platform
import tempfile
from dataclasses import replace
from pathlib import Path

from .._core.errors import InputError, refuse_on_error
from .._core.findings import Finding, worst_first
from .._core.runner import Result, Task
from .._core.unknown import Unknown
from .._rule_engine.judge import Verdict, judge
from .._rule_engine.rule import Facts
from .._spec.model import RANCHEROS, host_of
from .._vsphere.placement.pool_request import FOLDER
from .catalogue import RULES, rules_for
from .options import CLUSTER_OPTIONS, ClusterRequest, read_requests
from .probes.collect import collect

PREFLIGHT_OPTIONS = {
    **CLUSTER_OPTIONS,
    "timeout": {"type": "float", "default": 5},
    "clusters": {"type": "dict", "no_log": True},
    "controller": {"type": "dict", "no_log": True},
}
EITHER = {"required_one_of": [("cluster", "clusters")], "mutually_exclusive": [("cluster", "clusters")]}
VERBATIM = ("name", "checks", "probes", "missing_folders", "clusters")
_LONGEST_TIMEOUT = 600


def preflight(task: Task) -> Result:
    timeout, origin = task.params["timeout"], platform.node()
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"timeout must be more than 0 seconds, and at most {_LONGEST_TIMEOUT}.")
    with tempfile.TemporaryDirectory() as scratch:
        requests = read_requests(task, Path(scratch))
        facts = collect(requests, origin, timeout)

    reports: dict[str, Result] = {}
    everything: list[Finding] = []
    for key, request in requests.items():
        verdict = _verdict(request, facts.get(key))
        name, probes = (request.spec.name, _probes(facts[key])) if request.spec else ("", [])
        reports[key] = {"name": name, **verdict.report(task.masker), "probes": probes}
        reports[key]["missing_folders"] = _missing_folders(facts[key]) if request.spec else []
        everything += (replace(found, where=f"{key}: {found.where}") if key else found for found in verdict.findings)
    result = {"clusters": reports} if task.params["clusters"] is not None else reports[""]
    result = {**{key: value for key, value in result.items() if key != "findings"}, "changed": False}
    return {**result, "findings": [finding.as_dict() for finding in refuse_on_error(everything, **result)]}


def _verdict(request: ClusterRequest, facts: Facts | None) -> Verdict:
    if facts is None:
        return Verdict(request.findings, not_run={rule.id: "The cluster file has mistakes." for rule in RULES})
    verdict = judge(rules_for(facts.spec), facts, request.skip)
    return replace(verdict, findings=worst_first([*verdict.findings, *request.findings]))


def _missing_folders(facts: Facts) -> list[str]:
    pools = () if isinstance(facts.vcenter, Unknown) else facts.vcenter.pools
    lookups = (lookup for pool in pools if not isinstance(pool, Unknown) for lookup in pool.found(FOLDER))
    return sorted({lookup.to_make for lookup in lookups} - {""})


def _probes(facts: Facts) -> list[dict[str, str]]:
    spec = facts.spec
    hosted = spec.guest.base_url if spec.guest.flavor == RANCHEROS else ""
    targets = (
        ("Rancher", facts.rancher, facts.endpoints.rancher),
        ("vCenter", facts.vcenter, facts.endpoints.vcenter),
        ("AWS", facts.aws, spec.eks.region),
        ("proxy", facts.proxy, next((url.host for url in spec.proxy.urls), "")),
        ("cloud-config server", facts.hosting, host_of("guest.server", hosted)),
    )
    return [
        {"probe": name, "target": target, "from": facts.origin}
        for name, seen, target in targets
        if target and not isinstance(seen, Unknown)
    ]
