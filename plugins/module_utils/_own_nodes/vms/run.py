"""The VMs of a cluster's `vms` pools: read, plan, refuse, act, wait for SSH. All with one login."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._cloud_config.own.config import for_pool
from ..._cloud_config.own.secrets import user_secrets
from ..._cloud_config.render.findings import guest_findings
from ..._cloud_config.vm_boot import first_boot_inputs, guestinfo, shared_settings
from ..._core.errors import DroverError, InputError, Refused, refuse_on_error
from ..._core.findings import ERROR, Finding, declare, errors_among
from ..._core.progress import Progress
from ..._core.runner import Result, Task
from ..._preflight.catalogue import VM_FILE_RULES, VM_SITE_RULES
from ..._rancher.marks import digest
from ..._reconcile.changes import Change
from ..._reconcile.identity import address, former_addresses
from ..._reconcile.plan import Plan
from ..._rule_engine.judge import Skip, judge
from ..._rule_engine.rule import Facts
from ..._spec.cluster_file import load_cluster, load_identity
from ..._spec.consent import MAY_DELETE, MAY_REPLACE, Consent
from ..._spec.model import Endpoints, Spec
from ..._vsphere.lookup import display_name
from ..._vsphere.placement.facts import Attempt, VcenterFacts
from ..._vsphere.placement.pool_request import PoolRequest, pool_requests
from ..._vsphere.session import Session, VcenterLogin, connect
from . import refusals
from .apply import Guest, VmWriter
from .facts import POWERED_ON
from .host_keys import new_host_keys
from .inventory import VmInventory
from .placement import Placement
from .plan import (
    COSTLY,
    CREATE,
    DELETE,
    FINISH,
    NONE,
    REPLACE,
    RESIZE,
    START,
    UPDATE,
    PlannedVm,
    WantedVm,
    make_plan,
    wanted_vms,
)
from .ssh import HOST_KEY_DIFFERS, SshWait, address_of

GUESTINFO_INVALID = declare("vsphere/guestinfo-invalid", "A cloned VM's cloud-config does not fit into 1 MiB.")

_CLONING = (CREATE, FINISH, REPLACE)
_DAY = 86400


def ensure(task: Task) -> Result:
    params = task.params
    _check_options(params)
    spec, findings = _to_keep(task) if params["state"] == "present" else (_to_delete(task), [])
    if not wanted_vms(spec) and not params["hostname"]:
        return {
            **Plan(spec.name).as_result([]),
            "changed": False,
            "vms": [],
            "surplus": [],
            "pending": [],
            "progress": [],
        }
    login = VcenterLogin.from_params({**params, "timeout": math.ceil(params["timeout"])})
    with connect(login) as session:
        run = _Run(task, spec, session, findings)
        try:
            run.judge()
            if not task.check_mode:
                run.act()
        except DroverError as error:
            error.result.update(run.report(error.findings if isinstance(error, Refused) else ()))
            raise
        return run.report()


def _check_options(params: Mapping[str, Any]) -> None:
    for name, most in (("timeout", 7 * _DAY), ("poll_interval", _DAY), ("parallel", 100), ("ssh_port", 65535)):
        if not 0 < params[name] <= most:
            raise InputError(f"{name} must be more than 0, and at most {most}.")


def _to_keep(task: Task) -> tuple[Spec, list[Finding]]:
    spec = load_cluster(task.params["cluster"], task.params["site"], task.masker)
    task.masker.add(*user_secrets(spec))
    if not wanted_vms(spec):
        return spec, []
    skip, facts = Skip.of(task.params["skip"]), Facts(spec, _endpoints(task))
    return spec, refuse_on_error([*judge(VM_FILE_RULES, facts, skip).findings, *skip.apply(guest_findings(spec))])


def _to_delete(task: Task) -> Spec:
    """The name is enough. The rest of the file, if it can be read, shows when it is the wrong Rancher."""
    params = task.params
    spec = load_identity(params["cluster"], params["site"], task.masker)
    with contextlib.suppress(Refused):
        spec = load_cluster(params["cluster"], params["site"], task.masker)
    if not task.check_mode:
        Consent.of(spec.name, params).require_confirmation(f"all VMs of {spec.name}")
    return spec


def _endpoints(task: Task) -> Endpoints:
    return Endpoints.from_urls(task.params["rancher_url"], task.params["hostname"])


class _Run:
    def __init__(self, task: Task, spec: Spec, session: Session, findings: list[Finding]) -> None:
        params = task.params
        self._task, self._spec, self._session, self._findings = task, spec, session, findings
        self._keep, self._skip = params["state"] == "present", Skip.of(params["skip"])
        inventory, wanted, endpoints = VmInventory(session, spec.name), wanted_vms(spec), _endpoints(task)
        seen = inventory.find({vm.name for vm in wanted})
        self._consent, moved_from = Consent.of(spec.name, params), former_addresses(params["moved_from"])
        rancher = address(endpoints.rancher_url) if endpoints.rancher else ""
        ranchers = [rancher, *moved_from] if rancher else []
        self._plan = plan = make_plan(spec.name, wanted, seen, ranchers, keep=self._keep)

        only = {word.strip().lower().removeprefix(f"{spec.name}/") for word in params["only"]}
        if unknown := sorted(only - {item.name for item in plan.items}):
            task.warnings.append(f"only names {', '.join(unknown)}, which the file lacks and vCenter does not have.")
        plan.leftovers = [draft for draft in plan.leftovers if not only or draft.draft_of in only]
        self._scope = [item for item in plan.items if not only or item.name in only]
        self._refused = [item for item in self._scope if item.action in COSTLY and not self._has_consent(item)]
        self._allowed = [item for item in self._scope if item.action != NONE and item not in self._refused]
        self._costly = sorted((item for item in self._allowed if item.action in COSTLY), key=_turn)
        self._pending = self._costly if params["defer"] and self._keep else []
        self._acting = [item for item in self._allowed if item not in self._pending]
        # A refused run shows all that the file asks for, so that the user sees what they would agree to.
        shown = [*self._allowed, *(() if params["in_place_only"] else self._refused)]
        self._changes = [
            *(Change("vm", f"{spec.name}/{draft.name}", "delete") for draft in plan.leftovers),
            *(item.as_change(spec.name) for item in sorted(shown, key=_turn)),
        ]

        self._cloning = [item for item in self._allowed if item.action in _CLONING]
        pools = {item.pool for item in self._cloning}
        needed = [order for order in pool_requests(spec) if isinstance(order, PoolRequest) and order.pool in pools]
        settings = {
            pool.name: shared_settings(for_pool(spec, pool), endpoints) for pool in spec.pools if pool.name in pools
        }
        self._progress = progress = Progress(task.masker)
        guest = Guest(settings, lambda pool: digest(first_boot_inputs(for_pool(spec, pool))), rancher)
        site, interval = Placement(session, inventory.tree, needed), params["poll_interval"]
        folders = sorted(set(site.missing_folders().values()))
        self._changes[:0] = (Change("folder", path, "create") for path in folders)
        self._writer = VmWriter(session, inventory, site, guest, progress, params["parallel"], interval)
        pins_keys = HOST_KEY_DIFFERS.id not in self._skip.words
        self._ssh = SshWait(progress, self._writer.refresh, params["ssh_port"], params["timeout"], interval, pins_keys)

    def _has_consent(self, item: PlannedVm) -> bool:
        variable = MAY_DELETE if item.action == DELETE else MAY_REPLACE
        return not self._keep or self._consent.covers(variable, item.name, item.pool)

    def judge(self) -> None:
        """`skip` drops the advice, but lifts none of the plan's refusals."""
        plan = self._plan
        elsewhere = list(refusals.other_ranchers(plan, wanted_vms(self._spec), self._keep))
        advice = [
            *(finding for finding in elsewhere if finding.severity != ERROR),
            *refusals.kept_disks(self._allowed),
            *refusals.unapplied(self._spec, self._scope),
        ]
        restarted = [item for item in self._acting if item.action in (REPLACE, RESIZE)]
        if restarted[1:] and not self._task.params["wait"]:
            self._task.warnings.append("Without wait, each VM goes down before the last one is known to be back.")
        refuse_on_error(errors_among(elsewhere))
        self._findings += [
            *(refusals.lacks_consent(self._consent, item) for item in self._refused),
            *refusals.obstacles(plan, self._allowed),
            *self._site_findings(),
            *self._skip.apply(advice),
        ]
        refuse_on_error(self._findings)
        self._findings += (
            finding for item in self._cloning if item.wanted for finding in self._unfit(item, item.wanted)
        )
        refuse_on_error(self._findings)

    def _site_findings(self) -> list[Finding]:
        if not self._cloning:
            return []
        login = self._session.login
        pools = tuple(
            replace(facts, existing=facts.request.count - self._room_for(pool))
            for pool, facts in self._writer.site.facts.items()
        )
        vcenter = VcenterFacts(login.host, login=Attempt(login.username), pools=pools)
        return judge(VM_SITE_RULES, Facts(self._spec, vcenter=vcenter), self._skip).findings

    def _room_for(self, pool: str) -> int:
        """How many more VMs the pool has at its peak. Replacements go one at a time."""
        actions = [item.action for item in self._cloning if item.pool == pool and not item.draft]
        return actions.count(CREATE) + (REPLACE in actions)

    def _unfit(self, item: PlannedVm, wanted: WantedVm) -> Iterator[Finding]:
        target = self._writer.site.target(item.pool)
        folder = self._writer.site.missing_folders().get(item.pool, target.folder.path)
        datacenter, folder = display_name(target.datacenter.path), display_name(folder)
        yield from refusals.name_clashes(self._plan, item, datacenter, folder)
        macs = [f"00:50:56:00:00:{index:02x}" for index, _address in enumerate(wanted.network.addresses)]
        try:
            guestinfo(
                wanted.name,
                "",
                wanted.network,
                macs,
                {"ssh_keys": new_host_keys(), **self._writer.guest.settings[item.pool]},
                {},
            )
        except InputError as error:
            problem, fix = str(error).partition(". ")[::2]
            yield GUESTINFO_INVALID.error(wanted.where, f"{item.name}: {problem}.", fix)

    def act(self) -> None:
        writer = self._writer
        writer.discard(self._plan.leftovers)
        if not self._keep:
            writer.delete(self._acting)
            writer.stop_if_failed()
            return
        writer.make([item for item in self._acting if item.action in (CREATE, FINISH)])
        writer.update([item for item in self._acting if item.action in (UPDATE, START)])
        writer.stop_if_failed()
        # All of them, since the last run may have been cut in this very wait, or in that for a replacement.
        self._await([item for item in self._scope if item.action not in COSTLY])
        for item in () if self._pending else self._costly:
            if item.action == RESIZE:
                writer.resize(item)
            else:
                (writer.make if item.action == REPLACE else writer.delete)([item])
            writer.stop_if_failed()
            item.done = True
            self._await([item] if item.wanted else [])

    def _await(self, items: Sequence[PlannedVm]) -> None:
        if self._task.params["wait"]:
            self._ssh.until_up(items)

    def report(self, stopped: Sequence[Finding] = ()) -> Result:
        would_change = self._task.check_mode and not stopped and bool(self._acting or self._plan.leftovers)
        plan = Plan(self._spec.name, self._changes, stale_pools=sorted({item.pool for item in self._refused}))
        return {
            **plan.as_result([*stopped, *self._findings]),
            "changed": self._writer.changed or would_change,
            "vms": [self._described(item, item.wanted) for item in self._plan.items if item.wanted],
            "surplus": [_located(item) for item in self._plan.items if item.live and not item.wanted],
            "pending": [{**_located(item), "action": item.action, "reasons": item.reasons} for item in self._pending],
            "progress": self._progress.lines,
        }

    def _described(self, item: PlannedVm, wanted: WantedVm) -> Result:
        """A VM that exists is described as it is, and another as it will be."""
        located, user = _located(item), self._spec.guest.ssh_user
        first = located["address"] if item.live else "".join(wanted.addresses[:1])
        host_vars = {"ansible_host": first, "ansible_port": self._ssh.port, "ansible_user": user}
        return {
            **located,
            "address": first,
            "addresses": (list(item.live.addresses()) or list(item.live.reported)) if item.live else wanted.addresses,
            "roles": list(wanted.pool.roles),
            "ssh_user": user,
            "state": item.state,
            "action": item.action if item in self._acting else NONE,
            "needs": item.action,
            "reasons": [] if item.action in (CREATE, FINISH) else item.reasons,
            "exists": bool(item.live),
            "host_key": self._ssh.host_key(item),
            "host_vars": {key: value for key, value in host_vars.items() if value},
        }


def _turn(item: PlannedVm) -> tuple[int, bool, bool, str, str]:
    """Whatever the file's order. A VM that is down goes first, so that no second one is down beside it."""
    worker = not item.wanted or item.wanted.pool.roles == ("worker",)
    up = bool(item.live and item.live.power == POWERED_ON)
    return COSTLY.index(item.action) if item.action in COSTLY else -1, up, worker, item.pool, item.name


def _located(item: PlannedVm) -> Result:
    live = item.live
    return {
        "name": item.name,
        "pool": item.pool,
        "address": address_of(live) if live else "",
        "moid": live.moid if live else "",
        "instance_uuid": live.uuid if live else "",
    }
