"""Carries out a plan for VMs. Each write leaves a state from which the next run knows how to go on.

clone under a draft name -> size -> (delete the predecessor) -> guestinfo, mark and name in one write -> power on
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..._cloud_config.vm_boot import guestinfo
from ..._core.documents import Document
from ..._core.errors import Refused
from ..._core.findings import ERROR, Finding
from ..._core.progress import Progress
from ..._core.text import shorten
from ..._core.wording import first_three
from ..._vsphere.errors import LoginRefused, Unreachable, VsphereError
from ..._vsphere.session import Session
from ..._vsphere.tasks import FAILED, Job, run_all
from ..._vsphere.vm_mark import MARK_KEY, VmMark
from . import jobs as vm_jobs
from .facts import POWERED_OFF, POWERED_ON, LiveVm
from .host_keys import new_host_keys, public_half
from .inventory import VmInventory
from .placement import Site
from .plan import GB, Item, Wish, disk_to_grow, new_size
from .refusals import snapshot_holds_disk

# For a guest that is about to be deleted, to unmount other people's volumes.
_SHUTDOWN_SECONDS = 120
_FIRST_PAUSE = 0.05


@dataclass(frozen=True)
class Recipe:
    """What all new VMs of a run have in common."""

    settings: Document  # the cloud-config
    digest: Callable[[], str]
    rancher: str


@dataclass
class Work:
    """A VM whose step fails takes no further step, and the others go on. `stop_if_failed` ends the run."""

    session: Session
    inventory: VmInventory
    site: Site
    recipe: Recipe
    progress: Progress
    parallel: int
    interval: float
    changed: bool = False
    _failures: dict[str, Finding] = field(default_factory=dict)

    def stop_if_failed(self) -> None:
        if self._failures:
            raise Refused(self._failures.values())

    def refresh(self, items: Sequence[Item]) -> None:
        found = self.inventory.read(vm.moid for item in items for vm in (item.live, item.draft) if vm)
        for item in items:
            item.live, item.draft = (vm and found.get(vm.moid) for vm in (item.live, item.draft))

    def make(self, items: Sequence[Item]) -> None:
        """A predecessor goes only once its successor has been cloned and sized."""
        self._await_drafts(items)
        missing = [item for item in items if not item.draft]
        for first in range(0, len(missing), self.parallel):
            self._clone(missing[first : first + self.parallel])
        self._await_drafts(items)
        self._step("sizing", items, self._shape)
        self.delete([item for item in items if item.live])
        self._seal(items)
        self.start(items)

    def discard(self, drafts: Sequence[LiveVm]) -> None:
        items = [Item(draft.name, draft=draft) for draft in drafts]
        self._await_drafts(items)
        self.delete([Item(item.name, live=item.draft) for item in items])

    def update(self, items: Sequence[Item]) -> None:
        self.refresh(items)
        self._step("reconfiguring", items, self._mend)
        self.start(items)

    def resize(self, item: Item) -> None:
        self.refresh([item])
        if not self._shut_down([item], self.session.login.timeout):
            cause = f"{item.name} did not shut down for its new size, and its power is never cut for that."
            self._fail(item, cause, "See that VMware Tools run in it, or shut it down yourself, and run again.")
        self.update([item])

    def start(self, items: Sequence[Item]) -> None:
        self._switch("powering on", items, POWERED_ON, vm_jobs.power_on)

    def delete(self, items: Sequence[Item]) -> None:
        items = self._sound(items)
        self.refresh(items)
        self._shut_down([item for item in items if item.live and item.live.foreign_disks], _SHUTDOWN_SECONDS)
        self._switch("powering off", items, POWERED_OFF, vm_jobs.power_off)
        self._step("detaching other people's disks from", items, self._detach)
        self._step("deleting", items, self._destroy, reached=lambda item: not item.live)

    def _clone(self, items: Sequence[Item]) -> None:
        jobs = [
            vm_jobs.clone(self.site.target(item.pool), self.site.location(item.pool), _wish(item).draft_name)
            for item in items
        ]
        self._run("cloning", items, jobs)
        for item, job in zip(items, jobs):
            # The clone of a run that was cut may have appeared since the plan, and made ours fail.
            folder, name = self.site.target(item.pool).folder.ref, _wish(item).draft_name
            moid = job.result._moId if job.result else job.state == FAILED and self.inventory.child(folder, name)
            if moid:
                item.draft = LiveVm(moid, name, busy=True)
            else:
                self._fail(item, str(job.error))
        self.refresh(items)

    def _await_drafts(self, items: Sequence[Item]) -> None:
        def busy(item: Item) -> bool:
            return bool(item.draft and item.draft.busy)

        for item in self._outwait("vCenter to finish cloning", self._sound(items), busy, self.session.login.timeout):
            self._fail(item, f"vCenter is still cloning {item.name}.", "See its task, and run again.")

    def _shape(self, item: Item) -> Job | None:
        wish, draft = _wish(item), item.draft
        if not draft:
            self._fail(item, f"The clone {wish.draft_name} has vanished.", "See vCenter's tasks, and run again.")
            return None
        details = self.inventory.details[draft.moid]
        devices = vm_jobs.rewiring(details, self.site.target(item.pool))
        for disk in draft.disks[:1]:
            devices += vm_jobs.growing(details, disk.key, size) if disk.size < (size := wish.pool.disk_gb * GB) else []
        sizes = new_size(wish, draft)
        return (
            vm_jobs.reconfigure(self.session, draft, details, devices=devices, size=sizes) if devices or sizes else None
        )

    def _seal(self, items: Sequence[Item]) -> None:
        self._step("writing guestinfo to", items, self._guestinfo)
        for item in self._sound(items):
            item.live, item.draft = item.draft, None

    def _guestinfo(self, item: Item) -> Job | None:
        wish, draft, target = _wish(item), item.draft, self.site.target(item.pool)
        if not draft or not all(draft.macs):
            self._fail(item, f"The clone {wish.draft_name} has vanished, or vCenter gave it no MAC address.")
            return None
        details, network = self.inventory.details[draft.moid], wish.network
        settings = {"ssh_keys": new_host_keys(), **self.recipe.settings}
        mark = VmMark(
            owner=wish.owner,
            name=wish.name,
            uuid=draft.uuid,
            pool=item.pool,
            rancher=self.recipe.rancher,
            revision=wish.pool.revision,
            template=[wish.pool.vsphere.template, target.template.path],
            networks=[[typed, node.path] for typed, node in zip(network.networks, target.networks)],
            addresses=list(network.addresses),
            gateways=list(network.gateways),
            dns=list(network.dns),
            cpus=wish.pool.cpus,
            memory_mb=wish.pool.memory_mb,
            disks=[disk.id for disk in draft.own_disks],
            host_key=public_half(settings["ssh_keys"]),
            place=wish.place,
            guest=self.recipe.digest(),
        )
        writes = guestinfo(wish.name, draft.uuid, network, draft.macs, settings, details.settings)
        return vm_jobs.reconfigure(
            self.session, draft, details, settings=writes | {MARK_KEY: mark.dumps()}, name=wish.name
        )

    def _mend(self, item: Item) -> Job | None:
        wish, live, mark = _wish(item), item.live, item.mark
        if not live or not mark:
            self._fail(item, f"The VM {item.name} has vanished, or lost its mark.", "Run again.")
            return None
        details, pool = self.inventory.details[live.moid], wish.pool
        disk = disk_to_grow(wish, live)
        devices = vm_jobs.growing(details, disk.key, pool.disk_gb * GB) if disk else []
        updated = replace(mark, pool=pool.name, cpus=pool.cpus, memory_mb=pool.memory_mb)
        updated = replace(updated, rancher=self.recipe.rancher or mark.rancher)
        settings = {} if updated == mark else {MARK_KEY: updated.dumps()}
        if not devices and not settings:
            return None
        return vm_jobs.reconfigure(
            self.session, live, details, devices=devices, size=new_size(wish, live), settings=settings
        )

    def _detach(self, item: Item) -> Job | None:
        if not (live := self._deletable(item)) or not live.foreign_disks:
            return None
        details = self.inventory.details[live.moid]
        devices = vm_jobs.detaching(details, [disk.key for disk in live.foreign_disks])
        return vm_jobs.reconfigure(self.session, live, details, devices=devices)

    def _destroy(self, item: Item) -> Job | None:
        if (live := self._deletable(item)) and live.foreign_disks:
            self._fail(item, f"{shorten(live.foreign_disks[0].file, 160)} was attached to {live.name} just now.")
            return None
        return vm_jobs.destroy(self.session, live) if live else None

    def _deletable(self, item: Item) -> LiveVm | None:
        """Judged again on the last read, since a shutdown can take minutes."""
        live = item.live
        if live and not (live.own_mark or live.draft_of):
            self._fail(item, f"The VM {live.name} has lost its mark, so it is not deleted.", "Run again.")
        elif live and live.snapshot_disks - {disk.key for disk in live.own_disks}:
            self._failures[item.name] = snapshot_holds_disk(live)
        return None if item.name in self._failures else live

    def _shut_down(self, items: Sequence[Item], seconds: float) -> bool:
        """Whether all are off."""

        def running(item: Item) -> bool:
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
        self._outwait("the shutdown of", asked, running, min(seconds, self.session.login.timeout))
        return not any(map(running, items))

    def _switch(self, doing: str, items: Sequence[Item], power: str, job: Callable[[Session, LiveVm], Job]) -> None:
        def reached(item: Item) -> bool:
            return not item.live or item.live.power == power

        def job_for(item: Item) -> Job | None:
            return job(self.session, item.live) if item.live and not reached(item) else None

        self._step(doing, items, job_for, reached)

    def _step(
        self,
        doing: str,
        items: Sequence[Item],
        job_for: Callable[[Item], Job | None],
        reached: Callable[[Item], bool] = lambda item: False,
    ) -> None:
        """A job's error does not count where the goal is `reached` all the same, as by the task of an earlier run."""
        jobs = [(item, job) for item in self._sound(items) if (job := job_for(item))]
        touched = [item for item, _job in jobs]
        self._run(doing, touched, [job for _item, job in jobs])
        self.refresh(touched)
        for item, job in jobs:
            if job.error and not reached(item):
                self._fail(item, str(job.error))

    def _run(self, doing: str, items: Sequence[Item], jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        line = f"{doing} {first_three([item.name for item in items])}"
        self.progress.say(line)
        run_all(self.session, jobs, lambda: self.progress.say(line))
        self.changed |= any(job.state != FAILED for job in jobs)
        for job in jobs:
            if isinstance(job.error, (Unreachable, LoginRefused)):
                raise job.error

    def _outwait(self, goal: str, items: Sequence[Item], waiting: Callable[[Item], bool], seconds: float) -> list[Item]:
        """Those that are still `waiting` at the limit."""
        deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
        while (items := list(filter(waiting, items))) and time.monotonic() < deadline:
            self.progress.say(f"waiting for {goal} {first_three([item.name for item in items])}")
            time.sleep(pause)
            pause = min(pause * 2, self.interval)
            self.refresh(items)
        return list(items)

    def _sound(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.name not in self._failures]

    def _fail(
        self, item: Item, cause: str, fix: str = "Mend the cause and run again: the work goes on from here."
    ) -> None:
        self._failures[item.name] = Finding("vsphere/task-failed", ERROR, item.name, shorten(cause, 400), fix, cause)


def _wish(item: Item) -> Wish:
    if not item.wish:
        raise ValueError(f"{item.name} is not in the file")
    return item.wish
