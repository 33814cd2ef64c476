"""One host's way into a custom cluster and out of it. This runs on the controller, so the token is never a variable."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from .._core.documents import Document
from .._core.errors import DroverError, InputError, Refused, refuse_on_error
from .._core.findings import Finding, as_dicts, declare
from .._core.masking import secrets_in
from .._core.progress import Progress
from .._core.runner import Result, Task
from .._core.text import shorten
from .._diagnose.live.joining import HostWatch
from .._node.agent_install import image_registry
from .._rancher.clusters import machine_pools
from .._rancher.connection import RANCHER_OPTIONS, WAIT_OPTIONS, connect
from .._rancher.custom_nodes import CustomNodes, Rke1Nodes, custom_nodes
from .._rancher.members import CustomNode
from .._rancher.node_labels import identity_labels, taint_text
from .._rancher.server import Server
from .._reconcile.builder import BEING_DELETED
from .._reconcile.changes import Change, as_diff
from .._reconcile.waiting import TimedOut, Waiter
from .._rule_engine.judge import Skip
from .._spec.cluster_file import load_cluster
from .._spec.consent import Consent
from .._spec.distributions import RKE1, RKE_CONFIG
from .._spec.model import Login, Pool, Spec
from .._spec.parse import parse
from .._spec.readers import values
from .._spec.readers.pool_values import ROLES
from .admission import cluster_address, is_same_host, newcomer_findings
from .departure import Departures
from .hosts import (
    ROLE_MISSING,
    Host,
    host_is_named,
    loss_findings,
    missing_roles,
    node_is_named,
    pair,
    registered_findings,
    registering,
)
from .registration import read_registration

JOIN_TIMEOUT = declare("node/join-timeout", "The node did not join in time. The agent's last errors are quoted.")

# Runs one of our modules on the host, and gives its result.
OnHost = Callable[[str, Document], Result]

JOIN_OPTIONS: dict[str, Any] = {
    **RANCHER_OPTIONS,
    **WAIT_OPTIONS,
    "cluster": {"type": "dict", "required": True},
    "site": {"type": "dict"},
    "state": {"type": "str", "choices": ["present", "drained", "absent"], "default": "present"},
    "name": {"type": "str"},
    "pool": {"type": "str"},
    "groups": {"type": "list", "elements": "str", "default": []},
    "roles": {"type": "list", "elements": "str"},
    "labels": {"type": "dict"},
    "taints": {"type": "list", "elements": "raw"},
    "address": {"type": "str"},
    "interface": {"type": "str"},
    "vm": {"type": "str"},
    "delete": {"type": "list", "elements": "str", "default": []},
    "skip": {"type": "list", "elements": "str", "default": []},
    "uncordon": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "install_timeout": {"type": "float", "default": 600},
    "since": {"type": "float"},
}


def join(task: Task, on_host: OnHost, progress: Progress, known_address: str = "") -> Result:
    params = task.params
    spec = load_cluster(params["cluster"], params["site"], task.masker, whole=False)
    if not spec.name:
        raise InputError("The cluster has no name. Add one, such as prod.")
    where = f"{spec.name}/{params['name']}"
    if params["state"] == "present" and host_is_named(Consent.of(spec.name, params), params["name"]):
        return {"changed": False, "leaving": True, "ready": False}
    server = connect(task).at(spec.name)
    # Hosts wait in batches, and all of them within one limit.
    spent = max(time.time() - params["since"], 0) if params["since"] else 0
    waiter = Waiter(where, progress, max(round(params["timeout"] - spent, 1), 0), params["poll_interval"])
    run = _Join(task, spec, _custom_cluster(server, spec.name), on_host, waiter)
    started = time.time()
    try:
        outcome = run.arrive() if params["state"] == "present" else run.depart(known_address)
    except DroverError as error:
        error.result.update(changed=bool(run.changes), progress=progress.lines)
        raise
    return {
        "changed": bool(run.changes),
        "findings": as_dicts(Skip.of(params["skip"]).apply(run.findings)),
        "diff": as_diff(run.changes),
        "progress": progress.lines,
        "started": started,
        "leaving": False,
        "ready": False,
        **outcome,
    }


def _custom_cluster(server: Server, name: str) -> CustomNodes | None:
    cluster = server.clusters.get(name) or server.managed_cluster(name)
    if cluster is None:
        return None
    if cluster.get(RKE_CONFIG):
        is_custom = not server.node_pools.find(clusterId=cluster["id"])
    else:
        is_custom = isinstance(cluster.get("spec", {}).get("rkeConfig"), dict) and not machine_pools(cluster)
    if not is_custom:
        raise InputError(f"{name} is no custom cluster of this token's: Rancher makes its nodes, or only imported it.")
    return custom_nodes(server, name, cluster)


def _pool(spec: Spec, params: Document) -> Pool:
    """The pool of the file that holds the host, with what the task says over it."""
    name = params["name"]
    holding = [
        pool for pool in spec.pools if pool.group in params["groups"] or name in [vm.name for vm in pool.vms or ()]
    ]
    found = [pool for pool in spec.pools if pool.name == params["pool"]] if params["pool"] else holding
    if len(found) > 1:
        raise InputError(f"{name} is in the pools {found[0].name} and {found[1].name}, and a node belongs to one.")
    if not found and spec.pools and (params["pool"] or not params["roles"]):
        names = ", ".join(pool.name for pool in spec.pools)
        raise InputError(f"{name} is in none of the pools of {spec.name} ({names}). Name its pool, or give its roles.")
    pool = found[0] if found else Pool(roles=ROLES)
    given = {key: params[key] for key in ("roles", "labels", "taints") if params[key]}
    (read,) = parse({"pools": [{"name": "node", "roles": list(pool.roles), **given}]}, whole=False).pools
    return replace(pool, roles=read.roles, labels={**pool.labels, **read.labels}, taints=read.taints or pool.taints)


@dataclass
class _Join:
    task: Task
    spec: Spec
    nodes: CustomNodes | None
    on_host: OnHost
    waiter: Waiter
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def arrive(self) -> Result:
        params, where = self.task.params, self.waiter.where
        pool = _pool(self.spec, params)
        state = self._ask("node_agent_info", {"docker": self._is_rke1})
        node = self._own_node(state)
        if node is not None and node.leaving:
            message, fix = "Rancher is removing this node.", f"Let it finish with rancher_delete: [{where}]."
            raise Refused([BEING_DELETED.error(where, message, fix)])
        if node is not None:
            self.findings += refuse_on_error(registered_findings(where, pool, node))
        else:
            consent, cluster_id = Consent.of(self.spec.name, params), self.nodes.cluster_id if self.nodes else ""
            staying = [other for other in (self.nodes.all() if self.nodes else ()) if not node_is_named(consent, other)]
            refuse_on_error(newcomer_findings(where, params["name"], cluster_id, state, staying))
        # An installer that was cut short may have told Rancher, but not yet set up the service.
        if node is None or not (self._is_rke1 or state["installed"] or node.joined):
            address = self._address(state)
            self.changes.append(registering(where, pool))
            if self.task.check_mode:
                return {}
            node = self._register(pool, address)
        if not self.task.check_mode:
            node = self._await_joining(node) if params["wait"] and not node.healthy else node
            if params["uncordon"]:
                self._departures().resume(node)
        return {"id": node.id, "ready": node.healthy}

    def depart(self, known_address: str) -> Result:
        params, nodes = self.task.params, self.nodes.all() if self.nodes else []
        node = pair([Host(params["name"], Pool(), params["address"] or known_address)], nodes).get(params["name"])
        if node is None:
            return {}
        for_good = params["state"] == "absent"
        if self.task.check_mode:
            refuse_on_error(loss_findings(self.spec.name, node, nodes, for_good=for_good))
            self.changes.append(Change("node", self.waiter.where, "delete" if for_good else "drain"))
        elif for_good:
            self._departures().remove(node.id)
        else:
            self._departures().pause(node.id)
        return {"id": node.id}

    @property
    def _is_rke1(self) -> bool:
        return isinstance(self.nodes, Rke1Nodes) if self.nodes else self.spec.distribution is RKE1

    @property
    def _cluster(self) -> CustomNodes:
        if self.nodes is None:
            raise InputError(
                f"This token sees no cluster named {self.spec.name}. Make it first, as the role cluster does."
            )
        return self.nodes

    def _ask(self, module: str, arguments: Document) -> Result:
        result = self.on_host(module, arguments)
        if result.get("failed"):
            found = [replace(Finding(**item), where=self.waiter.where) for item in result.get("findings", ())]
            said = [result.get(key) for key in ("msg", "module_stderr", "module_stdout")]
            found += self._host_watch().causes_in("\n".join(finding.evidence for finding in found))
            raise Refused(found) if found else DroverError(shorten("\n".join(filter(None, said)), 2000))
        return result

    def _host_watch(self) -> HostWatch:
        return HostWatch(self._agent_info, self.waiter.where, self.spec, self.task.masker)

    def _agent_info(self, arguments: Document) -> Result:
        return self.on_host("node_agent_info", {"docker": self._is_rke1, **arguments})

    def _own_node(self, state: Document) -> CustomNode | None:
        node = self.nodes.of_agent(state["agent_id"], state["hostname"]) if self.nodes else None
        return node if node and (not self._is_rke1 or is_same_host(self.task.params["name"], state, node)) else None

    def _address(self, state: Document) -> str:
        params, network = self.task.params, self.spec.network
        if params["address"]:
            return values.address(params["address"])
        return cluster_address(state, network, params["interface"] or network.interface, always=self._is_rke1)

    def _register(self, pool: Pool, address: str) -> CustomNode:
        params, nodes, masker = self.task.params, self._cluster, self.task.masker
        self.waiter.until("the cluster's id", lambda: (bool(nodes.cluster_id), "Rancher has given it none yet"))
        registration, variables = (
            read_registration(nodes.server, nodes.cluster_id, self.waiter),
            nodes.agent_variables(),
        )
        masker.add(registration.token, *secrets_in(variables))
        limit = min(params["install_timeout"], params["timeout"])
        arguments = {
            "server_url": nodes.server.url_for_nodes,
            "token": registration.token,
            "ca_certs": registration.authority,
            "roles": list(pool.roles),
            "labels": {**pool.labels, **identity_labels(params["name"], pool.name, params["vm"] or "")},
            "taints": list(map(taint_text, pool.taints)),
            "address": address,
            "variables": variables,
            "timeout": limit,
        }
        self._ask("node_agent", {**arguments, **(self._container(registration.command) if self._is_rke1 else {})})
        state = self._ask("node_agent_info", {"docker": self._is_rke1})
        return self._await(
            replace(self.waiter, timeout=limit),
            "the agent to call Rancher",
            lambda: self._own_node(state),
            lambda node: True,
        )

    def _container(self, command: str) -> Document:
        found = re.search(r"(\S+) --server \S+ --token ", command)
        if not found:
            raise DroverError("Rancher's registration command names no agent image, so it is not one for RKE1.")
        registry, logins = image_registry(found[1]), self.spec.registries.auth
        login = next((login for name, login in logins.items() if name.partition("/")[0] == registry), Login())
        settings = {"registry_username": login.username, "registry_password": login.password}
        return {"image": found[1], "cluster_id": self._cluster.cluster_id, **settings}

    def _await_joining(self, node: CustomNode) -> CustomNode:
        nodes = self._cluster
        lacking = missing_roles(other.roles for other in nodes.all())
        if lacking:
            message = f"The node is registered. Rancher starts it once there is a node for {' and '.join(lacking)}."
            self.findings.append(ROLE_MISSING.warning(self.waiter.where, message, "Register those too."))
            return node
        return self._await(self.waiter, "the node to join", lambda: nodes.get(node.id), lambda seen: seen.healthy)

    def _await(
        self, waiter: Waiter, goal: str, look: Callable[[], CustomNode | None], enough: Callable[[CustomNode], bool]
    ) -> CustomNode:
        node: CustomNode | None = None
        watch = self._host_watch()

        def poll() -> tuple[bool, str]:
            nonlocal node
            node = look()
            if node and enough(node):
                return True, ""
            watch.check(node)
            return False, node.error or node.message if node else "Rancher does not list it"

        try:
            waiter.until(goal, poll)
        except TimedOut as timeout:
            heard = self._agent_info({"errors": True})
            gave_up = self._with_agents_errors(goal, timeout.findings[0].evidence, heard.get("errors") or [])
            raise Refused([*watch.explain(self._cluster.server, node, heard), gave_up]) from None
        return cast("CustomNode", node)

    def _with_agents_errors(self, goal: str, state: str, errors: list[str]) -> Finding:
        said = (
            f"The agent's last errors: {shorten(' | '.join(errors[-2:]), 260)}"
            if errors
            else "The agent logged nothing."
        )
        message = f"Gave up waiting for {goal}: {shorten(state, 100)}. {said}"
        fix = "The agent goes on trying. Mend the cause, or raise rancher_timeout, and run again."
        evidence = "\n".join([state, self._cluster.verdict()[1], *errors])
        return JOIN_TIMEOUT.error(self.waiter.where, message, fix, evidence)

    def _departures(self) -> Departures:
        return Departures(self._cluster, self.spec, self.waiter, self.changes, self.findings)
