"""Which hosts join, which nodes leave, and which VMs take their turn to be made anew."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .._core.documents import Document
from .._core.findings import ERROR, WARNING, Finding, declare
from .._core.wording import listed
from .._rancher.members import CustomNode
from .._rancher.node_labels import VM_LABEL
from .._reconcile.changes import DELETES, REPLACES, Change
from .._reconcile.settings.protections import unkept_findings
from .._spec.consent import MAY_REPLACE, Consent
from .._spec.model import Pool, Spec
from .hosts import (
    ROLE_MISSING,
    Host,
    host_is_named,
    left_on_hosts,
    loss_findings,
    missing_roles,
    node_is_named,
    pair,
    registered_findings,
    registering,
)

STILL_IN_GROUP = declare("node/still-in-group", "A host that `rancher_delete` names is still in its group.")
NOT_IN_INVENTORY = declare("node/not-in-inventory", "A node is in none of the groups. It stays.")
EMPTY_GROUP = declare("node/empty-group", "A pool's group has no host in this inventory.")
TWO_POOLS = declare("node/two-pools", "A host is in the groups of two pools.")
OUTSIDE_LIMIT = declare("node/outside-limit", "`--limit` leaves hosts out.")

VM_GROUP = "rancher_vms"


@dataclass(frozen=True)
class Inventory:
    groups: dict[str, list[str]] = field(default_factory=dict)
    addresses: dict[str, str] = field(default_factory=dict)
    left_out: Sequence[str] = ()  # by --limit


@dataclass(frozen=True)
class PlannedVms:
    """What vsphere_vms would do, which has judged its own consent."""

    vms: dict[str, Document] = field(default_factory=dict)
    pending: dict[str, Document] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Document) -> PlannedVms:
        return cls(*({item["name"]: item for item in result.get(key) or ()} for key in ("vms", "pending")))

    def action(self, name: str) -> str:
        return str(self.pending.get(name, {}).get("action", ""))

    def has_lost(self, name: str, node: CustomNode) -> bool:
        """Whether the VM on which the node ran is gone."""
        vm, made_on = self.vms.get(name), node.labels.get(VM_LABEL)
        return vm is not None and (not vm["exists"] or made_on not in (None, vm["instance_uuid"]))


@dataclass
class NodeChanges:
    hosts: list[Host] = field(default_factory=list)  # all that belong, also outside this run
    preparing: list[Host] = field(default_factory=list)  # prepared together, and registered where they are not yet
    joining: list[Host] = field(default_factory=list)
    turns: list[tuple[Host, CustomNode | None]] = field(default_factory=list)  # VMs to replace or restart, in order
    dead: list[CustomNode] = field(default_factory=list)  # removed first: Rancher lets nobody join while they block
    retiring: list[CustomNode] = field(default_factory=list)  # removed once the new ones have joined
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def touched(self) -> list[Host]:
        return [*self.preparing, *(host for host, node in self.turns)]

    @property
    def leaving(self) -> list[CustomNode]:
        return [*self.dead, *self.retiring]


def hosts_of(spec: Spec, inventory: Inventory) -> Iterator[Host]:
    left_out = set(inventory.left_out)
    for pool in spec.pools:
        for name in inventory.groups.get(pool.group, ()):
            yield Host(name, pool, inventory.addresses.get(name, ""), name not in left_out)
        for vm in pool.vms or ():
            address = vm.address or next((nic.address for nic in vm.nics), "")
            yield Host(vm.name, pool, address.partition("/")[0], vm.name not in left_out)


def find_node_changes(
    spec: Spec, inventory: Inventory, nodes: Sequence[CustomNode], vms: PlannedVms, consent: Consent
) -> NodeChanges:
    hosts = list(hosts_of(spec, inventory))
    planner = _Planner(spec, vms, consent)
    found = planner.found
    found.findings += [*_inventory_findings(spec, inventory, hosts)]
    # A new host may have the address of one that is to go, and must not be taken for it.
    ours = pair([host for host in hosts if host_is_named(consent, host.name)], nodes)
    going = {node.id for node in nodes if node_is_named(consent, node) or vms.action(node.title) == "delete"}
    going |= {node.id for node in ours.values()}
    paired = {**pair(hosts, [node for node in nodes if node.id not in going]), **ours}
    for host in hosts:
        planner.place(host, paired.get(host.name))
    claimed = {node.id for node in paired.values()}
    for node in nodes:
        if node.id not in claimed:
            planner.place_stray(node)
    found.turns.sort(key=lambda turn: (turn[1] is not None and turn[1].healthy, turn[0].pool.roles == ("worker",)))
    for going_nodes in (found.dead, found.retiring):
        going_nodes.sort(key=lambda node: (node.etcd, "controlplane" in node.roles, node.title))
    found.findings += _survival_findings(spec.name, found, nodes, vms)
    if _ends_etcd_nodes(found, nodes, vms):
        found.findings += unkept_findings(spec)
    leaving = [node.title for node in found.leaving if VM_LABEL not in node.labels]
    if leaving:
        found.findings.append(left_on_hosts(spec.name, leaving, spec.distribution))
    return found


@dataclass
class _Planner:
    spec: Spec
    vms: PlannedVms
    consent: Consent
    found: NodeChanges = field(default_factory=NodeChanges)

    def place(self, host: Host, node: CustomNode | None) -> None:
        found, where = self.found, f"{self.spec.name}/{host.name}"
        if host.in_run and host.pool.group and host_is_named(self.consent, host.name):
            if node is not None:
                self._remove(node)
            message = f"{host.name} is named in rancher_delete, but still in the group {host.pool.group}."
            fix = "Take it out of the group, or a run without rancher_delete will try to register it again."
            found.findings.append(STILL_IN_GROUP.warning(where, message, fix))
            return
        found.hosts.append(host)
        if node is not None:
            found.findings += registered_findings(where, host.pool, node)
        if not host.in_run:
            return
        if node is not None and self.vms.has_lost(host.name, node):
            if not self.consent.covers(MAY_REPLACE, host.name, host.pool.name):
                loss = f"replace the node {host.name}, because the VM on which it ran is gone"
                found.findings.append(self.consent.lacking(MAY_REPLACE, host.name, loss))
                return
            found.dead.append(node)
            found.changes.append(Change("node", where, "replace", REPLACES, 1))
            node = None
        if self.vms.action(host.name) == "replace":
            found.turns.append((host, node))
            return
        if self.vms.action(host.name) == "resize":
            found.turns.append((host, node))
        found.preparing.append(host)
        if node is None:
            found.joining.append(host)
            found.changes.append(registering(where, host.pool))

    def place_stray(self, node: CustomNode) -> None:
        name, where = node.title, f"{self.spec.name}/{node.title}"
        # The node of a VM goes with its VM, whose plan has weighed the consent.
        is_vm = self.vms.action(name) == "delete"
        if is_vm or node_is_named(self.consent, node):
            self._remove(node)
        elif not node.leaving:
            message = f"The node {name} is in the cluster, but in none of its pools as this run sees them. It stays."
            fix = f"To drain and remove it, set rancher_delete: [{where}]."
            self.found.findings.append(NOT_IN_INVENTORY.warning(where, message, fix))

    def _remove(self, node: CustomNode) -> None:
        (self.found.retiring if node.healthy else self.found.dead).append(node)
        self.found.changes.append(Change("node", f"{self.spec.name}/{node.title}", "delete", DELETES, 1))


def _inventory_findings(spec: Spec, inventory: Inventory, hosts: Sequence[Host]) -> Iterator[Finding]:
    for index, pool in enumerate(spec.pools):
        if pool.group and not inventory.groups.get(pool.group):
            state = "is empty" if pool.group in inventory.groups else "is not in the inventory"
            message = f"The group {pool.group} {state}, so the pool {pool.name} gets no node, and loses none."
            fix = "Check the group's name and the inventory that was given."
            yield EMPTY_GROUP.warning(f"pools[{index}].group", message, fix)
    pools: dict[str, Pool] = {}
    for host in hosts:
        first = pools.setdefault(host.name, host.pool)
        if first is not host.pool:
            message = f"{host.name} is in the pools {first.name} and {host.pool.name}, and a node belongs to one."
            fix = "Give such hosts a group and a pool of their own, with all their roles."
            yield TWO_POOLS.error(f"{spec.name}/{host.name}", message, fix)
    left_out = [host.name for host in hosts if not host.in_run]
    if left_out:
        message = f"--limit leaves out {listed(left_out, 160)}: they are not prepared, registered, replaced or removed."
        fix = f"Add them or their group to the limit. The VMs of the cluster file are in the group {VM_GROUP}."
        yield OUTSIDE_LIMIT.warning(spec.name, message, fix)


def _ends_etcd_nodes(found: NodeChanges, nodes: Sequence[CustomNode], vms: PlannedVms) -> bool:
    """A host that joins is there in time for the snapshot."""
    replaced = [node for host, node in found.turns if node is not None and vms.action(host.name) == "replace"]
    ended = {node.id for node in (*replaced, *found.leaving) if node.etcd}
    joins = any("etcd" in host.pool.roles for host in found.joining)
    return bool(ended) and not joins and all(node.id in ended for node in nodes if node.etcd)


def _survival_findings(
    cluster: str, found: NodeChanges, nodes: Sequence[CustomNode], vms: PlannedVms
) -> Iterator[Finding]:
    """Plays the run through, in the hope that each new node joins. Each step is judged again when its time comes."""
    live = {node.id: node for node in nodes}
    for node in found.dead:
        yield from () if node.leaving else loss_findings(cluster, node, list(live.values()))
        del live[node.id]
    for host in found.joining:
        roles = host.pool.roles
        live[host.name] = CustomNode(host.name, host.name, "", "etcd" in roles, joined=True, healthy=True, roles=roles)
    for host, old in found.turns:
        if old is not None and not old.leaving:
            yield from loss_findings(cluster, old, list(live.values()), for_good=vms.action(host.name) == "replace")
        if old is not None:
            live[old.id] = replace(old, joined=True, healthy=True, leaving=False)
    for node in found.retiring:
        yield from loss_findings(cluster, node, list(live.values()))
        del live[node.id]


def role_findings(spec: Spec, found: NodeChanges, nodes: Sequence[CustomNode], wait: bool) -> Iterator[Finding]:
    """A cluster that lacks a role never becomes ready: an error only for a run that is to see it ready."""
    going = {node.id for node in found.leaving}
    staying = [node.roles for node in nodes if node.id not in going]
    coming = [host.pool.roles for host in found.touched]
    lacking = missing_roles([*staying, *coming])
    if lacking:
        anywhere = missing_roles([*staying, *(host.pool.roles for host in found.hosts)])
        severity = ERROR if wait and anywhere and not nodes else WARNING
        message = f"No node would have the role {' or '.join(lacking)}, and Rancher waits until each role has one."
        fix = "Add such hosts to the run; or set rancher_wait: false and register them later."
        yield ROLE_MISSING(severity, spec.name, message, fix)
