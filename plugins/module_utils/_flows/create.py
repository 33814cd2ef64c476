"""The main job: validate, lint, plan, apply, wait."""

from __future__ import annotations

import re

from .._checks.cluster_file import file_findings
from .._checks.moves import Consent
from .._core.changes import as_diff
from .._core.errors import DroverError, InputError, Refused, refuse_on_error
from .._core.findings import ERROR, Finding, worst_first
from .._core.runner import Result, Task
from .._guest.render.cloud_config import guest_findings, user_secrets
from .._spec.model import RANCHEROS, RKE1, Spec
from .apply import Application
from .builder import Builder
from .cluster_file import hosting, load_cluster
from .connection import connect, vcenter_login, waiter_for
from .engine import Engine
from .plan import Plan, make_plan, plan_changed
from .provisioned import ProvisionedBuilder
from .rke1 import Rke1Builder


def create(task: Task) -> Result:
    params = task.params
    spec = load_cluster(params["cluster"], params["site"], task.masker)
    task.masker.add(*user_secrets(spec))
    findings = refuse_on_error(_unskipped([*file_findings(spec), *guest_findings(spec)], params["skip"]))

    builder = _builder(task, spec)
    builder.observe()
    consent = Consent(params["replace"], params["delete"], params["in_place_only"])
    plan = make_plan(builder, consent, task.masker)
    findings += _unskipped(plan.findings, params["skip"], errors_too=False)
    if params["plan_digest"] and plan.changes and params["plan_digest"].strip() != plan.digest:
        findings.append(plan_changed(spec.name, f"its digest is now {plan.digest}"))
    refuse_on_error(findings, **_report(builder, plan))
    if _awaits_hosting(task, spec) and params["defer_hosted"]:
        return {**_report(builder, plan), "changed": False, "plan": [], "diff": [], "hosting": hosting(spec)}
    if task.check_mode:
        return {**_report(builder, plan), "changed": bool(plan.changes), "findings": _listed(findings)}

    engine, waiter = Engine(spec.name, task.masker, preview=False), waiter_for(task, spec.name)
    application = Application(builder, engine, waiter, consent)
    try:
        application.apply(plan)
        if params["wait"]:
            application.wait_until_ready()
            if plan.moves:
                application.tidy()
    except DroverError as error:
        stopped = error.findings if isinstance(error, Refused) else []
        error.result.update(_report(builder, plan), changed=bool(engine.changes), progress=waiter.progress.lines)
        error.result["findings"] = _listed([*stopped, *findings, *engine.findings])
        raise
    outcome = {"changed": bool(plan.changes or engine.changes), "progress": waiter.progress.lines}
    late = _unskipped(engine.findings, params["skip"])
    return {**_report(builder, plan), **outcome, "findings": _listed([*findings, *late])}


def _awaits_hosting(task: Task, spec: Spec) -> bool:
    return spec.guest.flavor == RANCHEROS and not task.params["cloud_config_url"]


def _builder(task: Task, spec: Spec) -> Builder:
    if _awaits_hosting(task, spec) and not (task.check_mode or task.params["defer_hosted"]):
        raise InputError("RancherOS needs cloud_config_url. Publish the cloud-config first, as the cluster role does.")
    kind = Rke1Builder if spec.distribution == RKE1 else ProvisionedBuilder
    return kind(connect(task), spec, vcenter_login(task), task.params["adopt"], task.params["cloud_config_url"] or "")


def _report(builder: Builder, plan: Plan) -> Result:
    return {
        "name": builder.spec.name,
        "id": builder.cluster_id,
        "kubernetes_version": builder.version,
        "server_url": builder.server.url_for_nodes,
        "vcenter": builder.vcenter.host,
        "plan": [change.as_dict() for change in plan.changes],
        "plan_digest": plan.digest,
        "stale_pools": plan.stale_pools,
        "diff": as_diff(plan.changes),
    }


def _unskipped(findings: list[Finding], skip: list[str], *, errors_too: bool = True) -> list[Finding]:
    """`skip` takes ids and areas. It cannot stand in for consent, so the plan's errors stay."""
    words = {word for entry in skip for word in re.split(r"[\s,]+", entry.lower())}

    def skipped(finding: Finding) -> bool:
        firm = finding.severity == ERROR and (not errors_too or finding.id.startswith("spec/"))
        return not firm and bool(words & {finding.id, finding.id.partition("/")[0]})

    return [finding for finding in findings if not skipped(finding)]


def _listed(findings: list[Finding]) -> list[dict[str, str]]:
    return [finding.as_dict() for finding in worst_first(findings)]
