"""What vCenter shows of the VMs that are ours, or that have a name that we want."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._vsphere.vm_mark import VmMark

POWERED_ON, POWERED_OFF, SUSPENDED = "poweredOn", "poweredOff", "suspended"


@dataclass(frozen=True)
class VmDisk:
    key: int
    id: str  # as a mark lists it
    file: str
    size: int  # bytes
    shared: bool = False  # a first-class disk, such as a CSI volume, or a raw LUN


@dataclass(frozen=True)
class LiveVm:
    moid: str
    name: str
    path: str = ""
    uuid: str = ""  # "" while vCenter is still cloning it
    mark: VmMark | None = None  # one that names our cluster; a copy has it too
    draft_of: str = ""
    is_template: bool = False
    power: str = POWERED_OFF
    connection: str = "connected"
    busy: bool = False
    cpus: int = 0
    memory_mb: int = 0
    directory: str = ""
    disks: tuple[VmDisk, ...] = ()
    snapshot_disks: frozenset[int] = field(default_factory=frozenset)  # the keys of the disks in any snapshot
    macs: tuple[str, ...] = ()
    tools_running: bool = False
    reported: tuple[str, ...] = ()  # the addresses that VMware Tools see on its adapters, the first adapter's first

    @property
    def own_mark(self) -> VmMark | None:
        """Whoever turns a node into a template has taken it over."""
        return self.mark if self.mark and self.mark.uuid == self.uuid and not self.is_template else None

    @property
    def own_disks(self) -> list[VmDisk]:
        return [disk for disk in self.disks if not disk.shared and self._came_with(disk)]

    @property
    def foreign_disks(self) -> list[VmDisk]:
        return [disk for disk in self.disks if disk not in self.own_disks]

    @property
    def boot_disk(self) -> VmDisk | None:
        """By its place alone, so that it still grows after a restore has given it a new UUID."""
        keys = [each.partition(":")[0] for each in self.mark.disks[:1]] if self.mark else []
        return next((disk for disk in self.disks if str(disk.key) in keys and not disk.shared), None)

    def _came_with(self, disk: VmDisk) -> bool:
        mark = self.own_mark
        return disk.id in mark.disks if mark else disk.file.startswith(f"{self.directory}/")

    def addresses(self) -> Iterator[str]:
        """Its static ones, without their prefix length."""
        return (address.partition("/")[0] for address in (self.mark.addresses if self.mark else ()) if address)
