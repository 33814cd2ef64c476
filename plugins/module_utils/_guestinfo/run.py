"""Reads and writes the guestinfo of many VMs with one login. Every VM is checked before the first is written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.errors import DroverError, InputError, refuse_on_error
from .._core.findings import ERROR, Finding
from .._core.runner import Result, Task
from .._core.write_back import refuse_masks
from .._vsphere.lookup import Selector, VmFinder
from .._vsphere.options import vcenter_options
from .._vsphere.reconfigure import set_extra_config
from .._vsphere.session import Session, VcenterLogin, connect
from .._vsphere.tasks import DONE, FAILED, UNKNOWN, Job, run_all
from .._vsphere.vm_config import VmConfig, read_configs, read_macs
from . import network
from . import report as guestinfo_report
from . import wanted as guestinfo_wanted
from .codec import AUTO, ENCODINGS
from .digest import Digests
from .keys import CLOUD_INIT, FLAVORS
from .plan import Plan, plan

_NAMED = 10
_TEXT, _TEXTS = {"type": "str"}, {"type": "list", "elements": "str"}
_ENTRY_OPTIONS = {
    "name": {"type": "str", "required": True},
    **dict.fromkeys(("folder", "uuid", "moid", "url", "hostname"), _TEXT),
    **{document: {"type": "raw"} for document in ("userdata", "metadata", "vendordata")},
    **dict.fromkeys(("address", "gateway", "dns", "search_domains"), _TEXTS),
    "flavor": {"type": "str", "choices": list(FLAVORS), "default": CLOUD_INIT},
    "encoding": {"type": "str", "choices": list(ENCODINGS), "default": AUTO},
    "redact": {**_TEXTS, "choices": ["userdata", "vendordata"]},
    "nics": {"type": "list", "elements": "dict", "options": {"address": _TEXTS, "mac": _TEXT, "name": _TEXT}},
    "settings": {"type": "dict"},
}
ENSURE_OPTIONS = vcenter_options() | {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    # no_log on the whole list: on a suboption, it lets multi-line text through to the system log.
    "vms": {"type": "list", "elements": "dict", "required": True, "no_log": True, "options": _ENTRY_OPTIONS},
}
VERBATIM = ("vms", "changed_vms", "failed_vms", "unconfirmed_vms")


@dataclass
class _Target:
    name: str
    moid: str
    uuid: str
    change_version: str
    power_state: str
    plan: Plan
    job: Job | None = None

    @property
    def changed(self) -> bool:
        return self.job.state == DONE if self.job else bool(self.plan.writes)


def ensure(task: Task) -> Result:
    refuse_masks({"vms": task.params["vms"]} if task.params["state"] == "present" else {})
    login, digests = VcenterLogin.from_params(task.params), Digests()
    with connect(login) as session:
        targets = _plan_all(session, task.params, digests)
        if not task.check_mode:
            _write(session, [target for target in targets if target.plan.writes], digests)
    changed = [target for target in targets if target.changed]
    task.warnings.extend(_warnings(changed))
    result = {
        "changed": bool(changed),
        "changed_vms": [target.name for target in changed],
        "vms": [_outcome(target) for target in targets],
        "diff": [_diff(target) for target in changed],
    }
    _raise_for_failures(targets, result)
    return result


def gather(task: Task) -> Result:
    params = task.params
    entries = [entry if isinstance(entry, Mapping) else {"name": entry} for entry in params["vms"]]
    for index, entry in enumerate(entries):
        if not isinstance(entry.get("name"), (str, int)):
            raise InputError(f"vms[{index}] must be a name, or a mapping with a name.")
    selectors = [Selector.from_params(entry) for entry in entries]
    reports = {}
    with connect(VcenterLogin.from_params(params)) as session:
        indexes, findings = VmFinder(session, params["datacenter"]).resolve(selectors)
        for index, config in _read(session, indexes, selectors, findings):
            reports[index] = {
                "name": selectors[index].name,
                "moid": config.moid,
                "uuid": config.instance_uuid,
                "power_state": config.power_state,
                "settings": guestinfo_report.settings(config.extra_config, params["patterns"], params["reveal"]),
                "documents": guestinfo_report.documents(config.extra_config, params["reveal"]),
            }
    refuse_on_error(findings)
    return {"changed": False, "vms": [reports[index] for index in sorted(reports)]}


def _read(
    session: Session, indexes: Mapping[str, int], selectors: Sequence[Selector], findings: list[Finding]
) -> Iterator[tuple[int, VmConfig]]:
    unread = dict(indexes)
    for config in read_configs(session, indexes):
        yield unread.pop(config.moid), config
    for index in unread.values():
        message = f"vCenter has no configuration for {selectors[index].name!r}."
        fix = "It is being created or deleted, or its datastore is out of reach."
        findings.append(Finding("vsphere/vm-unavailable", ERROR, f"vms[{index}]", message, fix))


def _plan_all(session: Session, params: Mapping[str, Any], digests: Digests) -> list[_Target]:
    entries, removing = params["vms"], params["state"] == "absent"
    selectors = [Selector.from_params(entry) for entry in entries]
    indexes, findings = VmFinder(session, params["datacenter"]).resolve(selectors)
    addressed = [moid for moid, index in indexes.items() if network.is_wanted(entries[index])]
    macs = {} if removing else read_macs(session, addressed)
    targets = {}
    for index, config in _read(session, indexes, selectors, findings):
        entry, name, where = entries[index], selectors[index].name, f"vms[{index}]"
        try:
            if removing:
                wanted = guestinfo_wanted.absent(entry)
            else:
                wanted = guestinfo_wanted.present(entry, macs.get(config.moid, ()))
            planned = plan(wanted, config.extra_config, config.instance_uuid, digests)
        except InputError as error:
            problem, fix = str(error).partition(". ")[::2]
            message = f"{name}: {problem.removesuffix('.')}."
            findings.append(Finding("vsphere/guestinfo-invalid", ERROR, where, message, fix or "Correct the entry."))
            continue
        if planned.writes:
            findings.extend(_obstacles(config, name, where))
        targets[index] = _Target(
            name, config.moid, config.instance_uuid, config.change_version, config.power_state, planned
        )
    refuse_on_error(findings)
    return [targets[index] for index in sorted(targets)]


def _obstacles(config: VmConfig, name: str, where: str) -> Iterator[Finding]:
    if config.is_template:
        message = f"{name!r} is a template, which cannot be reconfigured."
        yield Finding("vsphere/vm-is-template", ERROR, where, message, "Name a clone of it, or convert it to a VM.")
    if config.connection_state != "connected":
        message = f"{name!r} is {config.connection_state}, so it cannot be reconfigured."
        yield Finding("vsphere/vm-unavailable", ERROR, where, message, "Check its host and its datastore.")


def _write(session: Session, targets: Sequence[_Target], digests: Digests) -> None:
    distinct = len({content for target in targets for content in target.plan.to_remember.values()})
    jobs = []
    for target in targets:
        marks = {key: digests.mark(content, target.uuid, distinct) for key, content in target.plan.to_remember.items()}
        target.job = set_extra_config(
            session, target.moid, target.name, target.change_version, target.plan.writes | marks
        )
        jobs.append(target.job)
    run_all(session, jobs)


def _outcome(target: _Target) -> dict[str, Any]:
    return {
        "name": target.name,
        "moid": target.moid,
        "power_state": target.power_state,
        "changed": target.changed,
        "changed_keys": target.plan.changed_keys if target.changed else [],
    }


def _diff(target: _Target) -> dict[str, Any]:
    header = f"{target.name} ({target.moid})"
    return {"before_header": header, "after_header": header, "before": target.plan.before, "after": target.plan.after}


def _warnings(changed: Sequence[_Target]) -> Iterator[str]:
    running = [
        target.name
        for target in changed
        if target.power_state != "poweredOff"
        and any(value and key.lower().startswith("guestinfo.") for key, value in target.plan.writes.items())
    ]
    if running:
        yield (
            "guestinfo written to a powered-on VM can be volatile and vanish at power-off. "
            f"Run this task again while these are off: {_some(running)}."
        )
    if large := [f"{key} of {target.name}" for target in changed for key in target.plan.large_keys]:
        yield f"A guest may be unable to read a value above 64 KiB: {_some(large)}."


def _raise_for_failures(targets: Sequence[_Target], result: Result) -> None:
    problems = [(target.name, target.job) for target in targets if target.job and target.job.error]
    if not problems:
        return
    failed = [name for name, job in problems if job.state == FAILED]
    unconfirmed = [name for name, job in problems if job.state == UNKNOWN]
    errors = [str(job.error) for name, job in problems]
    groups = {"Changed": result["changed_vms"] or ["none"], "Not changed": failed, "May have changed": unconfirmed}
    summary = " ".join(f"{label}: {_some(names)}." for label, names in groups.items() if names)
    details = {"changed": bool(result["changed"] or unconfirmed), "failed_vms": failed, "unconfirmed_vms": unconfirmed}
    raise DroverError("\n".join([summary, *errors[:_NAMED]]), **(result | details), errors=errors)


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {rest} more" if rest > 0 else "")
