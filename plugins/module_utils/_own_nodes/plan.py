"""The plan for a cluster's own nodes: who joins, who leaves, and which VMs take their turn to be made anew."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .._core.documents import Document
from .._core.findings import ERROR, WARNING, Finding
from .._core.wording import listed
from .._rancher.members import CustomNode
from .._rancher.node_labels import VM_LABEL
from .._reconcile.changes import DELETES, REPLACES, Change
from .._reconcile.consent import Consent
from .._reconcile.settings.protections import unkept_findings
from .._spec.model import Pool, Spec
from .hosts import Host, Named, left_on_hosts, loss_findings, missing_roles, pair, registered_findings, title

VM_GROUP = "rancher_vms"


@dataclass(frozen=True)
class Inventory:
    groups: dict[str, list[str]] = field(default_factory=dict)
    addresses: dict[str, str] = field(default_factory=dict)
    left_out: Sequence[str] = ()  # by --limit


@dataclass(frozen=True)
class VmPlan:
    """What vsphere_vms would do, which has judged its own consent."""

    vms: dict[str, Document] = field(default_factory=dict)
    pending: dict[str, Document] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Document) -> VmPlan:
        return cls(*({item["name"]: item for item in result.get(key) or ()} for key in ("vms", "pending")))

    def action(self, name: str) -> str:
        return str(self.pending.get(name, {}).get("action", ""))

    def has_lost(self, name: str, node: CustomNode) -> bool:
        """Whether the VM on which the node ran is gone."""
        vm, made_on = self.vms.get(name), node.labels.get(VM_LABEL)
        return vm is not None and (not vm["exists"] or made_on not in (None, vm["instance_uuid"]))


@dataclass
class Roster:
    hosts: list[Host] = field(default_factory=list)  # all that belong, also outside this run
    attending: list[Host] = field(default_factory=list)  # prepared together, and registered where they are not yet
    joining: list[Host] = field(default_factory=list)
    turns: list[tuple[Host, CustomNode | None]] = field(default_factory=list)  # VMs to replace or restart, in order
    dead: list[CustomNode] = field(default_factory=list)  # removed first: Rancher lets nobody join while they block
    retiring: list[CustomNode] = field(default_factory=list)  # removed once the new ones have joined
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def hosts_of(spec: Spec, inventory: Inventory) -> Iterator[Host]:
    left_out = set(inventory.left_out)
    for pool in spec.pools:
        for name in inventory.groups.get(pool.group, ()):
            yield Host(name, pool, inventory.addresses.get(name, ""), name not in left_out)
        for vm in pool.vms or ():
            address = vm.address or next((nic.address for nic in vm.nics), "")
            yield Host(vm.name, pool, address.partition("/")[0], vm.name not in left_out)


def plan_roster(spec: Spec, inventory: Inventory, nodes: Sequence[CustomNode], vms: VmPlan, consent: Consent) -> Roster:
    hosts = list(hosts_of(spec, inventory))
    planner = _Planner(spec, vms, consent)
    roster = planner.roster
    roster.findings += [*_inventory_findings(spec, inventory, hosts)]
    named = Named(spec.name, consent.delete)
    # A new host may have the address of one that is to go, and must not be taken for it.
    ours = pair([host for host in hosts if named.host(host.name)], nodes)
    going = {node.id for node in nodes if named.node(node) or vms.action(title(node)) == "delete"}
    going |= {node.id for node in ours.values()}
    paired = {**pair(hosts, [node for node in nodes if node.id not in going]), **ours}
    for host in hosts:
        planner.place(host, paired.get(host.name), named)
    claimed = {node.id for node in paired.values()}
    for node in nodes:
        if node.id not in claimed:
            planner.place_stray(node, named)
    roster.turns.sort(key=lambda turn: (turn[1] is not None and turn[1].healthy, turn[0].pool.roles == ("worker",)))
    for going_nodes in (roster.dead, roster.retiring):
        going_nodes.sort(key=lambda node: (node.etcd, "controlplane" in node.roles, title(node)))
    roster.findings += _survival_findings(spec.name, roster, nodes, vms)
    if _ends_etcd_nodes(roster, nodes, vms):
        roster.findings += unkept_findings(spec)
    leaving = [title(node) for node in (*roster.dead, *roster.retiring) if VM_LABEL not in node.labels]
    if leaving:
        roster.findings.append(left_on_hosts(spec.name, leaving, spec.distribution))
    return roster


@dataclass
class _Planner:
    spec: Spec
    vms: VmPlan
    consent: Consent
    roster: Roster = field(default_factory=Roster)

    def place(self, host: Host, node: CustomNode | None, named: Named) -> None:
        roster, where = self.roster, f"{self.spec.name}/{host.name}"
        if host.in_run and host.pool.group and named.host(host.name):
            if node is not None:
                self._remove(node)
            message = f"{host.name} is named in rancher_delete, but still in the group {host.pool.group}."
            fix = "Take it out of the group, or a run without rancher_delete will try to register it again."
            roster.findings.append(Finding("node/still-in-group", WARNING, where, message, fix))
            return
        roster.hosts.append(host)
        if node is not None:
            roster.findings += registered_findings(where, host.pool, node)
        if not host.in_run:
            return
        if node is not None and self.vms.has_lost(host.name, node):
            if not self._may_rebuild(host):
                return
            roster.dead.append(node)
            roster.changes.append(Change("node", where, "replace", REPLACES, 1))
            node = None
        if self.vms.action(host.name) == "replace":
            roster.turns.append((host, node))
            return
        if self.vms.action(host.name) == "resize":
            roster.turns.append((host, node))
        roster.attending.append(host)
        if node is None:
            roster.joining.append(host)
            roster.changes.append(
                Change("node", where, "register", differences=[(("roles",), None, list(host.pool.roles))])
            )

    def place_stray(self, node: CustomNode, named: Named) -> None:
        name, where = title(node), f"{self.spec.name}/{title(node)}"
        # The node of a VM goes with its VM, whose plan has weighed the consent.
        is_vm = self.vms.action(name) == "delete"
        if is_vm or named.node(node):
            self._remove(node)
        elif not node.leaving:
            message = f"The node {name} is in the cluster, but in none of its pools as this run sees them. It stays."
            fix = f"To drain and remove it, set rancher_delete: [{where}]."
            self.roster.findings.append(Finding("node/not-in-inventory", WARNING, where, message, fix))

    def _remove(self, node: CustomNode) -> None:
        (self.roster.retiring if node.healthy else self.roster.dead).append(node)
        self.roster.changes.append(Change("node", f"{self.spec.name}/{title(node)}", "delete", DELETES, 1))

    def _may_rebuild(self, host: Host) -> bool:
        if self.consent.covers("rancher_replace", self.spec.name, host.name, host.pool.name):
            return True
        where = f"{self.spec.name}/{host.name}"
        message = (
            f"The VM on which the node {host.name} ran is gone. A new one can join only once that node is removed."
        )
        kind = (
            ("rancher/stale-pool", WARNING) if self.consent.in_place_only else ("rancher/replace-needs-consent", ERROR)
        )
        self.roster.findings.append(Finding(*kind, where, message, f"To go ahead, set rancher_replace: [{where}]."))
        return False


def _inventory_findings(spec: Spec, inventory: Inventory, hosts: Sequence[Host]) -> Iterator[Finding]:
    for index, pool in enumerate(spec.pools):
        if pool.group and not inventory.groups.get(pool.group):
            state = "is empty" if pool.group in inventory.groups else "is not in the inventory"
            message = f"The group {pool.group} {state}, so the pool {pool.name} gets no node, and loses none."
            fix = "Check the group's name and the inventory that was given."
            yield Finding("node/empty-group", WARNING, f"pools[{index}].group", message, fix)
    pools: dict[str, Pool] = {}
    for host in hosts:
        first = pools.setdefault(host.name, host.pool)
        if first is not host.pool:
            message = f"{host.name} is in the pools {first.name} and {host.pool.name}, and a node belongs to one."
            fix = "Give such hosts a group and a pool of their own, with all their roles."
            yield Finding("node/two-pools", ERROR, f"{spec.name}/{host.name}", message, fix)
    left_out = [host.name for host in hosts if not host.in_run]
    if left_out:
        message = f"--limit leaves out {listed(left_out, 160)}: they are not prepared, registered, replaced or removed."
        fix = f"Add them or their group to the limit. The VMs of the cluster file are in the group {VM_GROUP}."
        yield Finding("node/outside-limit", WARNING, spec.name, message, fix)


def _ends_etcd_nodes(roster: Roster, nodes: Sequence[CustomNode], vms: VmPlan) -> bool:
    """A host that joins is there in time for the snapshot."""
    replaced = [node for host, node in roster.turns if node is not None and vms.action(host.name) == "replace"]
    ended = {node.id for node in (*replaced, *roster.dead, *roster.retiring) if node.etcd}
    joins = any("etcd" in host.pool.roles for host in roster.joining)
    return bool(ended) and not joins and all(node.id in ended for node in nodes if node.etcd)


def _survival_findings(cluster: str, roster: Roster, nodes: Sequence[CustomNode], vms: VmPlan) -> Iterator[Finding]:
    """Plays the run through, in the hope that each new node joins. Each step is judged again when its time comes."""
    live = {node.id: node for node in nodes}
    for node in roster.dead:
        yield from () if node.leaving else loss_findings(cluster, node, list(live.values()))
        del live[node.id]
    for host in roster.joining:
        roles = host.pool.roles
        live[host.name] = CustomNode(host.name, host.name, "", "etcd" in roles, joined=True, healthy=True, roles=roles)
    for host, old in roster.turns:
        if old is not None and not old.leaving:
            yield from loss_findings(cluster, old, list(live.values()), for_good=vms.action(host.name) == "replace")
        if old is not None:
            live[old.id] = replace(old, joined=True, healthy=True, leaving=False)
    for node in roster.retiring:
        yield from loss_findings(cluster, node, list(live.values()))
        del live[node.id]


def role_findings(spec: Spec, roster: Roster, nodes: Sequence[CustomNode], wait: bool) -> Iterator[Finding]:
    """A cluster that lacks a role never becomes ready: an error only for a run that is to see it ready."""
    going = {node.id for node in (*roster.dead, *roster.retiring)}
    staying = [node.roles for node in nodes if node.id not in going]
    coming = [host.pool.roles for host in (*roster.attending, *(host for host, node in roster.turns))]
    lacking = missing_roles([*staying, *coming])
    if lacking:
        anywhere = missing_roles([*staying, *(host.pool.roles for host in roster.hosts)])
        severity = ERROR if wait and anywhere and not nodes else WARNING
        message = f"No node would have the role {' or '.join(lacking)}, and Rancher waits until each role has one."
        fix = "Add such hosts to the run; or set rancher_wait: false and register them later."
        yield Finding("node/role-missing", severity, spec.name, message, fix)
