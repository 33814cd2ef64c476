"""The nodes of all clusters on a server, from a fixed number of lists. What it returns holds no secret."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence

from .._core.documents import Document, dig
from .._rancher.clusters import distribution_of, rke_config, roles_of
from .._rancher.custom_nodes import from_machine
from .._rancher.health import CLUSTER_LABEL, MACHINE_POOL_LABEL, node_member
from .._rancher.members import Member
from .._rancher.node_labels import POOL_LABEL
from .._rancher.server import Server
from .._rke1.builder import pool_name
from .._spec.distributions import RKE_CONFIG
from .._spec.readers.values import is_address


def list_nodes(server: Server) -> list[Document]:
    """Those that have an address and are not being removed."""
    managed = {cluster["id"]: cluster for cluster in server.managed_clusters.everything()}
    workspaces = {server.workspace, *(cluster.get("fleetWorkspaceName") for cluster in managed.values())}
    nodes, found = server.nodes.everything(), []
    for place in map(server.in_workspace, sorted(filter(None, workspaces - {"fleet-local"}))):
        provisioned = [item for item in place.clusters.find(page_size=0) if rke_config(item) is not None]
        # /v3 mirrors the nodes of RKE2 and K3s too, but only once they have joined, and without their pool.
        for cluster in provisioned:
            managed.pop(dig(cluster, "status", "clusterName"), None)
        found += list(_machines(place, provisioned, nodes))
    found += _managed_nodes(server, managed, nodes)
    reachable = (node for node in found if is_address(node["address"]))
    return sorted(reachable, key=lambda node: (node["cluster"], node["name"], node["id"]))


def _machines(server: Server, provisioned: Sequence[Document], mirrors: Sequence[Document]) -> Iterator[Document]:
    clusters = {server.clusters.name(cluster): cluster for cluster in provisioned}
    live_labels = {(mirror.get("clusterId"), mirror.get("nodeName")): mirror.get("labels") for mirror in mirrors}
    for machine in server.machines.find(page_size=0) if clusters else ():
        node = from_machine(machine)
        name = node.labels.get(CLUSTER_LABEL, "")
        if name in clusters and not node.leaving:
            cluster_id = dig(clusters[name], "status", "clusterName", default="")
            addresses = dig(machine, "status", "addresses", default=[])
            outer = next((item["address"] for item in addresses if item.get("type") == "ExternalIP"), "")
            yield _described(
                node,
                cluster=name,
                cluster_id=cluster_id,
                distribution=distribution_of(clusters[name]).name,
                pool=node.pool or node.labels.get(MACHINE_POOL_LABEL, ""),
                roles=list(node.roles),
                address=node.address or outer,
                labels=live_labels.get((cluster_id, node.name)) or {**node.labels, **_labels_to_come(machine)},
            )


def _labels_to_come(machine: Document) -> Document:
    try:
        return dict(json.loads(dig(machine, "metadata", "annotations", "rke.cattle.io/labels", default="{}")))
    except (ValueError, TypeError):
        return {}


def _managed_nodes(server: Server, clusters: Mapping[str, Document], nodes: Sequence[Document]) -> Iterator[Document]:
    """Of RKE1, imported and hosted clusters."""
    has_pools = any(cluster.get(RKE_CONFIG) for cluster in clusters.values()) and server.has_rke1
    pools = {pool["id"]: pool for pool in server.node_pools.everything()} if has_pools else {}
    for node in nodes:
        cluster, pool = clusters.get(node.get("clusterId", "")), pools.get(node.get("nodePoolId"), {})
        if cluster and not server.nodes.is_leaving(node):
            registered = node.get("customConfig") or {}
            labels = {**(registered.get("label") or {}), **(node.get("labels") or {})}
            member = node_member(node, "")
            yield _described(
                member,
                name=node.get("nodeName") or member.name,
                cluster=cluster.get("name") or cluster["id"],
                cluster_id=cluster["id"],
                distribution=distribution_of(cluster).name,
                pool=pool_name(server.node_pools, cluster["name"], pool) if pool else labels.get(POOL_LABEL, ""),
                roles=list(roles_of(node)),
                address=registered.get("internalAddress") or member.address or node.get("externalIpAddress") or "",
                labels=labels,
            )


def _described(member: Member, **more: object) -> Document:
    return {"id": member.id, "name": member.name, "healthy": member.healthy, **more}
