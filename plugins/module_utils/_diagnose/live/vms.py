"""What vCenter's view of a VM says about its node: the first broken link from power to cloud-config."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import replace

from ..._core.errors import InputError
from ..._core.findings import ERROR, WARNING
from ..._core.text import shorten
from ..._guestinfo.boot_report import PROBE_KEY, PROBE_UNIT, REPORT_KEY
from ..._spec.model import Spec
from ..._spec.readers.values import origin
from ..causes.cause import LIKELY, SURE, Link
from ..diagnosis import RankedFinding
from .boot_report import BootFacts, judge_boot
from .state import BY_RANCHER, IN_GUESTINFO, ON_CD, NodeState, VmState

# A boot that has not got that far by now never will.
BOOT_SECONDS = 300
_SEED_IMAGE = "user-data.iso"
_ON = "poweredOn"


def vm_findings(node: NodeState, others_found: bool) -> list[RankedFinding]:
    """At most one. `others_found` shows that this is the cluster's vCenter, and that the account sees its VMs."""
    if node.leaving or len(node.vms) > 1:
        return []
    if not node.vms:
        return [_missing(node, others_found)] if node.made_by and _had_vm(node) and not node.healthy else []
    (vm,) = node.vms
    found = next(_faults(node, vm), None)
    if found is None or (node.healthy and not vm.certain):
        return []
    if not vm.certain:
        found = replace(found, severity=WARNING, message=f"If the VM of that name is this node: {found.message}")
    return [found]


def boot_findings(node: NodeState, spec: Spec | None, rancher_url: str) -> list[RankedFinding]:
    """A report is about the first boot, so it says nothing of a node that has joined."""
    if node.joined or node.leaving or len(node.vms) != 1:
        return []
    (vm,) = node.vms
    if not (vm.certain and vm.power == _ON):
        return []
    settings = {document.key: "---" for document in vm.documents if document.state == "redacted"}
    settings.update({REPORT_KEY: vm.report, PROBE_KEY: "1" if vm.has_probe else ""})
    cloud_config = f"--unit={PROBE_UNIT} " if node.has_probe else ""
    uptime = vm.uptime if vm.uptime >= 0 else None
    try:
        server = origin(rancher_url) if rancher_url else ""
    except InputError:
        server = ""
    facts = BootFacts(node.name, settings, vm.tools_running, bool(vm.addresses), uptime, cloud_config)
    return judge_boot(facts, spec, rancher_url=server)


def described(vm: VmState) -> str:
    # A template's empty drive says nothing, and a VM that is off has nothing connected.
    shown = (*vm.nics, *(cd for cd in vm.cds if cd.backing.endswith(".iso"))) if vm.power == _ON else ()
    devices = [f"{each.label} ({each.backing}) {'' if each.connected else 'dis'}connected" for each in shown]
    parts = [
        vm.power,
        *([f"host {vm.connection}"] if vm.connection != "connected" else []),
        f"Tools {'' if vm.tools_running else 'not '}running",
        ", ".join(vm.addresses) or "no address",
        *devices,
        *(f"{document.key} {document.state}" for document in vm.documents),
    ]
    return f"{vm.name}: {'; '.join(parts)}"


def _had_vm(node: NodeState) -> bool:
    return node.joined or bool(node.address or node.vm_uuid)


def _missing(node: NodeState, others_found: bool) -> RankedFinding:
    name = next(iter(node.vm_names), node.name)
    return RankedFinding(
        "vsphere/vm-gone",
        ERROR if others_found else WARNING,
        node.name,
        "The node had a VM, and vCenter now shows none: it was deleted or renamed"
        + ("." if others_found else ", is in another vCenter, or is hidden from this account."),
        "If it is gone, delete the node in Rancher, so that a new one takes its place.",
        f"No VM is named {name}.",
        f"govc find / -type m -name {shlex.quote(name)}",
        Link.VCENTER,
        LIKELY,
    )


