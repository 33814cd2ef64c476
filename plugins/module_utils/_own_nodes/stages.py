"""`create` for pools of a group or of vms. The hosts are Ansible's to reach, so the work comes in stages.

plan: read only. cluster: the cluster object, and the removal of nodes that are down. finish: the other removals, and
the wait. The later stages do what the plan returned in `own_nodes`, and no more.
"""

from __future__ import annotations

from collections.abc import Sequence

from .._core.documents import Document
from .._core.errors import DroverError, InputError, Refused, refuse_on_error
from .._core.findings import Finding
from .._core.runner import Result, Task
from .._diagnose.live.watch import ClusterWatch
from .._rancher.custom_nodes import CustomNodes, custom_nodes
from .._rancher.members import CustomNode
from .._rancher.node_labels import host_label
from .._reconcile.builder import Builder, Step
from .._reconcile.changes import Change
from .._reconcile.consent import Consent
from .._reconcile.engine import Engine, retrying
from .._reconcile.identity import unseen
from .._reconcile.plan import Plan, deferred, listed, plan_changed, report, standing_findings, verdicts, weigh_removals
from .._reconcile.waiting import polls_after, waiter_for
from .._rule_engine.judge import Skip
from .._spec.distributions import RKE1
from .departure import Departures
from .hosts import missing_roles, title
from .plan import Inventory, Roster, VmPlan, hosts_of, plan_roster, role_findings

_REMEMBERED_ADDRESSES = 200


def create_on_own_nodes(task: Task, builder: Builder, findings: Sequence[Finding]) -> Result:
    params, stage = task.params, task.params["stage"]
    if stage in ("cluster", "finish"):
        if not params["own_nodes"]:
            raise InputError(f"The stage {stage} needs own_nodes, as the stage plan returned it.")
        return _Run(task, builder, params["own_nodes"]).through([stage], Plan(builder.spec.name, [], [], [], []), [])
    has_vms = any(pool.vms is not None for pool in builder.spec.pools) or bool(builder.mark.nodes.get("vms"))
    plan, agreed = _plan(task, builder, has_vms)
    if stage == "plan" and has_vms and params["vms"] is None:
        return {**deferred(builder, plan, findings), "own_nodes": {**agreed, "awaits_vms": True}}
    findings = [*findings, *verdicts(plan, Skip.of(params["skip"]), params["plan_digest"])]
    refuse_on_error(findings, **report(builder, plan))
    if task.check_mode or stage == "plan":
        outcome = {"changed": task.check_mode and bool(plan.changes), "findings": listed(findings), "own_nodes": agreed}
        return {**report(builder, plan), **outcome}
    return _Run(task, builder, agreed).through(["cluster", "finish"], plan, findings)


def _nodes(builder: Builder) -> CustomNodes | None:
    return custom_nodes(builder.server, builder.spec.name, builder.cluster) if builder.cluster else None


