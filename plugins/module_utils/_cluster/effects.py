"""What a change does to the running nodes, by the table of costs, and what does not reach them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._cloud_config.node_settings.functions import VARIABLE
from .._core.compare import Difference, Path, same, without_pod_security
from .._core.findings import Finding, declare
from .._rancher.server import Server
from .._rancher.versions import is_before, numbers
from .._reconcile.engine import FIELD_DROPPED
from .._reconcile.settings.live import matches
from .._spec.costs import COSTS, IN_PLACE, RESTARTS, Cost
from .._spec.distributions import K3S, RKE2
from .._spec.model import Spec
from .node_settings import FILES, foreign_files
from .payloads.cluster import POOLS_PATH

NEW_NODES_ONLY = declare("rancher/new-nodes-only", "The change does not reach present nodes.")
CNI_RESTARTS = declare("cni/restarts", "The CNI's pods restart after the run.")
OLD_MTU = declare("cni/old-mtu", "Pods and tunnels keep their MTU until the nodes reboot.")
S3_RETENTION = declare("etcd/s3-retention", "This Rancher cannot set the retention in S3, so only five may be kept.")

_CNI_CHARTS = {f"rke2-{name}" for name in RKE2.cnis}
_MTU_FIELDS = {"mtu", "MTU", "vethuMTU", "flannel-conf"}
_S3_DEFAULT = 5
# The first releases of RKE2 and K3s in which S3 has a retention of its own, by minor; all from 1.34 on.
_OWN_RETENTION_FROM = {31: 12, 32: 8, 33: 4}


def provisioned_effect(changed: Sequence[Difference]) -> str:
    counted = [item for item in _in_staying_pools(changed) if not _leaves_nodes_running(*item)]
    return effect_of(counted, (cost for cost in COSTS if cost.provisioned == RESTARTS))


def _leaves_nodes_running(path: Path, old: Any, new: Any) -> bool:
    return path[2:3] == (VARIABLE,) or (path[-1] == FILES and same(*map(_static_files, (old, new))))


def _static_files(entries: Any) -> Any:
    return without_pod_security(foreign_files(entries))


def effect_of(changed: Sequence[Difference], restarting: Iterable[Cost]) -> str:
    fields = " ".join(cost.fields for cost in restarting)
    return RESTARTS if any(matches(".".join(path), fields) for path, old, new in changed) else IN_PLACE


def _in_staying_pools(changed: Sequence[Difference]) -> list[Difference]:
    """Without the fields of pools that come or go."""
    passing = {path[:4] for path, old, new in changed if path[:3] == POOLS_PATH and path[4:] == ("name",)}
    return [item for item in changed if item[0][:4] not in passing]


def registration_findings(cluster: str, changed: Sequence[Difference]) -> Iterator[Finding]:
    for path, _old, new in _in_staying_pools(changed):
        if path[:3] == POOLS_PATH and (path[4] == "taints" or (path[4] == "labels" and new is None)):
            message = (
                "A node takes taints only when it joins, and keeps a label that was removed; present nodes stay so."
            )
            fix = "Change them with kubectl too, or rebuild the pool with a new revision."
            yield NEW_NODES_ONLY.warning(f"{cluster}/{path[3]}", message, fix)


def cni_findings(cluster: str, changed: Sequence[Difference]) -> Iterator[Finding]:
    """What is still to happen once Rancher calls the change applied."""
    paths = [path[2:] for path, old, new in changed if path[:2] == ("spec", "rkeConfig")]
    in_charts = [path for path in paths if path[0] == "chartValues" and path[1:2] and path[1] in _CNI_CHARTS]
    for chart in sorted({path[1] for path in in_charts}):
        message = (
            f"Helm upgrades {chart} and restarts the pods that the change concerns, a few nodes at a time. "
            "Rancher does not wait for that, so the old settings may hold for some minutes after this run."
        )
        fix = f"Follow the job helm-install-{chart} in kube-system, and then the CNI's pods."
        yield CNI_RESTARTS.info(cluster, message, fix)
    in_config = [path for path in paths if path[0] == "machineGlobalConfig"]
    if any(path[-1] in _MTU_FIELDS for path in (*in_charts, *in_config)):
        message = "Running pods keep their old MTU, and flannel's VXLAN device keeps it until its node reboots."
        yield OLD_MTU.warning(cluster, message, "Drain and reboot the nodes, one at a time.")


def needs_s3_retention(spec: Spec, version: str) -> bool:
    """Whether the release may keep five snapshots in S3, where the file asks for another number."""
    minor, patch = (*numbers(version), 0, 0, 0)[1:3]
    apart = minor > max(_OWN_RETENTION_FROM) or (minor in _OWN_RETENTION_FROM and patch >= _OWN_RETENTION_FROM[minor])
    return apart and bool(spec.etcd.snapshots and spec.etcd.s3.bucket) and spec.etcd.retention != _S3_DEFAULT


def passes_s3_retention(server: Server) -> bool:
    return not is_before(server.version, (2, 14))


def dropped_settings(server: Server, spec: Spec, version: str) -> Iterator[Finding]:
    """What this Rancher would not hand to the nodes."""
    if needs_s3_retention(spec, version) and not passes_s3_retention(server):
        message = (
            f"{version} may keep {_S3_DEFAULT} snapshots in S3 instead of {spec.etcd.retention}: releases from August "
            f"2025 to March 2026 do, and Rancher {server.version} cannot tell them otherwise."
        )
        fix = "Count those in the bucket. If they are too few, "
        fix += "upgrade Rancher to 2.14, or Kubernetes to a later release."
        yield S3_RETENTION.warning("etcd.retention", message, fix)
    masquerades = spec.distribution is K3S and ":" in spec.network.pod_cidr
    if masquerades and server.drops_argument(K3S, version, "flannel-ipv6-masq"):
        message = f"This Rancher does not pass flannel-ipv6-masq on to {version}, "
        message += "so pods send from their own addresses."
        fix = "Route the pods' range to the nodes, or use a later release of Rancher and K3s, or rke2."
        yield FIELD_DROPPED.warning("network.pod_cidr", message, fix)
