"""What a job passes on to the next ones of an AWX workflow. The filter job_stats documents it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..module_utils._core.findings import SEVERITIES

_FORMAT = 1
_FINDING_KEYS = ("id", "severity", "where", "message", "fix")


def job_stats(
    result: Mapping[str, Any],
    name: str,
    others: Iterable[Mapping[str, Any]] = (),
    failed: bool = False,
    preview: bool = False,
    alone: bool = False,
) -> dict[str, Any]:
    """Only named values pass, which our modules have masked. A failure's `msg` may be Ansible's, and quote anything."""
    results = [result, *others]
    name = next((each["name"] for each in results if each.get("name")), name)
    failed = bool(failed or result.get("failed"))
    report = {
        "format": _FORMAT,
        "name": name,
        "id": result.get("id") or "",
        "failed": failed,
        "changed": bool(result.get("changed")),
        "plan": list(result.get("plan") or ()),
        "plan_digest": result.get("plan_digest") or "",
        "findings": _findings(results),
    }
    # One variable a cluster: AWX merges what the slices of a job pass on at the top level only.
    suffix = re.sub(r"[^A-Za-z0-9]", "_", name)
    stats: dict[str, Any] = {f"rancher_report_{suffix}": report}
    if alone:
        stats.update(rancher_cluster_id=report["id"], rancher_findings=report["findings"])
    if preview and not failed and report["plan_digest"]:
        stats[f"rancher_plan_digest_{suffix}"] = report["plan_digest"]
        if alone:
            stats["rancher_plan_digest"] = report["plan_digest"]
    return stats


def _findings(results: Iterable[Mapping[str, Any]]) -> list[dict[str, str]]:
    rows = (tuple(found[key] for key in _FINDING_KEYS) for each in results for found in each.get("findings") or ())
    findings = (dict(zip(_FINDING_KEYS, row)) for row in dict.fromkeys(rows))
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding["severity"]))


def passing_on(stats: Mapping[str, Any]) -> dict[str, Any]:
    """In an action's result, it does what set_stats does."""
    return {"ansible_stats": {"data": stats, "per_host": False, "aggregate": False}}
