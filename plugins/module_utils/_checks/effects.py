"""What a change that costs no VM does to the running nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._core.changes import IN_PLACE, NEW_NODES, RESTARTS
from .._core.compare import Difference
from .._core.findings import WARNING, Finding
from .._payloads.rke1 import RKE_CONFIG

_RESTARTING = {
    *("kubernetesVersion", "agentEnvVars", "localClusterAuthEndpoint", "machineGlobalConfig", "machineSelectorConfig"),
    *("machineSelectorFiles", "registries", "etcd", "provisionGeneration", "rotateCertificates"),
    *("rotateEncryptionKeys", "defaultPodSecurityAdmissionConfigurationTemplateName"),
}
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
