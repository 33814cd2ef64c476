"""Finds a cluster's VMs by their marks, and reads what a plan needs of them."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from ..._spec.readers.values import is_address
from ..._vsphere import properties
from ..._vsphere.errors import VsphereError
from ..._vsphere.lookup import display_name
from ..._vsphere.session import Session
from ..._vsphere.tree import EntityTree
from ..._vsphere.vm_config import macs_in, settings_in, tools_run
from ..._vsphere.vm_mark import MARK_KEY, drafted_for, read_mark
from .facts import LiveVm, VmDisk

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim

_SETTINGS = "config.extraConfig"
_PATHS = (
    *("name", "disabledMethod", "rootSnapshot", "runtime.powerState", "runtime.connectionState"),
    *("config.instanceUuid", "config.changeVersion", "config.template", "config.files.vmPathName"),
    *("config.hardware", _SETTINGS, "guest.toolsRunningStatus", "guest.net"),
)


@dataclass(frozen=True)
class Details:
    """What only a write needs."""

    change_version: str
    cores_per_socket: int
    devices: list[Any]
    settings: dict[str, str]


class VmInventory:
    def __init__(self, session: Session, owner: str) -> None:
        self._session, self._owner = session, owner
        self.tree = EntityTree(session)
        self._paths = {node.ref._moId: display_name(node.path) for node in self.tree.of_kind("VirtualMachine")}
        self.details: dict[str, Details] = {}  # by moid, as of the last read

    def find(self, names: Collection[str]) -> list[LiveVm]:
        """The VMs with our owner's mark, our drafts, and those of these names."""
        moids = [
            node.ref._moId
            for node in self.tree.of_kind("VirtualMachine")
            if node.name.lower() in names or drafted_for(self._owner, node.name)
        ]
        return list(self.read(dict.fromkeys([*moids, *self._marked()])).values())

    def _marked(self) -> list[str]:
        try:
            # The one key: all settings of all VMs would be most of a large inventory.
            rows = properties.everything(self._session, {"VirtualMachine": [f'{_SETTINGS}["{MARK_KEY}"]']})
        except VsphereError as error:
            if type(error) is not VsphereError:  # pylint: disable=unidiomatic-typecheck
                raise
            rows = properties.everything(self._session, {"VirtualMachine": [_SETTINGS]})
        return [
            vm._moId
            for vm, found in rows
            for value in found.values()
            if read_mark(settings_in(value if isinstance(value, list) else [value]).get(MARK_KEY, ""), self._owner)
        ]

    def child(self, folder: Any, name: str) -> str:
        """The id of the VM of this name in the folder now, or ""."""
        with self._session.doing(f"look for {name}"):
            found = self._session.content.searchIndex.FindChild(folder, name)
        return str(found._moId) if found else ""

    def read(self, moids: Iterable[str]) -> dict[str, LiveVm]:
        """By moid. A VM that has vanished is left out."""
        rows = list(properties.of(self._session, [self._session.vm(moid) for moid in moids], _PATHS))
        with_snapshots = [vm for vm, found in rows if found.get("rootSnapshot")]
        layouts = dict(properties.of(self._session, with_snapshots, ["layoutEx.snapshot"]))
        return {vm._moId: self._live(vm._moId, found, layouts.get(vm)) for vm, found in rows}

    def _live(self, moid: str, found: dict[str, Any], layout: dict[str, Any] | None) -> LiveVm:
        hardware, settings = found.get("config.hardware"), settings_in(found.get(_SETTINGS, ()))
        devices = sorted(hardware.device, key=lambda device: device.key) if hardware else []
        cores = (hardware and hardware.numCoresPerSocket) or 1
        self.details[moid] = Details(found.get("config.changeVersion", ""), cores, devices, settings)
        disks = tuple(_disk(device) for device in devices if isinstance(device, vim.vm.device.VirtualDisk))
        macs = tuple(macs_in(devices))
        held = {disk.key for snapshot in (layout or {}).get("layoutEx.snapshot", ()) for disk in snapshot.disk}
        return LiveVm(
            moid=moid,
            name=display_name(found.get("name", "")),
            path=self._paths.get(moid, ""),
            uuid=found.get("config.instanceUuid", ""),
            mark=read_mark(settings.get(MARK_KEY, ""), self._owner),
            draft_of=drafted_for(self._owner, found.get("name", "")),
            is_template=bool(found.get("config.template")),
            power=str(found.get("runtime.powerState", "")),
            connection=str(found.get("runtime.connectionState", "")),
            busy=not hardware or "ReconfigVM_Task" in found.get("disabledMethod", ()),
            cpus=hardware.numCPU if hardware else 0,
            memory_mb=hardware.memoryMB if hardware else 0,
            directory=posixpath.dirname(found.get("config.files.vmPathName", "")),
            disks=disks,
            # Where vCenter does not say which disks a snapshot holds, it may hold all.
            snapshot_disks=frozenset(() if layout is None else held or (disk.key for disk in disks)),
            macs=macs,
            tools_running=tools_run(found),
            reported=_reported(found.get("guest.net", ()), macs),
        )


def _disk(device: Any) -> VmDisk:
    backing = device.backing
    # By the UUID too, since a volume may come to sit where a disk of ours was. A move to another datastore keeps both.
    identity = f"{device.key}:{(getattr(backing, 'uuid', '') or '').lower()}"
    shared = bool(device.vDiskId or getattr(backing, "lunUuid", None))
    return VmDisk(device.key, identity, getattr(backing, "fileName", "") or "", device.capacityInKB * 1024, shared)


def _reported(nics: Iterable[Any], macs: tuple[str, ...]) -> tuple[str, ...]:
    """Only from the VM's own adapters, since Tools also list those of the CNI. IPv4 comes first."""
    found = [
        (macs.index(mac), ":" in address, address)
        for nic in nics
        if (mac := (nic.macAddress or "").lower()) in macs
        for address in nic.ipAddress
        if is_address(address) and not ip_address(address).is_link_local
    ]
    return tuple(address for _adapter, _is_ipv6, address in sorted(found))
