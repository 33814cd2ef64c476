"""Reads a cluster's health from its conditions and its machines or nodes."""

from __future__ import annotations

from .._core.compare import same
from .._core.documents import Document, dig
from .._core.health import Health, Member
from .._payloads.machine import DRIVER_DEFAULTS
from .server import Server

_CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
_POOL_LABEL = "rke.cattle.io/rke-machine-pool-name"


def condition(document: Document, kind: str) -> Document:
    conditions = dig(document, "status", "conditions") or document.get("conditions") or []
    return next((item for item in conditions if item.get("type") == kind), {})


def machine_pools(cluster: Document | None) -> dict[str, Document]:
    return {pool["name"]: pool for pool in dig(cluster, "spec", "rkeConfig", "machinePools", default=[])}


def provisioned_health(server: Server, cluster: Document, configs: dict[str, Document]) -> Health:
    """An RKE2 or K3s cluster. `configs` are the machine configs by name."""
    name, pools = server.clusters.name(cluster), machine_pools(cluster)
    machines = server.machines.find(_CLUSTER_LABEL, name)
    vms = {server.vms.name(vm): vm for vm in server.vms.find(_CLUSTER_LABEL, name)} if machines else {}
    members = []
    for machine in machines:
        pool = dig(machine, "metadata", "labels", _POOL_LABEL, default="")
        vm = vms.get(dig(machine, "spec", "infrastructureRef", "name"), {})
        members.append(_machine(machine, pool, vm, configs.get(dig(pools.get(pool), "machineConfigRef", "name"))))
    # status.ready never goes back to false, so it cannot show that an update has ended.
    verdicts = [condition(cluster, kind) for kind in ("Updated", "Provisioned", "Ready")]
    ready = all(verdict.get("status") == "True" for verdict in verdicts) and _is_fresh(server, cluster)
    troubles = [item for item in dig(cluster, "status", "conditions", default=[]) if item.get("reason") == "Error"]
    message = next((item["message"] for item in (*troubles, *verdicts) if item.get("message")), "")
    counts = {pool: settings.get("quantity", 1) for pool, settings in pools.items()}
    return Health(ready, "" if ready else message, tuple(members), counts)


def _is_fresh(server: Server, cluster: Document) -> bool:
    """Conditions stay true for a while after a write, until the planner has seen it."""
    if not _has_observed(cluster):
        return False
    plane = server.control_planes.get(server.clusters.name(cluster))
    return plane is None or (
        _has_observed(plane)
        and condition(plane, "Ready").get("status") == "True"
        and dig(plane, "spec", "kubernetesVersion") == dig(cluster, "spec", "kubernetesVersion")
    )


def _has_observed(document: Document) -> bool:
    generation = dig(document, "metadata", "generation", default=0)
    return bool(dig(document, "status", "observedGeneration", default=generation) >= generation)


def _machine(machine: Document, pool: str, vm: Document, config: Document | None) -> Member:
    phase = dig(machine, "status", "phase", default="Pending")
    leaving = bool(dig(machine, "metadata", "deletionTimestamp"))
    sick = any(condition(machine, kind).get("status") in ("False", "Unknown") for kind in ("NodeHealthy", "NodeReady"))
    notes = (condition(vm, "Ready"), condition(machine, "Reconciled"), condition(machine, "NodeHealthy"))
    addresses = dig(machine, "status", "addresses", default=[])
    built_from = vm.get("spec") or {}
    return Member(
        id=machine["metadata"]["name"],
        name=dig(machine, "status", "nodeRef", "name") or machine["metadata"]["name"],
        pool=pool,
        etcd=dig(machine, "metadata", "labels", "rke.cattle.io/etcd-role") == "true",
        joined=bool(dig(machine, "status", "nodeRef")),
        healthy=phase == "Running" and not leaving and not sick,
        current=not (config and built_from) or all(_field_matches(built_from, config, key) for key in DRIVER_DEFAULTS),
        address=next((item["address"] for item in addresses if item.get("type") == "InternalIP"), ""),
        message=next(
            (note["message"] for note in notes if note.get("message") and note.get("status") != "True"), phase
        ),
        error=dig(vm, "status", "failureMessage") or dig(machine, "status", "failureMessage", default=""),
    )


def _field_matches(built_from: Document, config: Document | None, key: str) -> bool:
    default = DRIVER_DEFAULTS[key]
    return same(built_from.get(key) or default, dig(config, key) or default)


def rke1_health(cluster: Document, pools: dict[str, Document], nodes: list[Document]) -> Health:
    """`pools` are the node pools by the name that the cluster file gives them."""
    names = {pool["id"]: name for name, pool in pools.items()}
    members = tuple(
        Member(
            id=node["id"],
            name=node.get("requestedHostname") or node["id"],
            pool=names.get(node.get("nodePoolId")) or node.get("nodePoolId") or "",
            etcd=bool(node.get("etcd")),
            joined=bool(node.get("nodeName")) or node.get("state") == "active",
            healthy=node.get("state") in ("active", "cordoned", "drained"),
            address=node.get("ipAddress") or "",
            message=node.get("transitioningMessage") or node.get("state") or "",
            error=(node.get("transitioningMessage") or "") if node.get("transitioning") == "error" else "",
        )
        for node in nodes
    )
    ready = cluster.get("state") == "active" and cluster.get("transitioning") not in ("yes", "error")
    message = "" if ready else cluster.get("transitioningMessage") or cluster.get("state") or ""
    return Health(ready, message, members, {name: pool.get("quantity") or 0 for name, pool in pools.items()})
