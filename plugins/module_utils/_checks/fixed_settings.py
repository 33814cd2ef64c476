"""Settings that a running cluster cannot change, although Rancher would accept the write."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._core.documents import Document, dig
from .._core.findings import ERROR, WARNING, Finding
from .._payloads.rke1 import RKE_CONFIG
from .._spec.model import K3S, RKE1, Network

_NEW_CLUSTER = "Keep the old value, or build a new cluster and move the workloads."
_REASONS = {
    "network.cni": ("cni", "running pods would lose their network"),
    "network.encryption": ("cni", "nodes on different flannel backends cannot reach each other"),
    "network.pod_cidr": ("cidr", "each node keeps the part of the range that it was given"),
    "network.service_cidr": ("cidr", "services and certificates keep their addresses"),
    "network.cluster_domain": ("dns", "certificates and running pods keep the old domain"),
}


def network_of(cluster: Document, distribution: str) -> dict[str, Any]:
    """What a Rancher cluster object really runs with, by the key of the cluster file."""
    default = Network()
    if distribution == RKE1:
        services = dig(cluster, RKE_CONFIG, "services")
        return {
            "network.cni": dig(cluster, RKE_CONFIG, "network", "plugin") or "canal",
            "network.pod_cidr": dig(services, "kubeController", "clusterCidr") or default.pod_cidr,
            "network.service_cidr": dig(services, "kubeApi", "serviceClusterIpRange") or default.service_cidr,
            "network.cluster_domain": dig(services, "kubelet", "clusterDomain") or default.cluster_domain,
        }
    config = dig(cluster, "spec", "rkeConfig", "machineGlobalConfig", default={})
    canal_backend = dig(cluster, "spec", "rkeConfig", "chartValues", "rke2-canal", "flannel", "backend")
    cni = config.get("cni") or ("flannel" if distribution == K3S else "calico")
    return {
        "network.cni": ",".join(cni) if isinstance(cni, list) else cni,
        "network.encryption": "wireguard" in str(config.get("flannel-backend") or canal_backend),
        "network.pod_cidr": config.get("cluster-cidr") or default.pod_cidr,
        "network.service_cidr": config.get("service-cidr") or default.service_cidr,
        "network.cluster_domain": config.get("cluster-domain") or default.cluster_domain,
    }


def fixed_setting_findings(live: Document, target: Document, distribution: str) -> Iterator[Finding]:
    old, new = network_of(live, distribution), network_of(target, distribution)
    for where in old:
        if old[where] != new[where] and not (
            where == "network.encryption" and old["network.cni"] != new["network.cni"]
        ):
            area, reason = _REASONS[where]
            message = f"It cannot change from {old[where]} to {new[where]} on an existing cluster: {reason}."
            yield Finding(f"{area}/cannot-change", ERROR, where, message, _NEW_CLUSTER)


def other_distribution(name: str, running: str, asked: str) -> Finding:
    message = f"The cluster {name} is {running}, and Rancher cannot change a cluster's distribution to {asked}."
    return Finding("rancher/cannot-change", ERROR, "distribution", message, _NEW_CLUSTER)


def other_kind_of_nodes(name: str, own_nodes_asked: bool) -> Finding:
    kinds = ("VMs that Rancher makes (count)", "custom nodes (group or vms)")
    running, asked = kinds if own_nodes_asked else kinds[::-1]
    message = f"The cluster {name} runs on {running}, and cannot change to {asked}."
    return Finding("rancher/cannot-change", ERROR, "pools", message, _NEW_CLUSTER)


def other_vcenter(name: str, old: str, new: str) -> Finding:
    message = f"The cluster's VMs were made through {old}; from now on Rancher will make and delete them through {new}."
    fix = "Unless that is the same vCenter, set VMWARE_HOST back and run again."
    return Finding("vsphere/other-vcenter", WARNING, name, message, fix)


def not_ours(kind: str, name: str, how_to_adopt: str) -> Finding:
    message = f"A {kind} named {name} exists in Rancher, and someone else made it."
    return Finding("rancher/not-ours", ERROR, "name", message, f"Choose another name, or adopt it with {how_to_adopt}.")


def name_clash(cluster: str, pool: str, other_cluster: str) -> Finding:
    message = f"The cluster {other_cluster} already has a pool whose machines are named {cluster}-{pool}."
    return Finding("rancher/name-clash", ERROR, f"pools.{pool}", message, f"Rename the pool {pool}.")
