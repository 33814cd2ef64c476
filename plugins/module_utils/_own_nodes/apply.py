"""Rancher's part in a plan for own nodes. The hosts are Ansible's to reach, so it comes in two stages.

cluster: the cluster object, and the removal of nodes that are down. finish: the other removals, and the wait.
"""

from __future__ import annotations

from .._core.errors import DroverError, Refused, refuse_on_error
from .._core.runner import Result
from .._rancher.custom_nodes import CustomNodes
from .._rancher.node_labels import host_label
from .._reconcile.builder import Step
from .._reconcile.plan import plan_changed
from .._reconcile.preview import preview, standing_findings
from .._reconcile.run import Run
from .departure import Departures
from .hosts import missing_roles
from .plan import OwnNodesPlan, departed, nodes_of


class OwnNodesRun(Run[OwnNodesPlan]):
    def _apply(self) -> Result:
        stage = self.task.params["stage"]
        if stage != "finish":
            self._write_cluster()
        return {} if stage == "cluster" else self._finish()

    def _write_cluster(self) -> None:
        hosts, step = self.plan.hosts, Step(nodes=self.plan.hosts.remembered)
        self.engine.findings += self.builder.snapshot_before_upgrade(self.waiter)
        # Preparing the hosts may have taken long.
        refuse_on_error(standing_findings(self.builder))
        if hosts.cluster_digest:
            now = preview(self.task, self.builder, step)
            if now.changes and now.digest != hosts.cluster_digest:
                raise Refused([plan_changed(now.cluster, "the cluster changed while its hosts were prepared")])
        self._write(step, observed=True)
        if hosts.dead:
            self._departures().remove_dead(hosts.dead)

    def _departures(self) -> Departures:
        store = nodes_of(self.builder)
        if store is None:
            raise DroverError(f"The cluster {self.plan.cluster} is gone from Rancher. Run again to make it anew.")
        return Departures(store, self.builder.spec, self.waiter, self.engine.changes, self.engine.findings)

    def _finish(self) -> Result:
        departures, remembered = self._departures(), dict(self.plan.hosts.remembered)
        if paused := remembered.pop("paused", ()):
            for node in filter(None, map(departures.nodes.get, paused)):
                departures.resume(node)
            self._write(Step(nodes=remembered))
        for key in self.plan.hosts.retiring:
            departures.remove(key)
        nodes = departures.nodes.all()
        if self.task.params["wait"] and not missing_roles(node.roles for node in nodes):
            self._wait(departures.nodes)
        self.builder.observe()  # for the id, which comes a moment after the cluster
        return {"departed": departed(remembered, nodes)}

    def _wait(self, store: CustomNodes) -> None:
        """A node outside this run that is down is for Rancher to judge."""
        hosts = self.plan.hosts
        ours = {host_label(name) for name in (*hosts.preparing, *(turn.name for turn in hosts.turns))}

        def poll() -> tuple[bool, str]:
            (ready, message), nodes = store.verdict(), store.all()
            behind = [node for node in nodes if not node.healthy]
            self.watch.check([node for node in behind if node.title in ours and not node.leaving])
            state = [f"{len(nodes) - len(behind)}/{len(nodes)} nodes", message]
            state += [f"{node.title}: {node.error or node.message}" for node in behind[:1]]
            self._tend(nodes)
            if not ready or any(node.title in ours for node in behind):
                return False, "; ".join(filter(None, state))
            awaited = self.builder.unconfirmed([node for node in nodes if node.healthy])
            return not awaited, awaited

        self.waiter.until("the cluster", poll, hosts.polls)
