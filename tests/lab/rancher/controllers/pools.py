"""Turns a provisioning cluster into a control plane, machine templates and MachineDeployments."""

import base64
import functools
import gzip
import json

from tests.lab.rancher.documents import clone, dig, digest, holds, set_condition
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import is_deleting, name_of, namespace_of, owned_by
from tests.lab.rancher.kube.webhook import credential, pools

ROLE_LABELS = {
    "etcdRole": "rke.cattle.io/etcd-role",
    "controlPlaneRole": "rke.cattle.io/control-plane-role",
    "workerRole": "rke.cattle.io/worker-role",
}


class _Unusable(Exception):
    pass


def reconcile(world):
    for cluster in world.store.live(kinds.CLUSTER):
        started = dig(cluster, "status", "clusterName") and dig(cluster, "spec", "rkeConfig") is not None
        if not started or is_deleting(cluster) or not all(pool.get("dynamicSchemaSpec") for pool in pools(cluster)):
            continue
        _take_version_back(world, cluster)
        try:
            _apply(world, cluster, _objects(world, cluster))
            verdict = ("True",)
        except _Unusable as problem:
            # Nothing is applied, and only this condition tells: the others keep their last values.
            verdict = ("False", str(problem), "Error")
        with world.store.editing(cluster):
            set_condition(cluster["status"], "RKECluster", *verdict)


def _take_version_back(world, cluster):
    """Until the planner has taken the restore up."""
    wanted, place = dig(cluster, "spec", "rkeConfig", "etcdSnapshotRestore", default={}), namespace_of(cluster)
    plane = world.store.get(kinds.CONTROL_PLANE, name_of(cluster), place)
    if wanted.get("restoreRKEConfig", "none") != "none" and wanted != dig(plane, "status", "etcdSnapshotRestore"):
        metadata = world.store.get(kinds.SNAPSHOT, wanted["name"], place)["snapshotFile"]["metadata"]
        packed = json.loads(base64.b64decode(metadata))["provisioning-cluster-spec"]
        with world.store.editing(cluster):
            cluster["spec"]["kubernetesVersion"] = json.loads(gzip.decompress(base64.b64decode(packed)))[
                "kubernetesVersion"
            ]


def reference(release, kind, name):
    group = {"apiVersion": kind.api_version(release)} if release.capi == "v1beta1" else {"apiGroup": kind.group}
    return {**group, "kind": kind.name, "name": name}


def short_name(*parts):
    name = "-".join(parts)
    return name if len(name) < 64 else f"{name[:57].rstrip('-')}-{digest(name)[:5]}"


def _apply(world, cluster, objects):
    store = world.store
    for kind, wanted in objects:
        owners = owned_by(world.release, kinds.CLUSTER, cluster)
        wanted["metadata"].update(namespace=namespace_of(cluster), ownerReferences=owners)
        stored = store.get(kind, name_of(wanted), namespace_of(cluster))
        if not stored:
            store.add(kind, wanted)
        elif stored.get("spec") != wanted["spec"] or not holds(stored["metadata"], wanted["metadata"]):
            with store.editing(stored):
                stored["spec"] = clone(wanted["spec"])
                stored["metadata"].update(clone(wanted["metadata"]))
    names = {name_of(wanted) for kind, wanted in objects if kind == kinds.DEPLOYMENT}
    for deployment in store.beside(cluster, kinds.DEPLOYMENT, kinds.CLUSTER_NAME, name_of(cluster)):
        if name_of(deployment) not in names:
            store.delete(kinds.DEPLOYMENT, deployment)


def _objects(world, cluster):
    spec, name = cluster["spec"], name_of(cluster)
    if not spec.get("kubernetesVersion"):
        raise _Unusable(f"kubernetesVersion not set on {namespace_of(cluster)}/{name}")
    plane = {key: value for key, value in spec["rkeConfig"].items() if not key.startswith("machinePool")}
    plane |= {
        key: spec[key] for key in ("kubernetesVersion", "agentEnvVars", "localClusterAuthEndpoint") if key in spec
    }
    plane |= {"clusterName": name, "managementClusterName": cluster["status"]["clusterName"]}
    objects = [(kinds.CONTROL_PLANE, {"metadata": {"name": name, "labels": {kinds.CLUSTER_NAME: name}}, "spec": plane})]
    seen = set()
    for pool in pools(cluster):
        if pool.get("quantity") == 0 and world.release.has_rke1:
            continue  # v2.11 does not look at an empty pool, so its config gets no owner
        if not all(pool["machineConfigRef"].get(key) for key in ("kind", "name")):
            raise _Unusable(f"invalid machinePool [{pool['name']}] missing name or valid config")
        if not any(map(pool.get, ROLE_LABELS)):
            roles = "at least one role of etcd, control-plane or worker"
            raise _Unusable(f"{roles} must be assigned to machinePool [{pool['name']}]")
        if pool["name"] in seen:
            raise _Unusable(f"duplicate machinePool name [{pool['name']}] used")
        seen.add(pool["name"])
        template = _template(world, cluster, pool)
        objects += [(kinds.TEMPLATE, template), (kinds.DEPLOYMENT, _deployment(world, cluster, pool, template))]
    return objects


