"""Reads a cluster's health from its conditions and its machines or nodes."""

from __future__ import annotations

import json
import re
from dataclasses import replace

from .._core.compare import same
from .._core.documents import Document, dig, overlay
from .._spec.distributions import RKE_CONFIG
from .._vsphere.driver import DRIVER_DEFAULTS
from .clusters import config_ref, machine_pools, rke_config
from .members import Health, Member
from .server import Server

CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
MACHINE_POOL_LABEL = "rke.cattle.io/rke-machine-pool-name"
VSPHERE_MACHINE = "VmwarevsphereMachine"
NOT_SHOWN = Health(message="Rancher does not show the cluster to this token")
# What Rancher copies from a cluster to its control plane, and from there to the nodes.
_PLANNED = (
    *("kubernetesVersion", "agentEnvVars", "machineGlobalConfig", "machineSelectorConfig"),
    *("additionalManifest", "registries", "etcd", "localClusterAuthEndpoint", "machineSelectorFiles", "networking"),
    *("provisionGeneration", "rotateCertificates", "rotateEncryptionKeys"),
)


def condition(document: Document, kind: str) -> Document:
    conditions = dig(document, "status", "conditions") or document.get("conditions") or []
    return next((item for item in conditions if item.get("type") == kind), {})


def provisioned_health(server: Server, cluster: Document, configs: dict[str, Document]) -> Health:
    """An RKE2 or K3s cluster. `configs` are the machine configs by name."""
    name, pools = server.clusters.name(cluster), machine_pools(cluster)
    machines = server.machines.find(CLUSTER_LABEL, name)
    vms = vms_of(server, name, machines)
    # While this fails Rancher applies nothing, and the other conditions keep their last values.
    applying = condition(cluster, "RKECluster")
    stuck = applying.get("status") == "False"
    members = []
    for machine in machines:
        pool = dig(machine, "metadata", "labels", MACHINE_POOL_LABEL, default="")
        vm = vms.get(_infrastructure(machine), {})
        config = config_ref(pools.get(pool))
        member = machine_member(machine, pool, vm, _is_current(vm, configs.get(config), pools.get(pool)))
        if stuck and f'{config}" not found' in applying.get("message", "") and config:
            member = replace(member, current=False, error=member.error or applying["message"])
        members.append(member)
    counts = {pool: settings.get("quantity", 1) for pool, settings in pools.items()}
    return Health(*provisioned_verdict(server, cluster), tuple(members), counts, unjoined_go_first=True)


def vms_of(server: Server, cluster: str, machines: list[Document]) -> dict[str, Document]:
    """The vSphere VMs behind these machines, by name.

    Before v2.15 a cluster's owner may not read them. Each then has only its spec, from the template that it copies.
    """
    made = [item for item in machines if dig(item, "spec", "infrastructureRef", "kind") == VSPHERE_MACHINE]
    vms = server.vms.by_name(CLUSTER_LABEL, cluster) if made else {}
    if vms or not made:
        return vms
    sets, templates = server.machine_sets.by_name(CLUSTER_LABEL, cluster), server.vm_templates.by_name()
    for machine in made:
        for owner in dig(machine, "metadata", "ownerReferences", default=[]):
            template = templates.get(_infrastructure(dig(sets.get(owner.get("name")), "spec", "template")))
            if template:
                vms[_infrastructure(machine)] = {"spec": dig(template, "spec", "template", "spec")}
    return vms


def _infrastructure(machine: Document | None) -> str:
    return str(dig(machine, "spec", "infrastructureRef", "name", default=""))


def provisioned_verdict(server: Server, cluster: Document) -> tuple[bool, str]:
    """Whether the cluster is ready and, if not, what Rancher says."""
    stuck = condition(cluster, "RKECluster").get("status") == "False"
    # status.ready never goes back to false, so it cannot show that an update has ended.
    verdicts = [condition(cluster, kind) for kind in ("Updated", "Provisioned", "Ready")]
    ready = not stuck and all(verdict.get("status") == "True" for verdict in verdicts) and _is_fresh(server, cluster)
    troubles = [item for item in dig(cluster, "status", "conditions", default=[]) if item.get("reason") == "Error"]
    message = next((item["message"] for item in (*troubles, *verdicts) if item.get("message")), "")
    if ready and (lacking := _not_yet_active(server, cluster)):
        return False, lacking.get("message") or "Rancher does not show it as active yet"
    return ready, "" if ready else message


def _not_yet_active(server: Server, cluster: Document) -> Document:
    """The cluster that the UI shows and a kubeconfig leads to. On v2.15 it is ready some seconds after this one."""
    key = dig(cluster, "status", "clusterName")
    shown = (key and server.managed_clusters.get(key)) or {}
    verdicts = (condition(shown, kind) for kind in ("Ready", "Waiting", "Connected"))
    return next((verdict for verdict in verdicts if verdict.get("status") in ("False", "Unknown")), {})


