"""Provisioning clusters: the /v3 twin, the frozen driver schema, conditions and removal."""

import json

from tests.lab.rancher.controllers.machines import is_custom
from tests.lab.rancher.documents import clone, condition, dig, random_name, set_condition
from tests.lab.rancher.kube import kinds, schemas
from tests.lab.rancher.kube.store import annotation, is_deleting, name_of, namespace_of, uid_of
from tests.lab.rancher.kube.webhook import pools
from tests.lab.rancher.v3 import access, registration
from tests.lab.rancher.v3.collection import ACTIVE, mark_removed

FINALIZERS = [f"wrangler.cattle.io/{name}-remove" for name in ("provisioning-cluster", "rke-cluster")]

# v2.11 writes these out too.
DRAIN_BLANKS = {"ignoreDaemonSets": None, "ignoreErrors": False, "preDrainHooks": None, "postDrainHooks": None}


def _schema_field(field):
    default = {"intValue": 0, "stringValue": field.default or "", "boolValue": False, "stringSliceValue": None}
    kind = "array[string]" if field.type == "[string]" else "string"
    return {"type": kind, "default": default, "create": True, "update": True}


_DRIVER_FIELDS = {name: _schema_field(f) for name, f in schemas.SCHEMAS[kinds.CONFIG.name].items() if name != "common"}
DYNAMIC_SCHEMA = json.dumps({"resourceFields": _DRIVER_FIELDS}, separators=(",", ":"), sort_keys=True)


def twin_of(world, cluster):
    return world.records["cluster"].get(dig(cluster, "status", "clusterName"))


def reconcile(world):
    for twin in world.live("cluster"):
        if "_provisioning" in twin and "removed" in twin:
            world.remove_record("cluster", twin)
    for cluster in world.store.live(kinds.CLUSTER):
        if is_deleting(cluster):
            _remove(world, cluster)
        elif not _write_back(world, cluster):
            _keep_twin(world, cluster)


def _write_back(world, cluster):
    """Add finalizers and each pool's schema. The whole object passes through Go types on the way."""
    finalizers = cluster["metadata"].get("finalizers", [])
    if set(FINALIZERS) <= set(finalizers) and all(pool.get("dynamicSchemaSpec") for pool in pools(cluster)):
        return False
    with world.store.editing(cluster):
        cluster["metadata"]["finalizers"] = list(dict.fromkeys(finalizers + FINALIZERS))
        cluster["spec"] = schemas.rewritten(cluster.get("spec", {}), "spec")
        if world.release.has_rke1 and "rkeConfig" in cluster["spec"]:
            for key in ("controlPlaneDrainOptions", "workerDrainOptions"):
                strategy = cluster["spec"]["rkeConfig"]["upgradeStrategy"]
                strategy[key] = DRAIN_BLANKS | strategy[key]
        for pool in pools(cluster):
            pool.setdefault("dynamicSchemaSpec", DYNAMIC_SCHEMA)
    return True


def _keep_twin(world, cluster):
    with world.store.editing(cluster):
        status = cluster.setdefault("status", {})
        # Set without waiting for any node.
        status["observedGeneration"] = cluster["metadata"]["generation"]
        if "clusterName" not in status:
            status.update(clusterName="c-m-" + random_name(8), fleetWorkspaceName=namespace_of(cluster))
            set_condition(status, "Created", "True")
            _add_twin(world, cluster)
    twin = twin_of(world, cluster)
    if not twin or "removed" in twin:
        world.store.delete(kinds.CLUSTER, cluster)
        return
    with world.editing(twin):
        twin["labels"] = clone(cluster["metadata"].get("labels", {}))
        twin["description"] = annotation(cluster, "field.cattle.io/description") or ""
        for key in ("agentEnvVars", "localClusterAuthEndpoint"):
            twin[key] = clone(cluster["spec"].get(key))


def _add_twin(world, cluster):
    fields = {
        "name": name_of(cluster),
        "annotations": {"provisioning.cattle.io/administrated": str("rkeConfig" in cluster["spec"]).lower()},
        "fleetWorkspaceName": namespace_of(cluster),
        "driver": "",
        "internal": False,
        # It has no unmet condition yet, so it is active before anything has been made.
        **ACTIVE,
        "_has_namespace": True,
        "_provisioning": uid_of(cluster),
    }
    twin = world.add_record("cluster", cluster["status"]["clusterName"], annotation(cluster, kinds.CREATOR), fields)
    registration.add_default(world, twin["id"])
    access.bind_creator(world, twin)


def _remove(world, cluster):
    store, name = world.store, name_of(cluster)
    if twin := twin_of(world, cluster):
        mark_removed(world, twin)  # nothing waits for it, so it outlives a cluster that has no machines
    for deployment in store.beside(cluster, kinds.DEPLOYMENT, kinds.CLUSTER_NAME, name):
        store.delete(kinds.DEPLOYMENT, deployment)
    for machine in filter(is_custom, store.beside(cluster, kinds.MACHINE, kinds.CLUSTER_NAME, name)):
        store.delete(kinds.MACHINE, machine)
    if not store.beside(cluster, kinds.MACHINE, kinds.CLUSTER_NAME, name):
        store.release(kinds.CLUSTER, cluster, FINALIZERS)
        return
    waiting = f"waiting for cluster-api cluster [{name}] to delete"
    with store.editing(cluster):
        set_condition(cluster.setdefault("status", {}), "Removed", "Unknown", waiting, "Waiting")


def mirror_conditions(world):
    for cluster in world.store.live(kinds.CLUSTER):
        plane = world.store.get(kinds.CONTROL_PLANE, name_of(cluster), namespace_of(cluster))
        ready = condition(dig(plane, "status", default={}), "Ready")
        twin = twin_of(world, cluster)
        if not ready or not twin or is_deleting(cluster):
            continue
        verdict = (ready["status"], ready.get("message", ""), ready.get("reason", ""))
        done = ready["status"] == "True"
        with world.store.editing(cluster), world.editing(twin):
            status = cluster["status"]
            # In v2.11, Ready follows the /v3 cluster once that has been stable.
            stable = world.release.has_rke1 and status.get("ready")
            for kind in ("Updated", "Provisioned") if stable else ("Updated", "Provisioned", "Ready"):
                set_condition(status, kind, *verdict)
                set_condition(twin, kind, *verdict)
            if done:
                # Never taken back.
                status.update(ready=True, agentDeployed=True, clientSecretName=f"{name_of(cluster)}-kubeconfig")
                for holder in (twin, status) if world.release.has_rke1 else (twin,):
                    set_condition(holder, "Connected", "True")
                machines = world.store.beside(cluster, kinds.MACHINE, kinds.CLUSTER_NAME, name_of(cluster))
                twin["driver"] = "imported"
                twin.update(ACTIVE, nodeCount=len(machines), version={"gitVersion": plane["spec"]["kubernetesVersion"]})
            else:
                state = "updating" if status.get("ready") else "provisioning"
                twin.update(state=state, transitioning="yes", transitioningMessage=verdict[1])