def _plan(task: Task, builder: Builder, has_vms: bool) -> tuple[Plan, Document]:
    params, spec, store = task.params, builder.spec, _nodes(builder)
    nodes = store.all() if store else []
    vm_result = params["vms"] or {}
    vms = VmPlan.of(vm_result)
    inventory = Inventory(**{key: value for key, value in (params["inventory"] or {}).items() if value})
    consent = Consent.of(params)
    roster = plan_roster(spec, inventory, nodes, vms, consent)
    if params["stage"] == "all":  # nobody is there to register them
        roster.changes = [change for change in roster.changes if change.action != "register"]
    remembered = _to_remember(builder.mark.nodes, store, roster, vms, has_vms)
    preview = _preview(task, builder, remembered)
    members = {word for node in nodes for word in (node.id, node.name, title(node))}
    members |= {*(host.name for host in hosts_of(spec, inventory)), *vms.pending}
    members |= {item.get("pool", "") for item in vms.pending.values()}
    removals, findings = weigh_removals(builder, consent, members)
    findings += [*roster.findings, *role_findings(spec, roster, nodes, params["wait"])]
    # RKE1's names need not be unique, so these may be the VMs of a cluster that this token does not see.
    if vms.pending and not store and spec.distribution is RKE1 and builder.server.clusters.is_hidden(spec.name):
        findings.append(unseen(spec.name, is_certain=False))
    untouched = set(vms.vms) - {host.name for host in (*roster.attending, *(host for host, node in roster.turns))}
    vm_steps = [step for step in vm_result.get("plan") or () if step["name"].rpartition("/")[2] not in untouched]
    changes = [*preview.changes, *removals, *map(_vm_change, vm_steps), *roster.changes]
    stale = list(vm_result.get("stale_pools") or ())
    plan = Plan(spec.name, changes, [], stale, [*findings, *preview.findings], str(vm_result.get("plan_digest") or ""))
    agreed = {
        "pools": {host.name: host.pool.name for host in roster.hosts},
        "attending": [host.name for host in roster.attending],
        "turns": [
            {
                "name": host.name,
                "action": vms.action(host.name),
                "uncordon": bool(node and node.id in remembered.get("paused", ())),
            }
            for host, node in roster.turns
        ],
        "dead": [node.id for node in roster.dead],
        "retiring": [node.id for node in roster.retiring],
        "has_changes": bool(changes),
        "polls": polls_after(changes),
        "has_vms": has_vms,
        "vms": [host.name for host in roster.attending if host.name in vms.vms],
        "surplus_vms": [name for name in vms.pending if vms.action(name) == "delete"],
        "members": sorted({word for node in nodes for word in (node.id, node.name, node.address) if word}),
        "departed": _departed(builder.mark.nodes, nodes),
        "cacerts": builder.server.setting("cacerts"),
        "remembered": remembered,
        "cluster_digest": Plan(spec.name, preview.changes, [], [], []).digest if params["plan_digest"] else "",
    }
    return plan, agreed


def _preview(task: Task, builder: Builder, remembered: Document) -> Engine:
    preview = Engine(builder.spec.name, task.masker, preview=True)
    builder.sync(preview, Step(nodes=remembered))
    return preview


def _vm_change(step: Document) -> Change:
    effect = step["effect"].removesuffix(f" {step['nodes']}")
    differences = [(tuple(name.split(".")), None, None) for name in step["fields"]]
    return Change(step["kind"], step["name"], step["action"], effect, step["nodes"], differences)


def _to_remember(old: Document, store: CustomNodes | None, roster: Roster, vms: VmPlan, has_vms: bool) -> Document:
    """Written to the mark before any node is touched, so that the run after an interrupted one can end the job."""
    turning = [(vms.action(host.name), node) for host, node in roster.turns if node is not None]
    going = [*roster.dead, *roster.retiring, *(node for action, node in turning if action == "replace")]
    addresses = dict.fromkeys([*old.get("departed", ()), *(node.address for node in going if node.address)])
    # A node that someone else has cordoned stays so.
    paused = [
        node.id
        for action, node in turning
        if action == "resize" and store and not store.kubernetes_node(node).get("unschedulable")
    ]
    kept = {
        "vms": has_vms,
        "departed": list(addresses)[-_REMEMBERED_ADDRESSES:],
        "paused": sorted({*old.get("paused", ()), *paused}),
    }
    return {"own": True, **{key: value for key, value in kept.items() if value}}


def _departed(remembered: Document, nodes: Sequence[CustomNode]) -> list[str]:
    """The addresses of the nodes that have really gone."""
    living = {node.address for node in nodes}
    return [address for address in remembered.get("departed", ()) if address not in living]


