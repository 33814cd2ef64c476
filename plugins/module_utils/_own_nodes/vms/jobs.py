"""The writes that make, change and delete a VM."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..._vsphere.session import Session
from ..._vsphere.tasks import Job
from ..._vsphere.vm_config import adapters
from .facts import LiveVm
from .inventory import Details
from .placement import Target, is_on

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim


def clone(target: Target, folder: Any, location: Any, name: str) -> Job:
    config = vim.vm.ConfigSpec(
        # The template's own network may not exist where the clone goes.
        deviceChange=_new_adapters(target.template_devices, target.backings),
        # An imported cloud image has vApp properties, which cloud-init would read in place of guestinfo.
        vAppConfigRemoved=target.has_vapp or None,
    )
    spec = vim.vm.CloneSpec(location=location, config=config, powerOn=False, template=False)
    return Job(f"clone {name}", lambda: target.template.ref.CloneVM_Task(folder, name, spec))


def rewiring(details: Details, target: Target) -> list[Any]:
    """The device changes that put a draft on the target's networks; none if it is on them."""
    present = adapters(details.devices)
    fits = len(present) == len(target.backings) and all(map(is_on, present, target.backings))
    return [] if fits else _new_adapters(present, target.backings)


def _new_adapters(devices: Sequence[Any], backings: Sequence[Any]) -> list[Any]:
    device = vim.vm.device
    new = [
        device.VirtualVmxnet3(
            key=-100 - index,
            backing=backing,
            addressType="generated",
            connectable=device.VirtualDevice.ConnectInfo(startConnected=True, allowGuestControl=True),
        )
        for index, backing in enumerate(backings)
    ]
    return [*_changes("remove", adapters(devices)), *_changes("add", new)]


def growing(details: Details, key: int, size: int) -> list[Any]:
    disk = copy.copy(next(device for device in details.devices if device.key == key))
    disk.capacityInKB, disk.capacityInBytes = size // 1024, size
    return _changes("edit", [disk])


def more_disks(details: Details, sizes: Sequence[int]) -> list[Any]:
    """Thin ones beside the first disk, on its controller. `sizes` are in bytes."""
    device = vim.vm.device
    first = next(each for each in details.devices if isinstance(each, device.VirtualDisk))
    controller = next(each for each in details.devices if each.key == first.controllerKey)
    taken = {each.unitNumber for each in details.devices if each.controllerKey == controller.key}
    free = (unit for unit in itertools.count() if unit not in (*taken, getattr(controller, "scsiCtlrUnitNumber", None)))
    disks = [
        device.VirtualDisk(
            key=-200 - index,
            controllerKey=controller.key,
            unitNumber=next(free),
            capacityInKB=size // 1024,
            capacityInBytes=size,
            backing=device.VirtualDisk.FlatVer2BackingInfo(fileName="", diskMode="persistent", thinProvisioned=True),
        )
        for index, size in enumerate(sizes)
    ]
    return [device.VirtualDeviceSpec(operation="add", fileOperation="create", device=disk) for disk in disks]


def detaching(details: Details, keys: Collection[int]) -> list[Any]:
    """Without a file operation, the files stay."""
    return _changes("remove", [device for device in details.devices if device.key in keys])


def _changes(operation: str, devices: Sequence[Any]) -> list[Any]:
    return [vim.vm.device.VirtualDeviceSpec(operation=operation, device=device) for device in devices]


def reconfigure(
    session: Session,
    vm: LiveVm,
    details: Details,
    *,
    devices: Sequence[Any] = (),
    size: Mapping[str, int] | None = None,
    settings: Mapping[str, str] | None = None,
    name: str | None = None,
) -> Job:
    """One write, which vCenter refuses if the VM has changed since `details` were read."""
    cpus, memory = (size or {}).get("cpus"), (size or {}).get("memory_mb")
    spec = vim.vm.ConfigSpec(
        changeVersion=details.change_version or None,
        name=name,
        numCPUs=cpus,
        numCoresPerSocket=cpus if cpus and cpus % details.cores_per_socket else None,
        memoryMB=memory,
        deviceChange=list(devices),
        extraConfig=[vim.option.OptionValue(key=key, value=value) for key, value in (settings or {}).items()],
    )
    return Job(f"reconfigure {vm.name}", lambda: session.vm(vm.moid).ReconfigVM_Task(spec))


def power_on(session: Session, vm: LiveVm) -> Job:
    return Job(f"power on {vm.name}", session.vm(vm.moid).PowerOnVM_Task)


def power_off(session: Session, vm: LiveVm) -> Job:
    return Job(f"power off {vm.name}", session.vm(vm.moid).PowerOffVM_Task)


def destroy(session: Session, vm: LiveVm) -> Job:
    return Job(f"delete {vm.name}", session.vm(vm.moid).Destroy_Task)


def ask_to_shut_down(session: Session, vm: LiveVm) -> None:
    """It is no task, and returns at once."""
    with session.doing(f"shut down {vm.name}"):
        session.vm(vm.moid).ShutdownGuest()
