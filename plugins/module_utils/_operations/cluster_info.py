"""What Rancher knows of one cluster, whoever made it."""

from __future__ import annotations

from .._cluster.snapshots import Snapshot, backups_of, snapshots_of
from .._core import free_form
from .._core.documents import Document, dig
from .._core.errors import InputError
from .._core.masking import MASK, secrets_in
from .._core.runner import Result, Task
from .._eks.store import eks_health
from .._rancher.clusters import config_refs, distribution_of, rke_config
from .._rancher.connection import connect
from .._rancher.health import provisioned_health, rke1_health
from .._rancher.members import Health
from .._rancher.server import Server
from .._rke1.builder import pool_name
from .._spec.distributions import EKS, EKS_CONFIG, RKE_CONFIG
from .._spec.readers import values
from .export.cluster_file import Export, export_rke1
from .export.from_rke1 import convert_to_rke2, rke1_objects
from .export.provisioned import export_provisioned
from .export.yaml_text import as_yaml

_FREE_FORM = {
    **dict.fromkeys(("rancher_overrides", "machine_overrides"), ()),
    "config": ("spec", "rkeConfig", "machineGlobalConfig"),
    "chart_values": ("spec", "rkeConfig", "chartValues"),
    "agent_env": ("spec", "agentEnvVars"),
    "properties": ("vappProperty",),
}


def cluster_info(task: Task) -> Result:
    name = task.params["name"].strip()
    server = connect(task).at(name)
    live = find_cluster(server, name)
    if live is None:
        return {"changed": False, "exists": False}
    facts, health = state_of(server, live)
    nodes = [
        {key: getattr(member, key) for key in ("name", "pool", "address", "healthy", "current", "message", "error")}
        for member in health.members
    ]
    pools = [
        {"name": pool, "count": count, "healthy": sum(member.healthy for member in health.of(pool))}
        for pool, count in health.counts.items()
    ]
    cluster = {"name": name, **facts, "ready": health.settled, "message": health.message}
    snapshots = [each.as_dict() for each in listed_snapshots(server, live)]
    cluster |= {"pools": pools, "nodes": nodes, "snapshots": snapshots}
    result = {"changed": False, "exists": True, "cluster": cluster}
    if task.params["as_file"] or task.params["rke2_name"]:
        result |= _as_file(task, server, live)
    return result


def find_cluster(server: Server, name: str) -> Document | None:
    """The provisioning object of an RKE2 or K3s cluster, and the /v3 one of any other."""
    provisioned = server.clusters.get(name or "-")
    return provisioned if rke_config(provisioned) is not None else server.managed_cluster(name) or provisioned


def state_of(server: Server, cluster: Document) -> tuple[Document, Health]:
    return (_provisioned if "spec" in cluster else _managed)(server, cluster)


def listed_snapshots(server: Server, cluster: Document) -> list[Snapshot]:
    if cluster.get(RKE_CONFIG):
        return backups_of(server, cluster["id"])
    return snapshots_of(server, server.clusters.name(cluster)) if "spec" in cluster else []


def export_of(server: Server, cluster: Document) -> Export:
    if rke_config(cluster) is not None:
        return export_provisioned(server, cluster, referenced_configs(server, cluster))
    if not cluster.get(RKE_CONFIG):
        name = cluster.get("name") or server.clusters.name(cluster)
        raise InputError(f"The cluster {name} is imported or hosted, so no cluster file describes it.")
    return export_rke1(server, cluster, node_pools_of(server, cluster))


def _as_file(task: Task, server: Server, cluster: Document) -> Result:
    new_name, extra = task.params["rke2_name"], {}
    if not new_name:
        export = export_of(server, cluster)
    elif not cluster.get(RKE_CONFIG):
        raise InputError("rke2_name converts an RKE1 cluster, and this is none.")
    elif values.object_name(new_name) == cluster["name"]:
        raise InputError("rke2_name must differ from the RKE1 cluster's name: both run while workloads move.")
    else:
        export = convert_to_rke2(server, cluster, node_pools_of(server, cluster), values.object_name(new_name))
        extra = {"rke1_objects": rke1_objects(server)}
    task.masker.add(*secrets_in(export.file))
    file = export.file if task.params["reveal"] else task.masker.document(_without_free_form(export.file))
    if file != export.file:
        export.notes.insert(0, f"What may be secret is masked as {MASK}, which create refuses. Set reveal: true.")
    text = as_yaml({"rancher_cluster": file})
    return {"cluster_file": file, "cluster_file_text": text, "notes": export.notes, **extra}


def _without_free_form(part: Document) -> Document:
    """Of a cluster file, or of a mapping in it. Each is judged at its place in Rancher's object."""
    shown = dict(part)
    for key, value in part.items():
        if key in _FREE_FORM:
            shown[key] = free_form.shown(_FREE_FORM[key], value)
        elif key == "role_config":
            shown[key] = {role: free_form.shown(_FREE_FORM["config"], config) for role, config in value.items()}
        elif key in ("cloud_config", "manifests"):
            shown[key] = MASK
        elif key in ("guest", "rancher", "vapp"):
            shown[key] = _without_free_form(value)
    return {**shown, "pools": list(map(_without_free_form, part["pools"]))} if "pools" in part else shown


def referenced_configs(server: Server, cluster: Document) -> dict[str, Document]:
    return server.machine_configs.each(config_refs(cluster).values())


def node_pools_of(server: Server, cluster: Document) -> dict[str, Document]:
    store = server.node_pools
    found = store.staying(clusterId=cluster["id"]) if cluster.get(RKE_CONFIG) else []
    return {pool_name(store, cluster["name"], pool): pool for pool in found}


def _provisioned(server: Server, cluster: Document) -> tuple[Document, Health]:
    facts = {
        "id": dig(cluster, "status", "clusterName", default=""),
        "distribution": distribution_of(cluster).name,
        "kubernetes_version": dig(cluster, "spec", "kubernetesVersion", default=""),
        "ours": server.clusters.owned_by(server.clusters.name(cluster), cluster),
    }
    return facts, provisioned_health(server, cluster, referenced_configs(server, cluster))


def _managed(server: Server, cluster: Document) -> tuple[Document, Health]:
    facts = {
        "id": cluster["id"],
        "distribution": distribution_of(cluster).name,
        "kubernetes_version": dig(cluster, RKE_CONFIG, "kubernetesVersion")
        or dig(cluster, "version", "gitVersion", default=""),
        "ours": server.managed_clusters.owned_by(cluster["name"], cluster),
    }
    if cluster.get(EKS_CONFIG):
        return {**facts, "distribution": EKS.name}, eks_health(cluster, server.nodes.find(clusterId=cluster["id"]))
    return facts, rke1_health(cluster, node_pools_of(server, cluster), server.nodes.find(clusterId=cluster["id"]))
