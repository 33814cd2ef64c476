"""What each VM of a cluster needs, and what that costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from ..._cloud_config.vm_boot import Addressing, addressing
from ..._core.compare import Difference
from ..._reconcile.changes import DELETES, REPLACES, Change
from ..._reconcile.identity import is_among
from ..._spec.costs import IN_PLACE, RESTARTS
from ..._spec.members import named_vms
from ..._spec.model import Pool, Spec
from ..._spec.readers.values import host_and_port
from ..._vsphere.vm_mark import VmMark, draft_name, short_digest
from .facts import POWERED_OFF, POWERED_ON, LiveVm, VmDisk

NONE, CREATE, FINISH, START, UPDATE = "none", "create", "finish", "start", "update"
RESIZE, REPLACE, DELETE = "resize", "replace", "delete"
# In the order to do them. Each takes a node away, for a while or for good.
COSTLY = (REPLACE, RESIZE, DELETE)
_EFFECTS = {RESIZE: RESTARTS, REPLACE: REPLACES, DELETE: DELETES}
GB = 2**30


@dataclass(frozen=True)
class WantedVm:
    """One VM of the file."""

    owner: str
    name: str
    where: str
    pool: Pool
    network: Addressing

    @property
    def draft_name(self) -> str:
        source = [self.pool.vsphere.template, self.pool.revision, self.place, *self.pool.extra_disks_gb]
        return draft_name(self.owner, self.name, source)

    @property
    def place(self) -> str:
        keys = ("datacenter", "resource_pool", "host", "datastore", "datastore_cluster", "folder")
        return short_digest([asdict(self.pool.vsphere)[key].rstrip("/").rpartition("/")[2] for key in keys])

    @property
    def addresses(self) -> list[str]:
        return [address.partition("/")[0] for address in self.network.addresses if address]


@dataclass(eq=False)
class PlannedVm:
    """A VM of the file, or one of ours that has left it. `live`, `draft` and `done` follow the run."""

    name: str
    wanted: WantedVm | None = None
    live: LiveVm | None = None
    draft: LiveVm | None = None  # a clone of the right source that has no mark yet
    action: str = NONE
    differences: list[Difference] = field(default_factory=list)
    done: bool = False

    @property
    def mark(self) -> VmMark | None:
        return self.live.own_mark if self.live else None

    @property
    def pool(self) -> str:
        return self.wanted.pool.name if self.wanted else self.mark.pool if self.mark else ""

    @property
    def reasons(self) -> list[str]:
        return [path[0] for path, _old, _new in self.differences]

    @property
    def state(self) -> str:
        if not self.live:
            return "unfinished" if self.draft else "missing"
        if self.action in COSTLY and not self.done:
            return "stale"
        return "ready" if self.live.power == POWERED_ON else "stopped"

    def as_change(self, owner: str) -> Change:
        effect = _EFFECTS.get(self.action, IN_PLACE)
        return Change("vm", f"{owner}/{self.name}", self.action, effect, int(self.action in COSTLY), self.differences)


@dataclass
class VmChanges:
    owner: str
    items: list[PlannedVm]
    leftovers: list[LiveVm]  # drafts that nothing needs
    foreign: list[LiveVm]  # not ours, whatever their name or mark says
    duplicates: list[LiveVm]  # a second VM with the mark of one name


def wanted_vms(spec: Spec) -> list[WantedVm]:
    return [
        WantedVm(spec.name, vm.name, where, pool, addressing(spec, pool, vm)) for where, pool, vm in named_vms(spec)
    ]


def make_plan(
    owner: str, wanted: Sequence[WantedVm], seen: Sequence[LiveVm], ranchers: Sequence[str], *, keep: bool
) -> VmChanges:
    """Without `keep`, every VM of ours is to go. `ranchers` are this Rancher's address, and then its former ones."""
    items = {vm.name: PlannedVm(vm.name, vm) for vm in wanted}
    plan = VmChanges(owner, [], [], [], [])
    marked = {vm.own_mark.rancher for vm in seen if vm.own_mark} - {""}
    hosts = {host_and_port(rancher)[0] for rancher in marked}
    is_the_only_one = not ranchers and len(hosts) == 1 and len(marked - hosts) <= 1
    drafts = []
    for vm in sorted(seen, key=lambda vm: (vm.name, vm.moid)):
        mark = vm.own_mark
        if mark and (not mark.rancher or is_the_only_one or is_among(mark.rancher, ranchers)):
            item = items.setdefault(mark.name, PlannedVm(mark.name))
            if item.live:
                plan.duplicates.append(vm)
            else:
                item.live = vm
        elif vm.draft_of and not mark and not vm.is_template:
            drafts.append(vm)
        else:
            plan.foreign.append(vm)
    for item in items.values():
        if item.wanted and keep:
            _decide(item, item.wanted, ranchers[:1])
        else:
            item.wanted, item.action = None, DELETE
    plan.items = [item for item in items.values() if item.wanted or item.live]
    for draft in drafts:
        user = items.get(draft.draft_of)
        if user and user.wanted and user.action in (CREATE, REPLACE) and draft.name == user.wanted.draft_name:
            user.draft, user.action = draft, FINISH if user.action == CREATE else REPLACE
        else:
            plan.leftovers.append(draft)
    return plan


