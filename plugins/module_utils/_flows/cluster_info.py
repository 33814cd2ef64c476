"""What Rancher knows of one cluster, whoever made it."""

from __future__ import annotations

from .._core.documents import Document, dig
from .._core.health import Health
from .._core.runner import Result, Task
from .._payloads.rke1 import RKE_CONFIG
from .._rancher.health import machine_pools, provisioned_health, rke1_health
from .._rancher.server import Server
from .._spec.model import RKE1
from .connection import connect
from .provisioned import config_ref, distribution_of
from .rke1 import pool_name


def cluster_info(task: Task) -> Result:
    server, name = connect(task), task.params["name"].strip()
    provisioned = server.clusters.get(name or "-")
    managed = None if dig(provisioned, "spec", "rkeConfig") is not None else server.managed_cluster(name)
    if provisioned is None and managed is None:
        return {"changed": False, "exists": False}
    facts, health = _managed(server, managed) if managed else _provisioned(server, provisioned or {})
    nodes = [
        {key: getattr(member, key) for key in ("name", "pool", "address", "healthy", "current", "message", "error")}
        for member in health.members
    ]
    pools = [
        {"name": pool, "count": count, "healthy": sum(member.healthy for member in health.of(pool))}
        for pool, count in health.counts.items()
    ]
    cluster = {
        "name": name,
        **facts,
        "ready": health.settled,
        "message": health.message,
        "pools": pools,
        "nodes": nodes,
    }
    return {"changed": False, "exists": True, "cluster": cluster}


def referenced_configs(server: Server, cluster: Document) -> dict[str, Document]:
    configs = {
        name: server.machine_configs.get(name) for name in map(config_ref, machine_pools(cluster).values()) if name
    }
    return {name: config for name, config in configs.items() if config}


def node_pools_of(server: Server, cluster: Document) -> dict[str, Document]:
    store = server.node_pools
    found = store.find(clusterId=cluster["id"]) if cluster.get(RKE_CONFIG) else []
    return {pool_name(store, cluster["name"], pool): pool for pool in found if not store.is_leaving(pool)}


def _provisioned(server: Server, cluster: Document) -> tuple[Document, Health]:
    facts = {
        "id": dig(cluster, "status", "clusterName", default=""),
        "distribution": distribution_of(cluster),
        "kubernetes_version": dig(cluster, "spec", "kubernetesVersion", default=""),
        "ours": server.clusters.owned_by(server.clusters.name(cluster), cluster),
    }
    return facts, provisioned_health(server, cluster, referenced_configs(server, cluster))


def _managed(server: Server, cluster: Document) -> tuple[Document, Health]:
    facts = {
        "id": cluster["id"],
        "distribution": RKE1 if cluster.get(RKE_CONFIG) else cluster.get("provider") or "imported",
        "kubernetes_version": dig(cluster, RKE_CONFIG, "kubernetesVersion")
        or dig(cluster, "version", "gitVersion", default=""),
        "ours": server.managed_clusters.owned_by(cluster["name"], cluster),
    }
    return facts, rke1_health(cluster, node_pools_of(server, cluster), server.nodes.find(clusterId=cluster["id"]))