class _Run:
    def __init__(self, task: Task, builder: Builder, agreed: Document) -> None:
        self._task, self._builder, self._agreed = task, builder, agreed
        self._engine = Engine(builder.spec.name, task.masker, preview=False)
        self._waiter = waiter_for(task, builder.spec.name)
        self._watch = ClusterWatch(task, builder.server, builder.spec, self._waiter, existed=True)
        self._departures: Departures | None = None

    def through(self, stages: Sequence[str], plan: Plan, findings: Sequence[Finding]) -> Result:
        outcome: Result = {}
        try:
            if "cluster" in stages and not self._task.check_mode:
                self._engine.findings += self._builder.snapshot_before_upgrade(self._waiter)
                self._write(self._agreed["remembered"], self._agreed["cluster_digest"])
                if self._agreed["dead"]:
                    self._leaving().remove_dead(self._agreed["dead"])
            if "finish" in stages and not self._task.check_mode:
                outcome = self._finish()
        except DroverError as error:
            stopped = error.findings if isinstance(error, Refused) else []
            error.result.update(self._report(plan, [*stopped, *findings]))
            raise
        finally:
            self._watch.close()
        return {**self._report(plan, findings), **outcome}

    def _report(self, plan: Plan, findings: Sequence[Finding]) -> Result:
        departures = self._departures
        late = Skip.of(self._task.params["skip"]).apply(
            [*self._engine.findings, *(departures.findings if departures else ())]
        )
        return {
            **report(self._builder, plan),
            "changed": bool(self._engine.changes or (departures and departures.changed)),
            "progress": self._waiter.progress.lines,
            "findings": listed([*findings, *late]),
        }

    def _write(self, remembered: Document, digest: str = "") -> None:
        builder = self._builder

        def attempt(again: bool) -> None:
            if again:
                builder.observe()
            refuse_on_error(standing_findings(builder))
            if digest and not again:  # preparing the hosts may have taken long
                now = Plan(builder.spec.name, _preview(self._task, builder, remembered).changes, [], [], [])
                if now.changes and now.digest != digest:
                    raise Refused(
                        [plan_changed(builder.spec.name, "the cluster changed while its hosts were prepared")]
                    )
            builder.sync(self._engine, Step(nodes=remembered))

        retrying(attempt)

    def _leaving(self) -> Departures:
        store = _nodes(self._builder)
        if store is None:
            raise DroverError(f"The cluster {self._builder.spec.name} is gone from Rancher. Run again to make it anew.")
        self._departures = self._departures or Departures(store, self._builder.spec, self._waiter)
        return self._departures

    def _finish(self) -> Result:
        departures, remembered = self._leaving(), self._agreed["remembered"]
        for node in filter(None, map(departures.nodes.get, remembered.get("paused", ()))):
            departures.resume(node)
        if remembered.get("paused"):
            self._builder.observe()
            self._write({key: value for key, value in remembered.items() if key != "paused"})
        for key in self._agreed["retiring"]:
            departures.remove(key)
        nodes = departures.nodes.all()
        if self._task.params["wait"] and not missing_roles(node.roles for node in nodes):
            self._wait(departures.nodes)
        self._builder.observe()  # for the id, which comes a moment after the cluster
        return {"departed": _departed(remembered, nodes)}

    def _wait(self, store: CustomNodes) -> None:
        """A node outside this run that is down is for Rancher to judge."""
        ours = {
            host_label(name) for name in (*self._agreed["attending"], *(turn["name"] for turn in self._agreed["turns"]))
        }

        def poll() -> tuple[bool, str]:
            (ready, message), nodes = store.verdict(), store.all()
            behind = [node for node in nodes if not node.healthy]
            self._watch.check([node for node in behind if title(node) in ours and not node.leaving])
            state = [f"{len(nodes) - len(behind)}/{len(nodes)} nodes", message]
            state += [f"{title(node)}: {node.error or node.message}" for node in behind[:1]]
            return ready and not ours & set(map(title, behind)), "; ".join(filter(None, state))

        self._waiter.until("the cluster", poll, self._agreed["polls"])
