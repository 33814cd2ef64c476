"""The privileges that the driver or vsphere_vms uses, by object and by the way in which it makes a VM."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .facts import PoolFacts, Template
from .pool_request import CLONE, DATASTORE, FOLDER, FROM_ISO, FROM_LIBRARY, NETWORK, RESOURCE_POOL, TEMPLATE

# It inherits privileges from both its folder and its resource pool.
NEW_VM = "new VM"
# That of a distributed port group. Whoever adds an adapter must read its UUID.
SWITCH, READ = "distributed switch", "System.Read"

When = Callable[[PoolFacts], bool]


def _always(pool: PoolFacts) -> bool:
    return True


def _never(pool: PoolFacts) -> bool:
    return False


def _ours(pool: PoolFacts) -> bool:
    return pool.request.ours


def _drivers(pool: PoolFacts) -> bool:
    return not pool.request.ours


def _made(*methods: str) -> When:
    return lambda pool: pool.request.method in methods


def _sets(field: str) -> When:
    return lambda pool: field in pool.request.sets


def _source(is_template: bool) -> When:
    return lambda pool: isinstance(pool.template, Template) and pool.template.is_template == is_template


def _disk_grows(pool: PoolFacts) -> bool:
    disks = pool.template.disks if isinstance(pool.template, Template) else ()
    return bool(disks) and disks[0].size < pool.request.disk


def _edits_disk(pool: PoolFacts) -> bool:
    """To grow a disk, the whole device is sent back, with its shares."""
    return _disk_grows(pool) or pool.request.method == FROM_LIBRARY


class Need(NamedTuple):
    """`certain`: no VM can be made without it. `likely`: vCenter may ask for it, or a later step needs it."""

    on: str
    privilege: str
    certain: When = _never
    likely: When = _never


NEEDS = (
    Need(TEMPLATE, "VirtualMachine.Provisioning.DeployTemplate", _source(is_template=True)),
    Need(TEMPLATE, "VirtualMachine.Provisioning.Clone", _source(is_template=False)),
    Need(FOLDER, "VirtualMachine.Inventory.CreateFromExisting", _made(CLONE)),
    Need(FOLDER, "VirtualMachine.Inventory.Create", _made(FROM_ISO), _made(FROM_LIBRARY)),
    Need(FOLDER, "Folder.Create", lambda pool: any(lookup.to_make for lookup in pool.found(FOLDER))),
    Need(RESOURCE_POOL, "Resource.AssignVMToPool", _made(CLONE, FROM_ISO), _always),
    Need(RESOURCE_POOL, "VApp.Import", likely=_made(FROM_LIBRARY)),
    Need(DATASTORE, "Datastore.AllocateSpace", _always),
    Need(DATASTORE, "Datastore.FileManagement", _drivers),  # it uploads an ISO for every VM
    Need(DATASTORE, "Datastore.Browse", likely=_drivers),
    Need(NETWORK, "Network.Assign", _always),
    Need(SWITCH, READ, _always),
    Need(NEW_VM, "VirtualMachine.Config.AddRemoveDevice", _always),
    Need(NEW_VM, "VirtualMachine.Config.AdvancedConfig", _sets("cfgparam")),
    Need(NEW_VM, "VirtualMachine.Config.Rename", _ours),  # a clone gets its name with its mark
    Need(NEW_VM, "VirtualMachine.Config.RemoveDisk", likely=_ours),  # to detach other people's volumes
    Need(NEW_VM, "VirtualMachine.Config.Settings", likely=_made(CLONE)),
    Need(NEW_VM, "VApp.ApplicationConfig", likely=_ours),  # to drop an imported image's vApp properties
    Need(NEW_VM, "VirtualMachine.Config.AddNewDisk", _made(FROM_ISO), _always),
    Need(NEW_VM, "VirtualMachine.Config.DiskExtend", _disk_grows, _edits_disk),
    Need(NEW_VM, "VirtualMachine.Config.EditDevice", likely=_edits_disk),
    Need(NEW_VM, "VirtualMachine.Config.Resource", likely=_edits_disk),
    Need(NEW_VM, "VirtualMachine.Config.CPUCount", likely=_made(CLONE, FROM_LIBRARY)),
    Need(NEW_VM, "VirtualMachine.Config.Memory", likely=_made(CLONE, FROM_LIBRARY)),
    Need(NEW_VM, "VirtualMachine.GuestOperations.Modify", _made(FROM_ISO)),
    Need(NEW_VM, "VirtualMachine.GuestOperations.Execute", _made(FROM_ISO)),
    Need(NEW_VM, "VirtualMachine.Interact.DeviceConnection", likely=_always),
    Need(NEW_VM, "VirtualMachine.Interact.SetCDMedia", likely=_drivers),
    Need(NEW_VM, "VirtualMachine.Interact.PowerOn", _always),
    Need(NEW_VM, "VirtualMachine.Interact.PowerOff", likely=_always),
    Need(NEW_VM, "VirtualMachine.Inventory.Delete", likely=_always),
    Need(NEW_VM, "Global.SetCustomField", _sets("customAttribute")),
)
PRIVILEGES = tuple(need.privilege for need in NEEDS if need.on != SWITCH)
