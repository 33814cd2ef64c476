"""What a change that costs no VM does to the running nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._core.changes import IN_PLACE, NEW_NODES, RESTARTS
from .._core.compare import Difference
from .._core.findings import INFO, WARNING, Finding
from .._payloads.cni import PLUGINS
from .._payloads.rke1 import RKE_CONFIG
from .._spec.model import RKE2

_RESTARTING = {
    *("kubernetesVersion", "agentEnvVars", "localClusterAuthEndpoint", "machineGlobalConfig", "machineSelectorConfig"),
    *("machineSelectorFiles", "registries", "etcd", "provisionGeneration", "rotateCertificates"),
    *("rotateEncryptionKeys", "defaultPodSecurityAdmissionConfigurationTemplateName"),
    "networking",  # where the authorized cluster endpoint is on
}
_CNI_CHARTS = {f"rke2-{name}" for name in PLUGINS[RKE2]}
_MTU_FIELDS = {"mtu", "MTU", "vethuMTU", "flannel-conf"}
_RESTARTING_RKE1 = {"kubernetesVersion", "services", "cloudProvider", "privateRegistries", "network"}


def provisioned_effect(changed: Sequence[Difference]) -> str:
    fields = {
        key for path, old, new in changed if path[0] == "spec" for key in path[1 : 3 if path[1] == "rkeConfig" else 2]
    }
    # Labels and taints are part of a node's config file.
    return RESTARTS if fields & _RESTARTING or any(_node_settings(changed)) else IN_PLACE


def _node_settings(changed: Sequence[Difference]) -> Iterator[tuple[str, Difference]]:
    """Changed labels and taints of the pools that neither come nor go."""
    in_pools = [item for item in changed if item[0][:3] == ("spec", "rkeConfig", "machinePools") and len(item[0]) > 4]
    passing = {path[3] for path, old, new in in_pools if path[4] == "name"}
    return ((item[0][3], item) for item in in_pools if item[0][4] in ("labels", "taints") and item[0][3] not in passing)


def registration_findings(cluster: str, changed: Sequence[Difference]) -> Iterator[Finding]:
    for pool, (path, _old, new) in _node_settings(changed):
        if path[4] == "taints" or new is None:
            message = (
                "A node takes taints only when it joins, and keeps a label that was removed; present nodes stay so."
            )
            fix = "Change them with kubectl too, or rebuild the pool with a new revision."
            yield Finding("rancher/new-nodes-only", WARNING, f"{cluster}/{pool}", message, fix)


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
        yield Finding("cni/restarts", INFO, cluster, message, fix)
    in_config = [path for path in paths if path[0] == "machineGlobalConfig"]
    if any(path[-1] in _MTU_FIELDS for path in (*in_charts, *in_config)):
        message = "Running pods keep their old MTU, and flannel's VXLAN device keeps it until its node reboots."
        yield Finding("cni/old-mtu", WARNING, cluster, message, "Drain and reboot the nodes, one at a time.")


def no_ipv6_masquerade(version: str) -> Finding:
    message = f"This Rancher does not pass flannel-ipv6-masq on to {version}, so pods send from their own addresses."
    fix = "Route the pods' range to the nodes, or use a later release of Rancher and K3s, or rke2."
    return Finding("rancher/field-dropped", WARNING, "network.pod_cidr", message, fix)


def other_port(where: str, stored: str, port: int) -> Finding:
    message = f"Rancher dials vCenter for this pool on port {stored}, not {port}, because its machine config says so."
    return Finding("rancher/new-nodes-only", WARNING, where, message, "Rebuild the pool with a new revision.")


def rke1_effect(changed: Sequence[Difference]) -> str:
    fields = {key for path, old, new in changed if path[0] == RKE_CONFIG for key in path[1:2]}
    return RESTARTS if fields & _RESTARTING_RKE1 else IN_PLACE


def rke1_pool_effect(changed: Sequence[Difference]) -> str:
    fields = {path[0] for path, old, new in changed}
    return NEW_NODES if fields & {"nodeTaints", "nodeTemplateId"} else IN_PLACE


def rke1_new_nodes_only(where: str) -> Finding:
    message = "RKE1 applies a node template, labels and taints only to new nodes; the present ones stay as they are."
    fix = "To rebuild them, delete them in Rancher one at a time."
    return Finding("rancher/new-nodes-only", WARNING, where, message, fix)
