"""Carries out a plan for VMs. Each write leaves a state from which the next run knows how to go on.

clone under a draft name -> size -> (delete the predecessor) -> guestinfo, mark and name in one write -> power on
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._cloud_config.vm_boot import guestinfo
from ..._core.documents import Document
from ..._core.errors import Refused
from ..._core.findings import Finding, declare
from ..._core.progress import Progress
from ..._core.text import shorten
from ..._core.wording import first_three
from ..._spec.model import Pool
from ..._vsphere.errors import LoginRefused, Unreachable, VsphereError
from ..._vsphere.session import Session
from ..._vsphere.tasks import FAILED, Job, run_all
from ..._vsphere.vm_mark import MARK_KEY, VmMark
from . import jobs as vm_jobs
from .facts import POWERED_OFF, POWERED_ON, LiveVm
from .host_keys import new_host_keys, public_half
from .inventory import VmInventory
from .placement import Placement
from .plan import GB, PlannedVm, WantedVm, disk_to_grow, new_size
from .refusals import snapshot_holds_disk

TASK_FAILED = declare("vsphere/task-failed", "vCenter refused a step. Other new VMs go on; the next run resumes.")

# For a guest that is about to be deleted, to unmount other people's volumes.
_SHUTDOWN_SECONDS = 120
_FIRST_PAUSE = 0.05


@dataclass(frozen=True)
class Guest:
    """What the new VMs of a run get."""

    settings: Mapping[str, Document]  # by pool, the cloud-config
    digest: Callable[[Pool], str]
    rancher: str


@dataclass
class VmWriter:
    """A VM whose step fails takes no further step, and the others go on. `stop_if_failed` ends the run."""

    session: Session
    inventory: VmInventory
    site: Placement
    guest: Guest
    progress: Progress
    parallel: int
    interval: float
    changed: bool = False
    _failures: dict[str, Finding] = field(default_factory=dict)

    def stop_if_failed(self) -> None:
        if self._failures:
            raise Refused(self._failures.values())

    def refresh(self, items: Sequence[PlannedVm]) -> None:
        found = self.inventory.read(vm.moid for item in items for vm in (item.live, item.draft) if vm)
        for item in items:
            item.live, item.draft = (vm and found.get(vm.moid) for vm in (item.live, item.draft))

    def make(self, items: Sequence[PlannedVm]) -> None:
        """A predecessor goes only once its successor has been cloned and sized."""
        self._await_drafts(items)
        missing = [item for item in items if not item.draft]
        for first in range(0, len(missing), self.parallel):
            self._clone(missing[first : first + self.parallel])
        self._await_drafts(items)
        self._step("sizing", items, self._shape)
        self.delete([item for item in items if item.live])
        self._configure(items)
        self.start(items)

    def discard(self, drafts: Sequence[LiveVm]) -> None:
        items = [PlannedVm(draft.name, draft=draft) for draft in drafts]
        self._await_drafts(items)
        self.delete([PlannedVm(item.name, live=item.draft) for item in items])

    def update(self, items: Sequence[PlannedVm]) -> None:
        self.refresh(items)
        self._step("reconfiguring", items, self._adjust)
        self.start(items)

    def resize(self, item: PlannedVm) -> None:
        self.refresh([item])
        if not self._shut_down([item], self.session.login.timeout):
            cause = f"{item.name} did not shut down for its new size, and its power is never cut for that."
            self._fail(item, cause, "See that VMware Tools run in it, or shut it down yourself, and run again.")
        self.update([item])

    def start(self, items: Sequence[PlannedVm]) -> None:
        self._switch("powering on", items, POWERED_ON, vm_jobs.power_on)

    def delete(self, items: Sequence[PlannedVm]) -> None:
        items = self._not_failed(items)
        self.refresh(items)
        self._shut_down([item for item in items if item.live and item.live.foreign_disks], _SHUTDOWN_SECONDS)
        self._switch("powering off", items, POWERED_OFF, vm_jobs.power_off)
        self._step("detaching other people's disks from", items, self._detach)
        self._step("deleting", items, self._destroy, reached=lambda item: not item.live)

    def _clone(self, items: Sequence[PlannedVm]) -> None:
        site = self.site
        folders = {pool: site.folder(pool) for pool in {item.pool for item in items}}
        jobs = [
            vm_jobs.clone(
                site.target(item.pool), folders[item.pool], site.location(item.pool), _wanted(item).draft_name
            )
            for item in items
        ]
        self._run("cloning", items, jobs)
        for item, job in zip(items, jobs):
            # The clone of a run that was cut may have appeared since the plan, and made ours fail.
            folder, name = folders[item.pool], _wanted(item).draft_name
            moid = job.result._moId if job.result else job.state == FAILED and self.inventory.child(folder, name)
            if moid:
                item.draft = LiveVm(moid, name, busy=True)
            else:
                self._fail(item, str(job.error))
        self.refresh(items)

    def _await_drafts(self, items: Sequence[PlannedVm]) -> None:
        def busy(item: PlannedVm) -> bool:
            return bool(item.draft and item.draft.busy)

        for item in self._wait_while(
            "vCenter to finish cloning", self._not_failed(items), busy, self.session.login.timeout
        ):
            self._fail(item, f"vCenter is still cloning {item.name}.", "See its task, and run again.")

    def _shape(self, item: PlannedVm) -> Job | None:
        wanted, draft = _wanted(item), item.draft
        if not draft:
            self._fail(item, f"The clone {wanted.draft_name} has vanished.", "See vCenter's tasks, and run again.")
            return None
        details = self.inventory.details[draft.moid]
        devices = vm_jobs.rewiring(details, self.site.target(item.pool))
        for disk in draft.disks[:1]:
            devices += (
                vm_jobs.growing(details, disk.key, size) if disk.size < (size := wanted.pool.disk_gb * GB) else []
            )
        if wanted.pool.extra_disks_gb and len(draft.disks) <= self.site.target(item.pool).template_disks:
            devices += vm_jobs.more_disks(details, [size * GB for size in wanted.pool.extra_disks_gb])
        sizes = new_size(wanted, draft)
        return (
            vm_jobs.reconfigure(self.session, draft, details, devices=devices, size=sizes) if devices or sizes else None
        )

    def _configure(self, items: Sequence[PlannedVm]) -> None:
        self._step("writing guestinfo to", items, self._guestinfo)
        for item in self._not_failed(items):
            item.live, item.draft = item.draft, None

    def _guestinfo(self, item: PlannedVm) -> Job | None:
        wanted, draft, target = _wanted(item), item.draft, self.site.target(item.pool)
        if not draft or not all(draft.macs):
            self._fail(item, f"The clone {wanted.draft_name} has vanished, or vCenter gave it no MAC address.")
            return None
        details, network = self.inventory.details[draft.moid], wanted.network
        settings = {"ssh_keys": new_host_keys(), **self.guest.settings[item.pool]}
        mark = VmMark(
            owner=wanted.owner,
            name=wanted.name,
            uuid=draft.uuid,
            pool=item.pool,
            rancher=self.guest.rancher,
            revision=wanted.pool.revision,
            template=[wanted.pool.vsphere.template, target.template.path],
            networks=[[typed, node.path] for typed, node in zip(network.networks, target.networks)],
            addresses=list(network.addresses),
            gateways=list(network.gateways),
            dns=list(network.dns),
            cpus=wanted.pool.cpus,
            memory_mb=wanted.pool.memory_mb,
            disks=[disk.id for disk in draft.own_disks],
            host_key=public_half(settings["ssh_keys"]),
            place=wanted.place,
            guest=self.guest.digest(wanted.pool),
            extra_disks=list(map(str, wanted.pool.extra_disks_gb)),
        )
        writes = guestinfo(wanted.name, draft.uuid, network, draft.macs, settings, details.settings)
        return vm_jobs.reconfigure(
            self.session, draft, details, settings=writes | {MARK_KEY: mark.dumps()}, name=wanted.name
        )

    def _adjust(self, item: PlannedVm) -> Job | None:
        wanted, live, mark = _wanted(item), item.live, item.mark
        if not live or not mark:
            self._fail(item, f"The VM {item.name} has vanished, or lost its mark.", "Run again.")
            return None
        details, pool = self.inventory.details[live.moid], wanted.pool
        disk = disk_to_grow(wanted, live)
        devices = vm_jobs.growing(details, disk.key, pool.disk_gb * GB) if disk else []
        updated = replace(mark, pool=pool.name, cpus=pool.cpus, memory_mb=pool.memory_mb)
        updated = replace(updated, rancher=self.guest.rancher or mark.rancher)
        settings = {} if updated == mark else {MARK_KEY: updated.dumps()}
        if not devices and not settings:
            return None
        return vm_jobs.reconfigure(
            self.session, live, details, devices=devices, size=new_size(wanted, live), settings=settings
        )

    def _detach(self, item: PlannedVm) -> Job | None:
        if not (live := self._deletable(item)) or not live.foreign_disks:
            return None
        details = self.inventory.details[live.moid]
        devices = vm_jobs.detaching(details, [disk.key for disk in live.foreign_disks])
        return vm_jobs.reconfigure(self.session, live, details, devices=devices)

    def _destroy(self, item: PlannedVm) -> Job | None:
        if (live := self._deletable(item)) and live.foreign_disks:
            self._fail(item, f"{shorten(live.foreign_disks[0].file, 160)} was attached to {live.name} just now.")
            return None
        return vm_jobs.destroy(self.session, live) if live else None

    def _deletable(self, item: PlannedVm) -> LiveVm | None:
        """Judged again on the last read, since a shutdown can take minutes."""
        live = item.live
        if live and not (live.own_mark or live.draft_of):
            self._fail(item, f"The VM {live.name} has lost its mark, so it is not deleted.", "Run again.")
        elif live and live.snapshot_disks - {disk.key for disk in live.own_disks}:
            self._failures[item.name] = snapshot_holds_disk(live)
        return None if item.name in self._failures else live

    def _shut_down(self, items: Sequence[PlannedVm], seconds: float) -> bool:
        """Whether all are off."""

        def running(item: PlannedVm) -> bool:
            return bool(item.live and item.live.power == POWERED_ON)

        asked = []
        for item, live in ((item, item.live) for item in items if item.live and running(item)):
            try:
                vm_jobs.ask_to_shut_down(self.session, live)
            except (Unreachable, LoginRefused):
                self.changed = True
                raise
            except VsphereError as error:
                self.progress.say(str(error))
            else:
                self.changed = True
                asked.append(item)
        self._wait_while("the shutdown of", asked, running, min(seconds, self.session.login.timeout))
        return not any(map(running, items))

    def _switch(
        self, doing: str, items: Sequence[PlannedVm], power: str, job: Callable[[Session, LiveVm], Job]
    ) -> None:
        def reached(item: PlannedVm) -> bool:
            return not item.live or item.live.power == power

        def job_for(item: PlannedVm) -> Job | None:
            return job(self.session, item.live) if item.live and not reached(item) else None

        self._step(doing, items, job_for, reached)

    def _step(
        self,
        doing: str,
        items: Sequence[PlannedVm],
        job_for: Callable[[PlannedVm], Job | None],
        reached: Callable[[PlannedVm], bool] = lambda item: False,
    ) -> None:
        """A job's error does not count where the goal is `reached` all the same, as by the task of an earlier run."""
        jobs = [(item, job) for item in self._not_failed(items) if (job := job_for(item))]
        touched = [item for item, _job in jobs]
        self._run(doing, touched, [job for _item, job in jobs])
        self.refresh(touched)
        for item, job in jobs:
            if job.error and not reached(item):
                self._fail(item, str(job.error))

    def _run(self, doing: str, items: Sequence[PlannedVm], jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        line = f"{doing} {first_three([item.name for item in items])}"
        self.progress.say(line)
        run_all(self.session, jobs, lambda: self.progress.say(line))
        self.changed |= any(job.state != FAILED for job in jobs)
        for job in jobs:
            if isinstance(job.error, (Unreachable, LoginRefused)):
                raise job.error

    def _wait_while(
        self, goal: str, items: Sequence[PlannedVm], waiting: Callable[[PlannedVm], bool], seconds: float
    ) -> list[PlannedVm]:
        """Those that are still `waiting` at the limit."""
        deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
        while (items := list(filter(waiting, items))) and time.monotonic() < deadline:
            self.progress.say(f"waiting for {goal} {first_three([item.name for item in items])}")
            time.sleep(pause)
            pause = min(pause * 2, self.interval)
            self.refresh(items)
        return list(items)

    def _not_failed(self, items: Sequence[PlannedVm]) -> list[PlannedVm]:
        return [item for item in items if item.name not in self._failures]

    def _fail(
        self, item: PlannedVm, cause: str, fix: str = "Mend the cause and run again: the work goes on from here."
    ) -> None:
        self._failures[item.name] = TASK_FAILED.error(item.name, shorten(cause, 400), fix, cause)


def _wanted(item: PlannedVm) -> WantedVm:
    if not item.wanted:
        raise ValueError(f"{item.name} is not in the file")
    return item.wanted
