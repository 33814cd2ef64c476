"""EKS clusters: Rancher's handler, the EKS operator, the refresher, and the little of AWS that they work on.

As upstream, the handler copies a cluster's eksConfig to an EKSClusterConfig, the operator works on that and reports
a phase, and the config outlives the cluster until AWS is cleared.
"""

from dataclasses import dataclass, field

from tests.lab.rancher.controllers import eks_operator as operator
from tests.lab.rancher.documents import clone, condition, dig, set_condition
from tests.lab.rancher.kube.kinds import EKS_CONFIG, GLOBAL_DATA
from tests.lab.rancher.kube.store import name_of
from tests.lab.rancher.v3.collection import ACTIVE
from tests.lab.rancher.v3.eks import EKS, through_go

NO_GROUP = "Cluster must have at least one managed nodegroup or one self-managed node."
# The refresher takes these from the spec, not from AWS.
OWN = ("displayName", "region", "amazonCredentialSecret", "imported", "subnets", "securityGroups", "serviceRole")


@dataclass
class Aws:
    """One account. A test may change any of it."""

    clusters: dict = field(default_factory=dict)  # by name, in the shape of an upstream spec
    stacks: dict = field(default_factory=dict)  # a name: None, or why it failed
    launch_templates: set = field(default_factory=set)
    failing_stacks: dict = field(default_factory=dict)  # the end of a name: why such a stack will fail
    health_issues: dict = field(default_factory=dict)  # a node group's name: its issue
    calls: list = field(default_factory=list)  # (operation, name) of each change
    most_rolling: int = 0  # node groups that were replaced at the same time


def reconcile(world):
    for config in world.store.live(EKS_CONFIG):
        if name_of(config) in world.records["cluster"]:
            with world.store.editing(config):
                operator.reconcile(world, config)
        elif operator.dismantle(world, config):
            world.store.remove(EKS_CONFIG, config)
    for node in world.live("node", _eks=True):
        if "removed" in node:
            world.remove_record("node", node)
    for cluster in world.live("cluster"):
        if cluster.get(EKS) and cluster.get("_has_namespace") and "removed" not in cluster:
            with world.editing(cluster):
                _handle(world, cluster)


def _handle(world, cluster):
    config, spec = world.store.get(EKS_CONFIG, cluster["id"], GLOBAL_DATA), through_go(cluster[EKS])
    if config is None:
        cluster.update({"driver": "EKS", "provider": "", EKS: clone(spec)})  # a controller's write spells out the nulls
        metadata = {"name": cluster["id"], "namespace": GLOBAL_DATA}
        world.store.add(EKS_CONFIG, {"metadata": metadata, "spec": spec, "status": {"phase": ""}})
        return
    if config["spec"] != spec:  # the cluster stays active meanwhile
        with world.store.editing(config):
            config["spec"] = spec
        return
    phase, failure = config["status"]["phase"], config["status"].get("failureMessage", "")
    if "403" in failure:
        failure = f"cannot access EKS, check cloud credential: {failure}"
    if phase and not dig(cluster, "eksStatus", "upstreamSpec"):
        cluster["eksStatus"] = {"upstreamSpec": _upstream(world, cluster)}
    if phase in ("active", "updating"):
        set_condition(cluster, "Provisioned", "True")
        _register_nodes(world, cluster)
    if phase != "active":
        _report(cluster, "Updated" if phase == "updating" else "Provisioned", failure)
    elif condition(cluster, "Updated").get("message", "").startswith("[Syncing error"):
        return
    elif not spec["nodeGroups"] or not cluster["nodeCount"]:
        _report(cluster, "Waiting", "" if spec["nodeGroups"] else NO_GROUP)
    else:
        for kind in ("Pending", "Waiting", "Updated", "Ready"):
            set_condition(cluster, kind, "True")
        cluster["provider"] = "eks"  # Rancher asks the cluster itself, once it is ready
        cluster.update(ACTIVE, appliedSpec={"displayName": cluster["name"], EKS: clone(spec)})
        cluster["version"] = {"gitVersion": f"v{spec['kubernetesVersion']}.5-eks-113cf36"}


def _report(cluster, kind, failure):
    set_condition(cluster, kind, "False" if failure else "Unknown", failure)
    state = {"Provisioned": "provisioning", "Updated": "updating", "Waiting": "waiting"}[kind]
    cluster.update(state=state, transitioning="error" if failure else "yes", transitioningMessage=failure)


def _register_nodes(world, cluster):
    wanted = {}
    for group in dig(world.aws.clusters, cluster[EKS]["displayName"], "nodeGroups", default=[]):
        name = group["nodegroupName"]
        for number in range(0 if name in world.aws.health_issues else group["desiredSize"]):
            wanted[f"{cluster['id']}:machine-{name}-{group['_generation']}-{number}"] = group
    for node in world.live("node", clusterId=cluster["id"]):
        if node["id"] not in wanted:
            world.remove_record("node", node)
    for node_id, group in wanted.items():
        if node_id not in world.records["node"]:
            labels = {
                "eks.amazonaws.com/nodegroup": group["nodegroupName"],
                "node.kubernetes.io/instance-type": group["instanceType"] or (group["spotInstanceTypes"] or [""])[0],
            }
            info = {"kubernetes": {"kubeletVersion": f"v{group['version']}.5-eks-113cf36"}}
            fields = {"clusterId": cluster["id"], "nodeName": node_id.partition(":machine-")[2]}
            world.add_record("node", node_id, None, fields | ACTIVE | {"labels": labels, "info": info, "_eks": True})
    cluster["nodeCount"] = len(wanted)


def _upstream(world, cluster):
    spec = through_go(cluster[EKS])
    found = world.aws.clusters.get(spec["displayName"])
    return found and through_go(found) | {key: spec[key] for key in OWN}


def refresh(world):
    """What Rancher does every five minutes: AWS's values replace each field of the spec that is not null."""
    for cluster in world.live("cluster"):
        upstream = cluster.get(EKS) and _upstream(world, cluster)
        if not upstream:
            continue
        with world.editing(cluster):
            cluster["eksStatus"], spec = {"upstreamSpec": upstream}, through_go(cluster[EKS])
            if spec == dig(cluster, "appliedSpec", EKS):
                cluster[EKS] = {key: None if value is None else clone(upstream[key]) for key, value in spec.items()}
            names = [group["nodegroupName"] for group in upstream["nodeGroups"]]
            issues = [
                f"health error for node group [{name}] in cluster [{cluster['id']}]: {world.aws.health_issues[name]}"
                for name in names
                if name in world.aws.health_issues
            ]
            if issues:
                _report(cluster, "Updated", f"[Syncing error] error for cluster [{cluster['id']}]: {issues[0]}")
            elif "[Syncing error" in condition(cluster, "Updated").get("message", ""):
                set_condition(cluster, "Updated", "True")
