"""What stands in the way of a plan for VMs. All of it is known before the first write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._cloud_config.vm_boot import first_boot_inputs
from ..._core.findings import ERROR, INFO, WARNING, Finding
from ..._core.text import shorten
from ..._core.wording import first_three, from_to, gigabytes
from ..._rancher.marks import digest
from ..._reconcile.identity import other_rancher
from ..._spec.model import Spec
from .facts import POWERED_ON, SUSPENDED, LiveVm
from .plan import CREATE, DELETE, FINISH, GB, NONE, REPLACE, RESIZE, Item, VmPlan, Wish, disk_to_grow


def lacks_consent(owner: str, item: Item, in_place_only: bool) -> Finding:
    name, gone = f"{owner}/{item.name}", item.action == DELETE
    verb = {DELETE: "delete", RESIZE: "restart", REPLACE: "delete and clone anew"}[item.action]
    changed = ", ".join(from_to(path[-1], old, new) for path, old, new in item.differences)
    reason = "it is no longer in the file" if gone else f"its {shorten(changed, 200)} changed"
    agree = f"To go ahead, set rancher_delete: [{name}]."
    if not gone:
        agree = f"To go ahead, set rancher_replace: [{name}], or [{owner}/{item.pool}] for its whole pool."
    if in_place_only:
        message = f"Left as it is: the file would {verb} the VM {item.name}, because {reason}."
        return Finding("rancher/stale-pool", WARNING, name, message, agree)
    finding_id = "rancher/delete-needs-consent" if gone else "rancher/replace-needs-consent"
    fix = f"{agree} To apply only the rest, set rancher_in_place_only: true."
    return Finding(finding_id, ERROR, name, f"This run would {verb} the VM {item.name}, because {reason}.", fix)


def obstacles(plan: VmPlan, items: Sequence[Item]) -> Iterator[Finding]:
    """For the items that are to be acted on."""
    holders = {address: item for item in plan.items if item.live for address in item.live.addresses()}
    for twin in plan.twins:
        message = f"{_place(twin)} has the same mark as another VM of {plan.owner}, so either could be the node."
        fix = "Delete the one that is not, or remove drover.mark from its advanced settings."
        yield Finding("vsphere/vm-ambiguous", ERROR, twin.name, message, fix)
    found = {item.name for item in plan.items if item.live}
    for vm in plan.strangers:
        if not vm.uuid and vm.name.lower() not in found:
            message = f"{_place(vm)} is {vm.connection} and vCenter cannot read it, so nobody can tell whose it is."
            fix = "Bring its host and datastore back, or remove it from the inventory."
            yield Finding("vsphere/vm-unavailable", ERROR, vm.name, message, fix)
    for item in items:
        if item.live and item.action != NONE:
            yield from _unworkable(item, item.live)
        if item.wish and item.action in (CREATE, FINISH, REPLACE):
            yield from _address_taken(item, item.wish, holders)
    for draft in [*plan.litter, *(item.draft for item in items)]:
        if draft and draft.power in (POWERED_ON, SUSPENDED):
            message = f"{_place(draft)} is a clone that an earlier run did not finish, and someone has started it."
            yield Finding(
                "vsphere/draft-running", ERROR, draft.draft_of, message, "Delete it, or rename it to keep it."
            )


def _unworkable(item: Item, live: LiveVm) -> Iterator[Finding]:
    going = item.action in (REPLACE, DELETE)
    if live.connection != "connected" or (item.action == RESIZE and live.power == SUSPENDED):
        state = live.power if live.connection == "connected" else live.connection
        message = f"The VM {item.name} is {state}, so it cannot be changed."
        yield Finding("vsphere/vm-unavailable", ERROR, item.name, message, "Bring it back in vCenter.")
    if going and live.snapshot_disks - {disk.key for disk in live.own_disks}:
        yield snapshot_holds_disk(live)
    elif not going and item.wish and live.snapshot_disks and disk_to_grow(item.wish, live):
        message = f"The disk of {item.name} cannot grow while the VM has a snapshot."
        yield Finding("vsphere/vm-has-snapshots", ERROR, item.name, message, "Delete its snapshots.")


def snapshot_holds_disk(live: LiveVm) -> Finding:
    message = f"A snapshot of {live.name} holds a disk that is not ours, which vSphere would delete with the VM."
    return Finding("vsphere/vm-has-snapshots", ERROR, live.name, message, "Delete its snapshots.")


def _address_taken(item: Item, wish: Wish, holders: dict[str, Item]) -> Iterator[Finding]:
    for address in wish.addresses:
        holder = holders.get(address, item)
        if holder is not item:
            message = f"{item.name} is to have {address}, which the VM {holder.name} still has."
            fix = f"Delete {holder.name} or give it another address in one run, and use the address in the next."
            yield Finding("cidr/address-in-use", ERROR, wish.where, message, fix)


def namesakes(plan: VmPlan, item: Item, datacenter: str, folder: str) -> Iterator[Finding]:
    """A new VM must be alone in its datacenter. Its successor need only be alone in its folder."""
    for vm in plan.strangers:
        near = vm.path.rpartition("/")[0] == folder if item.live else vm.path.startswith(f"{datacenter}/")
        if near and vm.name.lower() == item.name and item.wish:
            copied = vm.mark and vm.mark.uuid != vm.uuid
            what = "is a copy, or restored from a backup" if copied else "was not cloned for this cluster"
            message = f"{_place(vm)} exists and {what}, so it is never changed or deleted."
            fix = "Choose another name, or rename that VM. To use it as a node as it is, put it in a pool with a group."
            yield Finding("vsphere/vm-not-ours", ERROR, f"{item.wish.where}.name", message, fix)


def other_ranchers(plan: VmPlan, wanted: Sequence[Wish], keep: bool) -> Iterator[Finding]:
    """Two Ranchers may each have a cluster of this name. But VMs that this file describes mean the wrong Rancher."""
    addresses = {wish.name: set(wish.addresses) for wish in wanted}
    has_none = not keep and not any(item.live for item in plan.items)
    by_rancher: dict[str, dict[str, bool]] = {}
    for vm in plan.strangers:
        if mark := vm.own_mark:
            is_described = mark.name in addresses and (has_none or bool(addresses[mark.name] & set(vm.addresses())))
            by_rancher.setdefault(mark.rancher, {})[vm.name] = is_described
    for rancher, vms in by_rancher.items():
        yield other_rancher(plan.owner, vms, rancher, ERROR if any(vms.values()) else WARNING)


def kept_disks(items: Sequence[Item]) -> Iterator[Finding]:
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
            yield Finding("vsphere/disks-kept", INFO, item.name, message, fix, ", ".join(files))


def unapplied(spec: Spec, items: Sequence[Item]) -> Iterator[Finding]:
    """What the file says, and a VM that stays does not get."""
    behind: dict[tuple[str, str], list[str]] = {}
    for item in items:
        wish, live, mark = item.wish, item.live, item.mark
        if not (wish and live and mark) or item.action == REPLACE:
            continue
        if mark.place and mark.place != wish.place:
            behind.setdefault((item.pool, "place under vsphere"), []).append(item.name)
        if mark.guest and digest(first_boot_inputs(spec), mark.guest) != mark.guest:
            behind.setdefault((item.pool, "login user, SSH keys or cloud-config"), []).append(item.name)
        if (disk := live.boot_disk) and disk.size > wish.pool.disk_gb * GB:
            message = f"The disk of {item.name} has {gigabytes(disk.size)} and keeps them: a disk never shrinks."
            fix = f"Set disk_gb to {-(-disk.size // GB)}, or change the pool's revision to clone it again."
            yield Finding("vsphere/disk-not-shrunk", WARNING, wish.where, message, fix)
    for (pool, what), names in behind.items():
        message = f"The {what} changed after {first_three(names)} was cloned. Only new VMs get the change."
        fix = f"To clone them again, change the pool's revision and set rancher_replace: [{spec.name}/{pool}]."
        yield Finding("vsphere/new-vms-only", INFO, f"{spec.name}/{pool}", message, fix)


def _place(vm: LiveVm) -> str:
    return f"The VM {shorten(vm.path or vm.name, 160)}"
