"""Takes a custom node out of service, for a restart or for good: one at a time, drained, and never against quorum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._cluster.snapshots import snapshot_provisioned, snapshot_rke1
from .._core.documents import dig
from .._core.errors import refuse_on_error
from .._core.findings import Finding
from .._rancher.custom_nodes import CustomNodes, Rke1Nodes
from .._rancher.members import CustomNode
from .._reconcile.changes import Change
from .._reconcile.engine import retrying
from .._reconcile.quorum import no_snapshot
from .._reconcile.waiting import POLLS_AT_REST, Waiter
from .._spec.model import Spec
from .hosts import loss_findings, missing_roles


@dataclass
class Departures:
    nodes: CustomNodes
    spec: Spec
    waiter: Waiter
    changes: list[Change]  # the caller's, like `findings`
    findings: list[Finding]
    _snapshot_taken: bool = False

    def remove(self, key: str) -> None:
        self._await_end(self._start_removal(key))

    def remove_dead(self, keys: Sequence[str]) -> None:
        """Rancher holds a server until every node has a plan that names another, and one that is down blocks the rest.

        So no server is waited for while a node that is down has yet to be deleted.
        """
        servers = []
        for key in keys:
            node = self._start_removal(key)
            if node is not None and self._may_be_held(node):
                servers.append(node)
            else:
                self._await_end(node)
        for node in servers:
            self._await_end(node)

    def _may_be_held(self, node: CustomNode) -> bool:
        return node.etcd and not isinstance(self.nodes, Rke1Nodes)

    def _start_removal(self, key: str) -> CustomNode | None:
        node = self._await_turn(key, for_good=True)
        if node is not None and not node.leaving:
            self.waiter.progress.say(f"remove the node {node.title}")
            self._record("delete", node)
            if not self.nodes.drains_on_delete:
                self._drain(node)
                # A drain can take an hour.
                refuse_on_error(loss_findings(self.spec.name, node, self.nodes.all()))
            retrying(lambda again: self.nodes.delete(node, self._drains(node)))
        return node

    def _await_end(self, node: CustomNode | None) -> None:
        if node is not None:
            self.waiter.until(f"{node.title} to be removed", lambda: self._is_gone(node.id))

    def pause(self, key: str) -> None:
        node = self._await_turn(key, for_good=False)
        if node is not None:
            self._drain(node)

    def resume(self, node: CustomNode) -> None:
        def attempt(again: bool) -> None:
            mirror = self.nodes.kubernetes_node(node)
            if dig(mirror, "actions", "uncordon"):
                self.nodes.uncordon(mirror)
                self._record("uncordon", node)

        retrying(attempt)

    def _record(self, action: str, node: CustomNode) -> None:
        self.changes.append(Change("node", f"{self.spec.name}/{node.title}", action))

    def _is_gone(self, key: str) -> tuple[bool, str]:
        left = self.nodes.get(key)
        return left is None, left.message if left else ""

    def _await_turn(self, key: str, *, for_good: bool) -> CustomNode | None:
        everyone: list[CustomNode] = []
        verdict = (False, "")

        def poll() -> tuple[bool, str]:
            nonlocal everyone, verdict
            everyone, verdict = self.nodes.all(), self.nodes.verdict()
            node = next((node for node in everyone if node.id == key), None)
            if node is None or node.leaving:
                return True, ""
            # A server that is leaving may be waiting for this very node.
            counted = [other for other in everyone if node.healthy or not (other.leaving and self._may_be_held(other))]
            busy = _in_the_way(node, counted, *verdict)
            return not busy, busy

        self.waiter.until("the cluster to be at rest before a node goes", poll, POLLS_AT_REST)
        node = next((node for node in everyone if node.id == key), None)
        if node is None or node.leaving:
            return node
        refuse_on_error(loss_findings(self.spec.name, node, everyone, for_good=for_good))
        if self._snapshot_taken or not (for_good and node.etcd and node.joined and self.spec.etcd.snapshots):
            return node
        if not (verdict[0] and all(other.healthy for other in everyone if other.etcd)):
            self.findings.append(no_snapshot(f"{self.spec.name}/{node.title}", verdict[1]))
            return node
        self._snapshot_taken = True
        self.changes.append(Change("cluster", self.spec.name, "snapshot"))
        if isinstance(self.nodes, Rke1Nodes):
            snapshot_rke1(self.nodes.server, self.spec.name, self.nodes.cluster_id, self.waiter)
        else:
            snapshot_provisioned(self.nodes.server, self.spec.name, self.waiter)
        return self._await_turn(key, for_good=for_good)

    def _drains(self, node: CustomNode) -> bool:
        return all(pool.drain for pool in self.spec.pools if pool.name == node.pool)

    def _drain(self, node: CustomNode) -> None:
        """Rancher offers it only for a worker that is up."""

        def start(again: bool) -> bool:
            mirror = self.nodes.kubernetes_node(node)
            if dig(mirror, "actions", "drain"):
                self.nodes.start_drain(mirror, self.waiter.timeout)
                self._record("drain", node)
            return bool(dig(mirror, "actions", "drain") or dig(mirror, "actions", "stopDrain"))

        def poll() -> tuple[bool, str]:
            mirror = self.nodes.kubernetes_node(node)
            state = mirror.get("state") or "drained"
            return state == "drained", mirror.get("transitioningMessage") or state

        if self._drains(node) and retrying(start):
            self.waiter.until(f"{node.title} to be drained", poll)


def _in_the_way(node: CustomNode, everyone: list[CustomNode], ready: bool, message: str) -> str:
    """Why the node cannot go yet. One that is down waits only for those that leave: its going may be the cure."""
    others = [other for other in everyone if other.id != node.id]
    for other in others:
        if other.leaving:
            return f"{other.title} is still being removed: {other.message}"
        if node.healthy and not other.joined:
            return f"{other.title} has not joined yet: {other.message}"
    cannot_be_ready = missing_roles(other.roles for other in everyone) or not all(other.healthy for other in everyone)
    at_rest = ready or cannot_be_ready
    return "" if at_rest else message or "Rancher is updating it"