def _decide(item: PlannedVm, wanted: WantedVm, rancher: Sequence[str]) -> None:
    live, mark = item.live, item.mark
    if not live or not mark:
        item.action, item.differences = CREATE, list(_description(wanted))
        return
    stale, size, rest = (
        list(_staleness(wanted, mark)),
        list(_resizing(wanted, live)),
        list(_adjustments(wanted, live, mark)),
    )
    if rancher and mark.rancher and not is_among(mark.rancher, rancher):
        rest.append((("mark", "rancher"), mark.rancher, rancher[0]))
    power: list[Difference] = [] if live.power == POWERED_ON else [(("power",), live.power, POWERED_ON)]
    if stale:
        item.action, item.differences = REPLACE, stale
    elif size and live.power != POWERED_OFF:
        item.action, item.differences = RESIZE, [*size, *rest]
    else:
        item.action, item.differences = UPDATE if size or rest else START if power else NONE, [*size, *rest, *power]


def _description(wanted: WantedVm) -> Iterator[Difference]:
    pool, network = wanted.pool, wanted.network
    described = {
        "pool": pool.name,
        "template": pool.vsphere.template,
        "revision": pool.revision,
        "cpus": pool.cpus,
        "memory_mb": pool.memory_mb,
        "disk_gb": pool.disk_gb,
        "extra_disks_gb": list(pool.extra_disks_gb),
        "network": list(network.networks),
        "address": [address or "DHCP" for address in network.addresses],
        "gateway": list(filter(None, network.gateways)),
        "dns": list(network.dns),
    }
    return (((key,), None, value) for key, value in described.items() if value)


def _staleness(wanted: WantedVm, mark: VmMark) -> Iterator[Difference]:
    """Stored marks depend on this: a difference that is new here replaces every VM."""
    pool, network = wanted.pool, wanted.network
    if not _means(pool.vsphere.template, mark.template):
        yield ("template",), "".join(mark.template[:1]), pool.vsphere.template
    if pool.revision != mark.revision:
        yield ("revision",), mark.revision or None, pool.revision or None
    if list(map(str, pool.extra_disks_gb)) != mark.extra_disks:
        yield ("extra_disks_gb",), mark.extra_disks, list(map(str, pool.extra_disks_gb))
    if len(network.networks) != len(mark.networks) or not all(map(_means, network.networks, mark.networks)):
        yield ("network",), ["".join(spellings[:1]) for spellings in mark.networks], list(network.networks)
    for key, old, new in (("address", mark.addresses, network.addresses), ("gateway", mark.gateways, network.gateways)):
        if old != list(new):
            yield (key,), old, list(new)
    if sorted(mark.dns) != sorted(network.dns):
        yield ("dns",), mark.dns, list(network.dns)


def _means(typed: str, spellings: Sequence[str]) -> bool:
    """A bare name and a path are one. The object is not looked up: it may be gone since the VM was made."""
    return any(f"/{known}".endswith(f"/{typed.strip('/')}") for known in spellings)


def new_size(wanted: WantedVm, live: LiveVm) -> dict[str, int]:
    """What is to be set. A size that someone else gave the VM stays until the file changes."""
    mark, pool = live.own_mark, wanted.pool
    return {
        key: getattr(pool, key)
        for key in ("cpus", "memory_mb")
        if getattr(pool, key) not in (getattr(live, key), getattr(mark, key, None))
    }


def disk_to_grow(wanted: WantedVm, live: LiveVm) -> VmDisk | None:
    disk = live.boot_disk
    return disk if disk and disk.size < wanted.pool.disk_gb * GB else None


def _resizing(wanted: WantedVm, live: LiveVm) -> Iterator[Difference]:
    return (((key,), getattr(live, key), value) for key, value in new_size(wanted, live).items())


def _adjustments(wanted: WantedVm, live: LiveVm, mark: VmMark) -> Iterator[Difference]:
    pool = wanted.pool
    if disk := disk_to_grow(wanted, live):
        yield ("disk_gb",), disk.size // GB, pool.disk_gb
    if mark.pool != pool.name:
        yield ("pool",), mark.pool, pool.name
    for key in ("cpus", "memory_mb"):
        if getattr(live, key) == getattr(pool, key) != getattr(mark, key):
            yield ("mark", key), getattr(mark, key), getattr(pool, key)
