"""What a cluster object says of itself, on either of Rancher's APIs."""

from __future__ import annotations

from typing import Any

from .._core.documents import Document, dig
from .._spec.distributions import K3S, RKE1, RKE2, RKE_CONFIG, Distribution

# Of a /v3 node or node pool.
ROLE_FIELDS = {"etcd": "etcd", "controlplane": "controlPlane", "worker": "worker"}


def rke_config(cluster: Document | None, *path: str, default: Any = None) -> Any:
    """A setting of an RKE2 or K3s cluster."""
    return dig(cluster, "spec", "rkeConfig", *path, default=default)


def distribution_of(cluster: Document) -> Distribution:
    """One that we do not build has only a name."""
    if cluster.get(RKE_CONFIG):
        return RKE1
    if "spec" not in cluster:
        return Distribution(cluster.get("provider") or "imported")
    if not isinstance(dig(cluster, "spec", "rkeConfig"), dict):
        return Distribution("imported or hosted")
    return K3S if K3S.name in dig(cluster, "spec", "kubernetesVersion", default="") else RKE2


def variables_of(holder: Document | None) -> dict[str, str]:
    return {item["name"]: item.get("value") or "" for item in dig(holder, "agentEnvVars", default=[])}
