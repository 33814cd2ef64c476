"""Clusters made through /v3: RKE's runs, etcd backups and removal."""

from tests.lab.rancher.documents import condition, dig, digest, set_condition
from tests.lab.rancher.v3 import registration
from tests.lab.rancher.v3.clusters import RKE, minor
from tests.lab.rancher.v3.collection import ACTIVE

RUN_STEPS = 2
REMOVAL_STEPS = 2
PLUGINS = ("canal", "calico", "flannel", "weave", "aci", "none")
NO_NODES = "waiting for etcd, controlplane and worker nodes to be registered"


def reconcile(world):
    for cluster in world.live("cluster"):
        if "_provisioning" in cluster:
            continue
        if "removed" in cluster:
            cluster["_finalizer"] = "cluster-scoped-gc"
            if world.waited(cluster["uuid"], "removal", REMOVAL_STEPS):
                world.remove_record("cluster", cluster)
            continue
        with world.editing(cluster):
            _adopt(cluster)
            cluster["_has_namespace"] = world.waited(cluster["uuid"], "namespace", 1)
            if cluster["_has_namespace"] and not world.live("clusterRegistrationToken", clusterId=cluster["id"]):
                registration.add_default(world, cluster["id"])
            if RKE in cluster:
                _advance(world, cluster)
    for backup in world.live("etcdBackup", state="activating"):
        if world.waited(backup["uuid"], "backup", 1):
            with world.editing(backup):
                backup.update(ACTIVE, filename=f"{backup['name']}.zip")
                set_condition(backup.setdefault("status", {}), "Completed", "True")
            world.history.append(("snapshot", backup["name"]))


def _adopt(cluster):
    for name, empty in {"description": "", "localClusterAuthEndpoint": {}, "enableNetworkPolicy": None}.items():
        cluster.setdefault(name, empty)
    cluster.setdefault("fleetWorkspaceName", "fleet-default")
    if "driver" not in cluster:
        cluster["driver"] = "rancherKubernetesEngine" if RKE in cluster else ""
        cluster["annotations"]["lifecycle.cattle.io/create.cluster-scoped-gc"] = "true"
        if RKE not in cluster:
            cluster["state"] = "pending"
            set_condition(cluster, "Pending", "Unknown")
            set_condition(cluster, "Provisioned", "Unknown")
        set_condition(cluster, "Waiting", "Unknown", "Waiting for API to be available")
    if RKE in cluster and dig(cluster, "localClusterAuthEndpoint", "enabled"):
        cluster[RKE].setdefault("authentication", {})["strategy"] = "x509|webhook"


def _refusal(config):
    plugin = dig(config, "network", "plugin", default="canal")
    if plugin not in PLUGINS:
        return f"Failed to validate cluster: Network plugin [{plugin}] is not supported"
    if plugin == "weave" and minor(config.get("kubernetesVersion")) >= 30:
        return "Failed to validate cluster: weave CNI support is removed for k8s version >=1.30.0"
    return None


def _report(cluster, message, failed=False):
    updating = "_applied" in cluster
    kind, reason = ("Updated", "") if updating else ("Provisioned", "Provisioning")
    set_condition(cluster, kind, "False" if failed else "Unknown", message, "Error" if failed else reason)
    cluster["state"] = "updating" if updating else "provisioning"
    cluster.update(transitioning="error" if failed else "yes", transitioningMessage=message)


def _advance(world, cluster):
    nodes = [node for node in world.live("node", clusterId=cluster["id"]) if "removed" not in node]
    cluster["nodeCount"] = len(nodes)
    ready = [node for node in nodes if condition(node, "Provisioned")["status"] == "True"]
    if not all(any(node[role] for node in ready) for role in ("etcd", "controlPlane", "worker")):
        busy = [node["requestedHostname"] for node in nodes if node["transitioning"] == "yes" and node not in ready]
        _report(cluster, f"waiting for {busy[0]} to finish provisioning" if busy else NO_NODES)
        return
    members = [[node[key] for key in ("id", "etcd", "controlPlane", "worker")] for node in ready]
    wanted = digest(cluster[RKE], cluster.get("agentEnvVars"), members)
    # An active cluster stays active for a step after a write.
    if wanted == cluster.get("_applied") and cluster["state"] == "active":
        return
    if not world.waited(cluster["uuid"], ("notice", wanted), 1):
        return
    if refusal := _refusal(cluster[RKE]):
        _report(cluster, refusal, failed=True)
    elif not world.waited(cluster["uuid"], ("run", wanted), RUN_STEPS):
        _report(cluster, "[controlplane] Building up Controller Plane..")
    else:
        for purpose in ("notice", "run"):
            del world.notes[cluster["uuid"]][purpose, wanted]
        _activate(cluster, ready, wanted)


def _activate(cluster, nodes, applied):
    version = cluster[RKE].get("kubernetesVersion", "")
    for kind in ("Provisioned", "Waiting", "Updated", "Ready"):
        set_condition(cluster, kind, "True")
    cluster.update(ACTIVE, _applied=applied, version={"gitVersion": version.partition("-")[0]})
    cluster["appliedSpec"] = {"displayName": cluster["name"], RKE: {"kubernetesVersion": version}}
    for node in nodes:
        if node.get("_held") or node.get("unschedulable"):
            continue
        node.update(ACTIVE, nodeName=node["requestedHostname"], hostname=node["requestedHostname"])
        for kind in ("Registered", "Ready"):
            set_condition(node, kind, "True")
