"""Settings that a running cluster cannot change, although Rancher would accept the write."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._core.compare import Path
from .._core.documents import Document, dig
from .._core.findings import ERROR, WARNING, Finding
from .._payloads.rke1 import RKE_CONFIG
from .._spec.model import K3S, RKE1, Network

_NEW_CLUSTER = "Keep the old value, or build a new cluster and move the workloads."
_REASONS = {
    "network.cni": ("cni", "running pods would lose their network"),
    "network.encryption": ("cni", "nodes on different flannel backends cannot reach each other"),
    "network.interface": ("cni", "K3s takes each node's address from it, and an etcd member cannot change its own"),
    "network.pod_cidr": ("cidr", "each node keeps the part of the range that it was given"),
    "network.service_cidr": ("cidr", "services and certificates keep their addresses"),
    "network.cluster_domain": ("dns", "certificates and running pods keep the old domain"),
}
# With their defaults. RKE's templates put these in a ConfigMap, and have no harmless value that would restart the pods.
_RKE1_READS_ONCE: dict[str, dict[str, tuple[Path, Any]]] = {
    "canal": {"network.mtu": (("mtu",), 1450), "network.interface": (("options", "canal_iface"), "")},
    "calico": {"network.mtu": (("mtu",), 0)},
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
        **({"network.interface": config.get("flannel-iface") or ""} if distribution == K3S else {}),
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
            before, after = ("unset" if side[where] == "" else side[where] for side in (old, new))
            message = f"It cannot change from {before} to {after} on an existing cluster: {reason}."
            yield Finding(f"{area}/cannot-change", ERROR, where, message, _NEW_CLUSTER)
    if distribution == RKE1 and old["network.cni"] == new["network.cni"]:
        yield from _unheard_by_rke1(live, target, old["network.cni"])
    if _has_cloud_provider(live) != _has_cloud_provider(target):
        yield _cloud_provider_is_fixed(_has_cloud_provider(live))


def _unheard_by_rke1(live: Document, target: Document, cni: str) -> Iterator[Finding]:
    for where, (path, default) in _RKE1_READS_ONCE.get(cni, {}).items():
        old, new = (dig(side, RKE_CONFIG, "network", *path) or default for side in (live, target))
        if old != new:
            message = f"RKE1 would store the change and restart no pod of {cni}, so it would not take effect."
            fix = (
                f"Keep the old value. Or set network.{'.'.join(path)} to {new or 'nothing'} in the cluster's YAML "
                f"in Rancher, restart {cni}'s DaemonSet, and run again."
            )
            yield Finding("cni/cannot-change", ERROR, where, message, fix)


def _has_cloud_provider(cluster: Document) -> bool:
    config = dig(cluster, "spec", "rkeConfig")
    selected = [dig(entry, "config") for entry in dig(config, "machineSelectorConfig", default=[])]  # as the UI does
    names = [dig(item, "cloud-provider-name") for item in (dig(config, "machineGlobalConfig"), *selected)]
    return "rancher-vsphere" in names or dig(cluster, RKE_CONFIG, "cloudProvider", "name") == "vsphere"


def _cloud_provider_is_fixed(running: bool) -> Finding:
    if running:
        message = "The cluster has the vSphere cloud provider. Without it, its volumes could not be attached or moved."
        fix = "Put it back. If its login comes from a variable or a lookup, check that this is not empty."
    else:
        message = "The cluster was made without the vSphere cloud provider, which takes up a node only as it joins."
        fix = "Remove it, or build a new cluster and move the workloads."
    return Finding("vsphere/cannot-change", ERROR, "vsphere.cloud_provider", message, fix)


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