def _is_fresh(server: Server, cluster: Document) -> bool:
    """Conditions stay true for a while after a write, until the planner has seen it."""
    if not _has_observed(cluster):
        return False
    plane = server.control_planes.get(server.clusters.name(cluster))
    if plane is None:
        return True
    # Other controllers set observedGeneration too. Only the planner sets appliedSpec, once every node has followed.
    wanted = {**cluster["spec"], **rke_config(cluster, default={})}
    applied = dig(plane, "status", "appliedSpec") or plane["spec"]
    return (
        _has_observed(plane)
        and condition(plane, "Ready").get("status") == "True"
        and same(_planned(applied), _planned(wanted))
    )


def _planned(spec: Document) -> Document:
    # The planner writes the cluster's id under `global` in each chart's values.
    charts = {name: overlay(values, {"global": None}) for name, values in dig(spec, "chartValues", default={}).items()}
    return {**{key: spec.get(key) for key in _PLANNED}, "chartValues": charts}


def _has_observed(document: Document) -> bool:
    generation = dig(document, "metadata", "generation", default=0)
    return bool(dig(document, "status", "observedGeneration", default=generation) >= generation)


def machine_member(machine: Document, pool: str, vm: Document, current: bool) -> Member:
    phase = dig(machine, "status", "phase", default="Pending")
    leaving = bool(dig(machine, "metadata", "deletionTimestamp"))
    sick = any(condition(machine, kind).get("status") in ("False", "Unknown") for kind in ("NodeHealthy", "NodeReady"))
    notes = (condition(vm, "Ready"), condition(machine, "Reconciled"), condition(machine, "NodeHealthy"))
    addresses = dig(machine, "status", "addresses", default=[])
    plan = condition(machine, "PlanApplied")
    return Member(
        id=machine["metadata"]["name"],
        name=dig(machine, "status", "nodeRef", "name") or machine["metadata"]["name"],
        pool=pool,
        etcd=dig(machine, "metadata", "labels", "rke.cattle.io/etcd-role") == "true",
        joined=bool(dig(machine, "status", "nodeRef")),
        healthy=phase == "Running" and not leaving and not sick,
        current=current,
        address=next((item["address"] for item in addresses if item.get("type") == "InternalIP"), ""),
        message=next(
            (note["message"] for note in notes if note.get("message") and note.get("status") != "True"), phase
        ),
        error=dig(vm, "status", "failureMessage") or _copied_failure(machine),
        kubelet=dig(machine, "status", "nodeInfo", "kubeletVersion", default=""),
        plan_failed_at=plan.get("lastTransitionTime", "") if plan.get("status") == "False" else "",
    )


def _copied_failure(machine: Document) -> str:
    """Cluster API repeats the VM's error after a preamble, in a place that v1beta2 has moved."""
    status = dig(machine, "status", "deprecated", "v1beta1") or machine.get("status")
    preamble = r'^Failure detected from referenced resource [^"]* with name "[^"]*": '
    return re.sub(preamble, "", dig(status, "failureMessage", default=""))


def _is_current(vm: Document, config: Document | None, pool: Document | None) -> bool:
    """A VM holds a copy of its machine config, less the fields that the driver lacked when the pool was made."""
    if not (config and vm.get("spec")):
        return True
    try:
        known = json.loads(dig(pool, "dynamicSchemaSpec"))["resourceFields"]
    except (TypeError, ValueError, KeyError):
        known = DRIVER_DEFAULTS
    fields = ((key, default) for key, default in DRIVER_DEFAULTS.items() if key in known)
    return all(same(vm["spec"].get(key) or default, config.get(key) or default) for key, default in fields)


def rke1_health(cluster: Document, pools: dict[str, Document], nodes: list[Document]) -> Health:
    """`pools` are the node pools by the name that the cluster file gives them."""
    names = {pool["id"]: name for name, pool in pools.items()}
    members = tuple(
        node_member(node, names.get(node.get("nodePoolId")) or node.get("nodePoolId") or "") for node in nodes
    )
    return Health(*rke1_verdict(cluster), members, {name: pool.get("quantity") or 0 for name, pool in pools.items()})


def node_member(node: Document, pool: str) -> Member:
    return Member(
        id=node["id"],
        name=node.get("requestedHostname") or node["id"],
        pool=pool,
        etcd=bool(node.get("etcd")),
        joined=bool(node.get("nodeName")) or node.get("state") == "active",
        healthy=node.get("state") in ("active", "cordoned", "draining", "drained"),
        address=node.get("ipAddress") or "",
        message=node.get("transitioningMessage") or node.get("state") or "",
        error=(node.get("transitioningMessage") or "") if node.get("transitioning") == "error" else "",
    )


def rke1_verdict(cluster: Document) -> tuple[bool, str]:
    # A cluster stays active for a while after a write.
    applied, wanted = (dig(spec, RKE_CONFIG, "kubernetesVersion") for spec in (cluster.get("appliedSpec"), cluster))
    at_rest = cluster.get("state") == "active" and cluster.get("transitioning") not in ("yes", "error")
    ready = at_rest and applied in (None, wanted)
    return ready, "" if ready else cluster.get("transitioningMessage") or cluster.get("state") or ""
