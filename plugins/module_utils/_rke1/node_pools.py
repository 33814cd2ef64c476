"""RKE1 node pools on their own, under the same rules as the pools of a cluster file."""

from __future__ import annotations

from dataclasses import replace

from .._core.documents import Document, dig
from .._core.errors import InputError, refuse_on_error
from .._core.findings import Finding
from .._core.runner import Task
from .._rancher.clusters import ROLE_FIELDS
from .._rancher.health import rke1_health
from .._rancher.lookup import at_most_one, cluster_named, the_one
from .._rancher.server import Server
from .._reconcile.engine import UNKNOWN, Engine, Wanted
from .._reconcile.moves import Move, find_moves, move_findings, roles_are_fixed
from .._reconcile.quorum import QUORUM, last_of_role
from .._reconcile.single_objects import claim
from .._spec.consent import DELETE_NEEDS_CONSENT
from .._spec.machines import NodePool, entries
from .._spec.readers.pool_values import ROLES
from .builder import live_pool, pool_effect
from .payloads import hostname_prefix, node_pool


def sync_node_pools(task: Task, server: Server, engine: Engine) -> dict[str, str]:
    asked = entries(NodePool, task.params)
    pools = [replace(pool, roles=tuple(role for role in ROLES if role in pool.roles)) for pool in asked]
    server.require_rke1()
    store, name, present = server.node_pools, task.params["cluster"].strip(), task.params["state"] == "present"
    may_be_missing = task.check_mode or not present
    cluster = server.managed_cluster(name) or server.managed_clusters.get(name)
    cluster = cluster or ({"id": UNKNOWN, "name": name} if may_be_missing else cluster_named(server, name))
    existing = {store.name(pool): pool for pool in store.staying(clusterId=cluster["id"])}
    named = {pool.name: existing[pool.name] for pool in pools if claim(task, store, existing.get(pool.name))}
    live = {key: replace(live_pool(store, "", pool), ours=True) for key, pool in named.items()}
    staying = pools if present else []
    for pool in staying:
        if not (pool.roles and pool.node_template) or pool.count is None:
            raise InputError(f"The node pool {pool.name} needs roles, count and node_template.")
    moves = find_moves(staying, live)
    other_roles = (pool.name for pool in staying if pool.name in live and pool.roles != live[pool.name].roles)
    findings = [roles_are_fixed(key, live[key].roles) for key in other_roles]
    refuse_on_error(findings + _losses(task, server, cluster, existing, moves))
    engine.changes += [move.as_change(cluster["name"]) for move in moves]
    if not present:
        for document in named.values():
            engine.remove(store, document)
        return {}
    templates, ids = server.node_templates.find(), {}
    for pool in pools:
        template = (at_most_one if task.check_mode else the_one)(templates, pool.node_template, "node template")
        default_prefix = dig(named, pool.name, "hostnamePrefix") or hostname_prefix(cluster["name"], pool.name)
        template_id, count = dig(template, "id", default=UNKNOWN), pool.count or 0
        document = node_pool(pool, cluster["id"], template_id, pool.hostname_prefix or default_prefix, count)
        wanted = Wanted(document, pool.name, counts={pool.name: count}, effect=pool_effect)
        ids[pool.name] = engine.ensure(store, named.get(pool.name), wanted)["id"]
    return ids


def _losses(
    task: Task, server: Server, cluster: Document, existing: dict[str, Document], moves: list[Move]
) -> list[Finding]:
    """Why the nodes that `moves` would delete must stay."""
    if not moves:
        return []
    name, findings = cluster["name"], []
    health = rke1_health(cluster, existing, server.nodes.find(clusterId=cluster["id"]))
    for move in moves:
        if move.consent and move.nodes and not task.params["allow_delete"]:
            reason = move.reason if task.params["state"] == "present" else "its state is absent"
            message = f"This would delete {move.nodes} of the nodes of {move.pool}, because {reason}."
            findings.append(DELETE_NEEDS_CONSENT.error(move.pool, message, "Set allow_delete: true."))
        findings += move_findings(name, move, health)
    for role in ("etcd", "controlplane"):
        total = sum(pool.get("quantity") or 0 for pool in existing.values() if pool.get(ROLE_FIELDS[role]))
        lost = sum(move.nodes for move in moves if role in move.roles)
        if lost and lost >= total and any(member.joined for member in health.members):
            findings.append(last_of_role(name, role))
    if sum(move.nodes for move in moves if move.etcd and any(member.joined for member in health.of(move.pool))) > 1:
        message, fix = "More than one etcd member would go at once.", "Lower the count by one in each task."
        findings.append(QUORUM.error(name, message, fix))
    return findings
