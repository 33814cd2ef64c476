"""What RKE2's own pods must tolerate. A list replaces the chart's, so the chart's taints are named again."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.documents import Document
from ..._spec.model import Pool

CONTROL_PLANE, ETCD = "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd"
OF_A_NEW_NODE = (CONTROL_PLANE, ETCD, "node.cloudprovider.kubernetes.io/uninitialized", "node.kubernetes.io/not-ready")
NO_NETWORK = "node.kubernetes.io/network-unavailable"


def tolerating(*keys: str) -> list[Document]:
    return [{"key": key, "operator": "Exists"} for key in dict.fromkeys(keys)]


def taint_keys(pools: Iterable[Pool], role: str = "") -> list[str]:
    return sorted({taint.key for pool in pools if not role or role in pool.roles for taint in pool.taints})


def if_tainted(keys: list[str], *usual: str) -> list[Document]:
    """Without taints of the user's, the chart's list stands."""
    return tolerating(*OF_A_NEW_NODE, *usual, *keys) if keys else []
