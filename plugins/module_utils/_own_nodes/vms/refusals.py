"""What stands in the way of a plan for VMs. All of it is known before the first write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._cloud_config.own.config import for_pool
from ..._cloud_config.vm_boot import first_boot_inputs
from ..._core.findings import ERROR, WARNING, Finding, declare
from ..._core.text import shorten
from ..._core.wording import first_three, from_to, gigabytes
from ..._rancher.marks import digest
from ..._reconcile.identity import other_rancher
from ..._spec.consent import MAY_DELETE, MAY_REPLACE, Consent
from ..._spec.model import Spec
from .facts import POWERED_ON, SUSPENDED, LiveVm
from .plan import CREATE, DELETE, FINISH, GB, NONE, REPLACE, RESIZE, PlannedVm, VmChanges, WantedVm, disk_to_grow

AMBIGUOUS = declare("vsphere/vm-ambiguous", "Two VMs carry a valid mark for one name.")
UNAVAILABLE = declare("vsphere/vm-unavailable", "A VM that must change is disconnected, suspended or unreadable.")
DRAFT_RUNNING = declare("vsphere/draft-running", "Someone started a half-made clone.")
HAS_SNAPSHOTS = declare("vsphere/vm-has-snapshots", "A snapshot keeps the disk from growing, or holds a foreign disk.")
ADDRESS_IN_USE = declare("cidr/address-in-use", "Another of our VMs still has the address.")
NOT_OURS = declare("vsphere/vm-not-ours", "Someone else's VM, or a copy of ours, has the name.")
DISKS_KEPT = declare("vsphere/disks-kept", "The disks that are detached from a VM that goes.")
DISK_NOT_SHRUNK = declare("vsphere/disk-not-shrunk", "The disk is larger than `disk_gb`.")
NEW_VMS_ONLY = declare("vsphere/new-vms-only", "A change that running VMs do not get.")


def lacks_consent(consent: Consent, item: PlannedVm) -> Finding:
    if item.action == DELETE:
        return consent.lacking(MAY_DELETE, item.name, f"delete the VM {item.name}, because it is no longer in the file")
    verb = "restart" if item.action == RESIZE else "delete and clone anew"
    changed = ", ".join(from_to(path[-1], old, new) for path, old, new in item.differences)
    loss = f"{verb} the VM {item.name}, because its {shorten(changed, 200)} changed"
    return consent.lacking(MAY_REPLACE, item.name, loss, item.pool)


def obstacles(plan: VmChanges, items: Sequence[PlannedVm]) -> Iterator[Finding]:
    """For the items that are to be acted on."""
    holders = {address: item for item in plan.items if item.live for address in item.live.addresses()}
    for duplicate in plan.duplicates:
        message = f"{_place(duplicate)} has the same mark as another VM of {plan.owner}, so either could be the node."
        fix = "Delete the one that is not, or remove drover.mark from its advanced settings."
        yield AMBIGUOUS.error(duplicate.name, message, fix)
    found = {item.name for item in plan.items if item.live}
    for vm in plan.foreign:
        if not vm.uuid and vm.name.lower() not in found:
            message = f"{_place(vm)} is {vm.connection} and vCenter cannot read it, so nobody can tell whose it is."
            fix = "Bring its host and datastore back, or remove it from the inventory."
            yield UNAVAILABLE.error(vm.name, message, fix)
    for item in items:
        if item.live and item.action != NONE:
            yield from _unworkable(item, item.live)
        if item.wanted and item.action in (CREATE, FINISH, REPLACE):
            yield from _address_taken(item, item.wanted, holders)
    for draft in [*plan.leftovers, *(item.draft for item in items)]:
        if draft and draft.power in (POWERED_ON, SUSPENDED):
            message = f"{_place(draft)} is a clone that an earlier run did not finish, and someone has started it."
            yield DRAFT_RUNNING.error(draft.draft_of, message, "Delete it, or rename it to keep it.")


def _unworkable(item: PlannedVm, live: LiveVm) -> Iterator[Finding]:
    going = item.action in (REPLACE, DELETE)
    if live.connection != "connected" or (item.action == RESIZE and live.power == SUSPENDED):
        state = live.power if live.connection == "connected" else live.connection
        message = f"The VM {item.name} is {state}, so it cannot be changed."
        yield UNAVAILABLE.error(item.name, message, "Bring it back in vCenter.")
    if going and live.snapshot_disks - {disk.key for disk in live.own_disks}:
        yield snapshot_holds_disk(live)
    elif not going and item.wanted and live.snapshot_disks and disk_to_grow(item.wanted, live):
        message = f"The disk of {item.name} cannot grow while the VM has a snapshot."
        yield HAS_SNAPSHOTS.error(item.name, message, "Delete its snapshots.")


def snapshot_holds_disk(live: LiveVm) -> Finding:
    message = f"A snapshot of {live.name} holds a disk that is not ours, which vSphere would delete with the VM."
    return HAS_SNAPSHOTS.error(live.name, message, "Delete its snapshots.")


def _address_taken(item: PlannedVm, wanted: WantedVm, holders: dict[str, PlannedVm]) -> Iterator[Finding]:
    for address in wanted.addresses:
        holder = holders.get(address, item)
        if holder is not item:
            message = f"{item.name} is to have {address}, which the VM {holder.name} still has."
            fix = f"Delete {holder.name} or give it another address in one run, and use the address in the next."
            yield ADDRESS_IN_USE.error(wanted.where, message, fix)


def name_clashes(plan: VmChanges, item: PlannedVm, datacenter: str, folder: str) -> Iterator[Finding]:
    """A new VM must be alone in its datacenter. Its successor need only be alone in its folder."""
    for vm in plan.foreign:
        near = vm.path.rpartition("/")[0] == folder if item.live else vm.path.startswith(f"{datacenter}/")
        if near and vm.name.lower() == item.name and item.wanted:
            copied = vm.mark and vm.mark.uuid != vm.uuid
            what = "is a copy, or restored from a backup" if copied else "was not cloned for this cluster"
            message = f"{_place(vm)} exists and {what}, so it is never changed or deleted."
            fix = "Choose another name, or rename that VM. To use it as a node as it is, put it in a pool with a group."
            yield NOT_OURS.error(f"{item.wanted.where}.name", message, fix)


def other_ranchers(plan: VmChanges, wanted: Sequence[WantedVm], keep: bool) -> Iterator[Finding]:
    """Two Ranchers may each have a cluster of this name. But VMs that this file describes mean the wrong Rancher."""
    addresses = {vm.name: set(vm.addresses) for vm in wanted}
    has_none = not keep and not any(item.live for item in plan.items)
    by_rancher: dict[str, dict[str, bool]] = {}
    for vm in plan.foreign:
        if mark := vm.own_mark:
            is_described = mark.name in addresses and (has_none or bool(addresses[mark.name] & set(vm.addresses())))
            by_rancher.setdefault(mark.rancher, {})[vm.name] = is_described
    for rancher, vms in by_rancher.items():
        yield other_rancher(plan.owner, vms, rancher, ERROR if any(vms.values()) else WARNING)


def kept_disks(items: Sequence[PlannedVm]) -> Iterator[Finding]:
    for item in items:
        if (
            item.live
            and item.action in (REPLACE, DELETE)
            and (files := [disk.file for disk in item.live.foreign_disks])
        ):
            message = (
                f"Detached from {item.name} and kept, as they did not come from its template: {first_three(files)}."
            )
            fix = "Kubernetes attaches its volumes again by itself. Attach or delete any other disk yourself."
            yield DISKS_KEPT.info(item.name, message, fix, ", ".join(files))


def unapplied(spec: Spec, items: Sequence[PlannedVm]) -> Iterator[Finding]:
    """What the file says, and a VM that stays does not get."""
    behind: dict[tuple[str, str], list[str]] = {}
    for item in items:
        wanted, live, mark = item.wanted, item.live, item.mark
        if not (wanted and live and mark) or item.action == REPLACE:
            continue
        if mark.place and mark.place != wanted.place:
            behind.setdefault((item.pool, "place under vsphere"), []).append(item.name)
        # The marks of the first release count the keys in.
        forms = (first_boot_inputs(for_pool(spec, wanted.pool), with_keys=with_keys) for with_keys in (False, True))
        if mark.guest and all(digest(inputs, mark.guest) != mark.guest for inputs in forms):
            behind.setdefault((item.pool, "login user, SSH keys or cloud-config"), []).append(item.name)
        if (disk := live.boot_disk) and disk.size > wanted.pool.disk_gb * GB:
            message = f"The disk of {item.name} has {gigabytes(disk.size)} and keeps them: a disk never shrinks."
            fix = f"Set disk_gb to {-(-disk.size // GB)}, or change the pool's revision to clone it again."
            yield DISK_NOT_SHRUNK.warning(wanted.where, message, fix)
    for (pool, what), names in behind.items():
        message = f"The {what} changed after {first_three(names)} was cloned. Only new VMs get the change."
        fix = f"To clone them again, change the pool's revision and set rancher_replace: [{spec.name}/{pool}]."
        yield NEW_VMS_ONLY.info(f"{spec.name}/{pool}", message, fix)


def _place(vm: LiveVm) -> str:
    return f"The VM {shorten(vm.path or vm.name, 160)}"