def _own_config(world, cluster, wanted):
    config = world.store.get(kinds.CONFIG, wanted["name"], namespace_of(cluster))
    if not config or wanted["kind"] != kinds.CONFIG.name:
        raise _Unusable(f'{wanted["kind"]}.{kinds.CONFIG.group} "{namespace_of(cluster)}/{wanted["name"]}" not found')
    owners = config["metadata"].get("ownerReferences", [])
    owner = next((owner["name"] for owner in owners if owner.get("kind") == "Cluster"), None)
    if owner is None:
        with world.store.editing(config):
            config["metadata"]["ownerReferences"] = owners + owned_by(world.release, kinds.CLUSTER, cluster)
    elif owner != name_of(cluster):
        identity = f"{namespace_of(config)}/{name_of(config)} [{kinds.CONFIG.group}/v1, Kind={kinds.CONFIG.name}]"
        raise _Unusable(f"can not use {identity} because it is already owned by cluster {owner}")
    return config


@functools.cache
def _field_names(schema):
    return frozenset(json.loads(schema)["resourceFields"])


def _template(world, cluster, pool):
    """Its name hashes the config's non-empty driver fields, and a new name replaces every machine of the pool."""
    config = _own_config(world, cluster, pool["machineConfigRef"])
    known = _field_names(pool["dynamicSchemaSpec"])
    fields = {key: value for key, value in config.items() if key in known}
    secret = pool.get("cloudCredentialSecretName") or cluster["spec"].get("cloudCredentialSecretName")
    if secret and not credential(world, namespace_of(cluster), secret):
        raise _Unusable(f'secrets "{secret.rpartition(":")[2]}" not found')
    common = {key: pool[key] for key in ("labels", "taints") if key in pool} | {"cloudCredentialSecretName": secret}
    base = short_name(name_of(cluster), pool["name"])
    fingerprint = digest(base, {key: value for key, value in fields.items() if value})[:8]
    metadata = {
        "name": short_name(base, fingerprint),
        "labels": {"rke.cattle.io/machine-template-hash": fingerprint},
        "annotations": {
            "rke.cattle.io/cloned-from-kind": kinds.CONFIG.name,
            "rke.cattle.io/cloned-from-name": name_of(config),
        },
    }
    spec = {"clusterName": name_of(cluster), "template": {"spec": fields | {"common": common}}}
    return {"metadata": metadata, "spec": spec}


def _deployment(world, cluster, pool, template):
    cluster_name = name_of(cluster)
    name = short_name(cluster_name, pool["name"])
    common = pool.get("labels", {}) | {kinds.CLUSTER_NAME: cluster_name, "cattle.io/os": pool.get("machineOS", "linux")}
    labels = common | {label: "true" for role, label in ROLE_LABELS.items() if pool.get(role)}
    labels |= {kinds.RKE_CLUSTER_NAME: cluster_name, kinds.DEPLOYMENT_NAME: name}
    labels["rke.cattle.io/rke-machine-pool-name"] = pool["name"]
    if pool.get("controlPlaneRole"):
        labels["cluster.x-k8s.io/control-plane"] = "true"
    annotations = {f"rke.cattle.io/{key}": json.dumps(pool[key]) for key in ("labels", "taints") if pool.get(key)}
    if not pool.get("drainBeforeDelete"):
        annotations["machine.cluster.x-k8s.io/exclude-node-draining"] = "true"
    infrastructure = reference(world.release, kinds.TEMPLATE, name_of(template))
    spec = {
        "clusterName": cluster_name,
        "replicas": pool.get("quantity", 1),
        "paused": pool.get("paused", False),
        "template": {
            "metadata": {"labels": labels, "annotations": annotations},
            "spec": {"clusterName": cluster_name, "infrastructureRef": infrastructure},
        },
    }
    rolling = {"maxSurge": 1, "maxUnavailable": 0} | pool.get("rollingUpdate", {})
    strategy = {"strategy": {"type": "RollingUpdate", "rollingUpdate": rolling}}
    spec |= strategy if world.release.capi == "v1beta1" else {"rollout": strategy}
    return {"metadata": {"name": name, "labels": pool.get("machineDeploymentLabels", {}) | common}, "spec": spec}
