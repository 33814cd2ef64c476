"""Settings that a running cluster cannot change, although Rancher would accept the write."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._core.compare import Path, same
from ..._core.documents import Document, dig
from ..._core.findings import Finding, declare
from ..._rancher.clusters import global_config, rke_config
from ..._spec.costs import BY_KEY
from ..._spec.distributions import K3S, RKE1, RKE_CONFIG, Distribution
from ..._spec.model import Network
from ..identity import CANNOT_CHANGE
from .live import cloud_provider

CNI_FIXED = declare("cni/cannot-change", "The CNI would change, or a setting that it cannot follow.")
CIDR_FIXED = declare("cidr/cannot-change", "The range of the pods or services would change.")
DOMAIN_FIXED = declare("dns/cannot-change", "The cluster domain would change.")
PROVIDER_FIXED = declare("vsphere/cannot-change", "`vsphere.cloud_provider` would be added to a running cluster.")
RESTORE_REFUSED = declare("etcd/restore-refused", "An override would restore a snapshot.")
NAME_CLASH = declare("rancher/name-clash", "Another cluster's pool spells the same `<cluster>-<pool>`.")

_NEW_CLUSTER = "Keep the old value, or build a new cluster and move the workloads."
_FINDINGS = {"network.pod_cidr": CIDR_FIXED, "network.service_cidr": CIDR_FIXED, "network.cluster_domain": DOMAIN_FIXED}
# Only some CNIs cannot change these.
_REASONS = {
    "network.encryption": "Nodes on different flannel backends cannot reach each other.",
    "network.interface": "K3s takes each node's address from it, and an etcd member cannot change its own.",
}
# With their defaults. RKE's templates put these in a ConfigMap, and have no harmless value that would restart the pods.
_RKE1_READS_ONCE: dict[str, dict[str, tuple[Path, Any]]] = {
    "canal": {"network.mtu": (("mtu",), 1450), "network.interface": (("options", "canal_iface"), "")},
    "calico": {"network.mtu": (("mtu",), 0)},
}


def network_of(cluster: Document, distribution: Distribution) -> dict[str, Any]:
    """What a Rancher cluster object really runs with, by the key of the cluster file."""
    default = Network()
    if distribution is RKE1:
        services = dig(cluster, RKE_CONFIG, "services")
        return {
            "network.cni": dig(cluster, RKE_CONFIG, "network", "plugin") or "canal",
            "network.pod_cidr": dig(services, "kubeController", "clusterCidr") or default.pod_cidr,
            "network.service_cidr": dig(services, "kubeApi", "serviceClusterIpRange") or default.service_cidr,
            "network.cluster_domain": dig(services, "kubelet", "clusterDomain") or default.cluster_domain,
        }
    config = global_config(cluster)
    canal_backend = rke_config(cluster, "chartValues", "rke2-canal", "flannel", "backend")
    cni = config.get("cni") or ("flannel" if distribution is K3S else "calico")
    return {
        "network.cni": ",".join(cni) if isinstance(cni, list) else cni,
        "network.encryption": "wireguard" in str(config.get("flannel-backend") or canal_backend),
        **({"network.interface": config.get("flannel-iface") or ""} if distribution is K3S else {}),
        "network.pod_cidr": config.get("cluster-cidr") or default.pod_cidr,
        "network.service_cidr": config.get("service-cidr") or default.service_cidr,
        "network.cluster_domain": config.get("cluster-domain") or default.cluster_domain,
    }


def fixed_setting_findings(live: Document, target: Document, distribution: Distribution) -> Iterator[Finding]:
    old, new = network_of(live, distribution), network_of(target, distribution)
    same_cni = old["network.cni"] == new["network.cni"]
    for where in old:
        if old[where] != new[where] and (same_cni or where != "network.encryption"):
            before, after = ("unset" if side[where] == "" else side[where] for side in (old, new))
            reason = _REASONS.get(where, BY_KEY[where].note)
            message = f"It cannot change from {before} to {after} on an existing cluster. {reason}"
            yield _FINDINGS.get(where, CNI_FIXED).error(where, message, _NEW_CLUSTER)
    if distribution is RKE1 and same_cni:
        yield from _ignored_by_rke1(live, target, old["network.cni"])
    if cloud_provider(target) and not cloud_provider(live):
        message = "The cluster was made without the vSphere cloud provider, which takes up a node only as it joins."
        fix = "Remove it, or build a new cluster and move the workloads."
        yield PROVIDER_FIXED.error("vsphere.cloud_provider", message, fix)
    yield from _restores(live, target)


def _ignored_by_rke1(live: Document, target: Document, cni: str) -> Iterator[Finding]:
    for where, (path, default) in _RKE1_READS_ONCE.get(cni, {}).items():
        old, new = (dig(side, RKE_CONFIG, "network", *path) or default for side in (live, target))
        if old != new:
            message = f"RKE1 would store the change and restart no pod of {cni}, so it would not take effect."
            fix = (
                f"Keep the old value. Or set network.{'.'.join(path)} to {new or 'nothing'} in the cluster's YAML "
                f"in Rancher, restart {cni}'s DaemonSet, and run again."
            )
            yield CNI_FIXED.error(where, message, fix)


def _restores(live: Document, target: Document) -> Iterator[Finding]:
    for path in (("spec", "rkeConfig", "etcdSnapshotRestore"), (RKE_CONFIG, "restore")):
        asked = dig(target, *path)
        if not same(asked, None) and not same(asked, dig(live, *path)):
            message = "This would restore a snapshot, and all that was written to the cluster since would be lost."
            fix = "Remove it from the file, and restore in Rancher."
            yield RESTORE_REFUSED.error(f"rancher_overrides.{'.'.join(path)}", message, fix)


def other_distribution(name: str, running: Distribution | str, asked: Distribution) -> Finding:
    message = f"The cluster {name} is {running}, and Rancher cannot change a cluster's distribution to {asked}."
    return CANNOT_CHANGE.error("distribution", message, _NEW_CLUSTER)


def other_kind_of_nodes(name: str, own_nodes_asked: bool) -> Finding:
    kinds = ("VMs that Rancher makes (count)", "custom nodes (group or vms)")
    running, asked = kinds if own_nodes_asked else kinds[::-1]
    message = f"The cluster {name} runs on {running}, and cannot change to {asked}."
    return CANNOT_CHANGE.error("pools", message, _NEW_CLUSTER)


def name_clash(cluster: str, pool: str, other_cluster: str) -> Finding:
    message = f"The cluster {other_cluster} already has a pool whose machines are named {cluster}-{pool}."
    return NAME_CLASH.error(f"pools.{pool}", message, f"Rename the pool {pool}.")