def _faults(node: NodeState, vm: VmState) -> Iterator[RankedFinding]:
    def fault(
        key: str, link: Link, message: str, fix: str, *, early: bool = False, ask: str = "vm.info"
    ) -> RankedFinding:
        """`early` is a state through which every new VM passes."""
        message = f"{message} A VM that is only starting looks the same." if early else message
        confirm = f"govc {ask} {shlex.quote(vm.name)}"
        severity, weight = (WARNING, LIKELY) if early else (ERROR, SURE)
        return RankedFinding(key, severity, node.name, message, fix, described(vm), confirm, link, weight)

    booting = not node.joined and 0 <= (vm.uptime if vm.uptime >= 0 else node.age) < BOOT_SECONDS
    if vm.connection != "connected":
        message = f"vCenter has lost the VM ({vm.connection}): its ESXi host or its datastore is away."
        yield fault("vsphere/vm-unreachable", Link.VCENTER, message, "Bring the host and the datastore back.")
    if vm.question:
        message = f"The VM is halted until someone answers vCenter's question: {shorten(vm.question, 200)}"
        yield fault("vsphere/vm-question", Link.VCENTER, message, "Mend what it names, and answer it in vCenter.")
    if vm.power != _ON:
        # The driver configures a clone before it powers it on.
        being_made = node.made_by == BY_RANCHER and not _had_vm(node) and 0 <= node.age < 2 * BOOT_SECONDS
        message = f"The VM is {'suspended' if vm.power == 'suspended' else 'powered off'}."
        fix = "Power it on. Its events in vCenter say who or what stopped it."
        yield fault("vsphere/vm-off", Link.BOOT, message, fix, early=being_made)
    cut = [nic for nic in vm.nics if not nic.connected]
    # A node that works, or worked, may have a spare adapter.
    if len(cut) == len(vm.nics) or (vm.nics[0] in cut and not node.healthy):
        message = f"The VM's adapter on {cut[0].backing} is not connected." if cut else "The VM has no network adapter."
        fix = "Connect it, also at power-on, and see that its port group is on that host and has a free port."
        yield fault("vsphere/nic-disconnected", Link.BOOT, message, fix, ask="device.info -vm")
    if node.joined or node.healthy or vm.report:  # a guest that has posted a report speaks for itself
        return
    yield from (fault(*found, ask="device.info -vm") for found in _seed_faults(node, vm))
    if not vm.tools_have_run and node.made_by:
        message = "VMware Tools do not run in the VM, so nobody learns its address. It did not boot, or lacks them."
        fix = "Look at the VM's console. If it shows a login prompt, install open-vm-tools in the template."
        yield fault("vsphere/tools-not-running", Link.BOOT, message, fix, early=booting)
    if vm.tools_running and not vm.addresses:
        network = vm.nics[0].backing
        message = f"The VM runs, and has no address on {network}."
        fix = f"See that DHCP serves {network} and has free leases, and that the template pins no adapter by its MAC."
        yield fault("vsphere/no-address", Link.NETWORK, message, fix, early=booting)


def _seed_faults(node: NodeState, vm: VmState) -> Iterator[tuple[str, Link, str, str]]:
    if node.seed == ON_CD and not any(cd.connected and cd.backing.endswith(_SEED_IMAGE) for cd in vm.cds):
        yield (
            "vsphere/seed-cd-missing",
            Link.BOOT,
            f"The CD {_SEED_IMAGE}, on which Rancher hands over the cloud-config, is not connected to the VM.",
            "Exempt these VMs from any tool or policy that ejects CDs, and delete the node so that it is made anew.",
        )
    unreadable = [document.key for document in vm.documents if document.state == "unreadable"]
    if node.seed == IN_GUESTINFO and unreadable:
        yield (
            "vsphere/seed-unreadable",
            Link.BOOT,
            f"The guest cannot decode {unreadable[0]}: the value does not fit its encoding key.",
            "Correct both keys, as vsphere_guestinfo does, and make the VM anew.",
        )
