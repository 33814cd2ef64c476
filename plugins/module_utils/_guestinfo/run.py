"""Reads and writes the guestinfo of many VMs with one login. Every VM is checked before the first is written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.errors import DroverError, InputError, refuse_on_error
from .._core.findings import Finding, declare
from .._core.runner import Result, Task
from .._core.write_back import refuse_masks
from .._vsphere.lookup import Selector, VmFinder
from .._vsphere.options import vcenter_options
from .._vsphere.session import Session, VcenterLogin, connect
from .._vsphere.tasks import DONE, FAILED, UNKNOWN, Job, run_all
from .._vsphere.vm_config import VmConfig, read_configs, read_macs, set_extra_config
from . import network
from .codec import AUTO, ENCODINGS
from .keys import CLOUD_INIT, FLAVORS
from .plan import Digests, KeyChanges, plan
from .report import documents, settings
from .wanted import absent, present

INVALID = declare("vsphere/guestinfo-invalid", "A value cannot go into a VM's guestinfo, or is beyond a limit.")
IS_TEMPLATE = declare("vsphere/vm-is-template", "The VM is a template, which cannot be reconfigured.")
UNAVAILABLE = declare("vsphere/vm-unavailable", "vCenter cannot read or reconfigure the VM.")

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
class _VmUpdate:
    name: str
    moid: str
    uuid: str
    change_version: str
    power_state: str
    plan: KeyChanges
    job: Job | None = None

    @property
    def changed(self) -> bool:
        return self.job.state == DONE if self.job else bool(self.plan.writes)


def ensure(task: Task) -> Result:
    refuse_masks({"vms": task.params["vms"]} if task.params["state"] == "present" else {})
    login, digests = VcenterLogin.from_params(task.params), Digests()
    with connect(login) as session:
        vms = _plan_all(session, task.params, digests)
        if not task.check_mode:
            _write(session, [vm for vm in vms if vm.plan.writes], digests)
    changed = [vm for vm in vms if vm.changed]
    task.warnings.extend(_warnings(changed))
    result = {
        "changed": bool(changed),
        "changed_vms": [vm.name for vm in changed],
        "vms": [_outcome(vm) for vm in vms],
        "diff": [_diff(vm) for vm in changed],
    }
    _raise_for_failures(vms, result)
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
                "settings": settings(config.extra_config, params["patterns"], params["reveal"]),
                "documents": documents(config.extra_config, params["reveal"]),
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
        findings.append(UNAVAILABLE.error(f"vms[{index}]", message, fix))


def _plan_all(session: Session, params: Mapping[str, Any], digests: Digests) -> list[_VmUpdate]:
    entries, removing = params["vms"], params["state"] == "absent"
    selectors = [Selector.from_params(entry) for entry in entries]
    indexes, findings = VmFinder(session, params["datacenter"]).resolve(selectors)
    addressed = [moid for moid, index in indexes.items() if network.is_wanted(entries[index])]
    macs = {} if removing else read_macs(session, addressed)
    vms = {}
    for index, config in _read(session, indexes, selectors, findings):
        entry, name, where = entries[index], selectors[index].name, f"vms[{index}]"
        try:
            wanted = absent(entry) if removing else present(entry, macs.get(config.moid, ()))
            planned = plan(wanted, config.extra_config, config.instance_uuid, digests)
        except InputError as error:
            problem, fix = str(error).partition(". ")[::2]
            message = f"{name}: {problem.removesuffix('.')}."
            findings.append(INVALID.error(where, message, fix or "Correct the entry."))
            continue
        if planned.writes:
            findings.extend(_cannot_reconfigure(config, name, where))
        vms[index] = _VmUpdate(
            name, config.moid, config.instance_uuid, config.change_version, config.power_state, planned
        )
    refuse_on_error(findings)
    return [vms[index] for index in sorted(vms)]


def _cannot_reconfigure(config: VmConfig, name: str, where: str) -> Iterator[Finding]:
    if config.is_template:
        message = f"{name!r} is a template, which cannot be reconfigured."
        yield IS_TEMPLATE.error(where, message, "Name a clone of it, or convert it to a VM.")
    if config.connection_state != "connected":
        message = f"{name!r} is {config.connection_state}, so it cannot be reconfigured."
        yield UNAVAILABLE.error(where, message, "Check its host and its datastore.")


def _write(session: Session, vms: Sequence[_VmUpdate], digests: Digests) -> None:
    distinct = len({content for vm in vms for content in vm.plan.to_remember.values()})
    for vm in vms:
        marks = {key: digests.mark(content, vm.uuid, distinct) for key, content in vm.plan.to_remember.items()}
        writes = vm.plan.writes | marks
        vm.job = set_extra_config(session, vm.moid, vm.name, vm.change_version, writes)
    run_all(session, [vm.job for vm in vms if vm.job])


def _outcome(vm: _VmUpdate) -> dict[str, Any]:
    return {
        "name": vm.name,
        "moid": vm.moid,
        "power_state": vm.power_state,
        "changed": vm.changed,
        "changed_keys": vm.plan.changed_keys if vm.changed else [],
    }


def _diff(vm: _VmUpdate) -> dict[str, Any]:
    header = f"{vm.name} ({vm.moid})"
    return {"before_header": header, "after_header": header, "before": vm.plan.before, "after": vm.plan.after}


def _warnings(changed: Sequence[_VmUpdate]) -> Iterator[str]:
    running = [
        vm.name
        for vm in changed
        if vm.power_state != "poweredOff"
        and any(value and key.lower().startswith("guestinfo.") for key, value in vm.plan.writes.items())
    ]
    if running:
        yield (
            "guestinfo written to a powered-on VM can be volatile and vanish at power-off. "
            f"Run this task again while these are off: {_some(running)}."
        )
    if large := [f"{key} of {vm.name}" for vm in changed for key in vm.plan.large_keys]:
        yield f"A guest may be unable to read a value above 64 KiB: {_some(large)}."


def _raise_for_failures(vms: Sequence[_VmUpdate], result: Result) -> None:
    problems = [(vm.name, vm.job) for vm in vms if vm.job and vm.job.error]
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
