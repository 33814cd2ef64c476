"""Garbage collection, users' rights, and registration tokens."""

from tests.lab.rancher.documents import dig, random_name
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import annotation, label, namespace_of, uid_of
from tests.lab.rancher.v3.collection import mark_removed


def collect_garbage(world):
    store = world.store
    owned = [(kind, obj) for kind in kinds.ALL for obj in store.live(kind) if obj["metadata"].get("ownerReferences")]
    existing = {uid_of(obj) for kind in kinds.ALL for obj in store.all(kind)} if owned else set()
    for kind, obj in owned:
        if not any(owner.get("uid") in existing for owner in obj["metadata"]["ownerReferences"]):
            store.delete(kind, obj)
    # What lives in a cluster's namespace outlives the cluster by a moment.
    for kind in ("nodePool", "node", "clusterRegistrationToken", "etcdBackup"):
        for record in world.live(kind):
            if record["clusterId"] in world.records["cluster"]:
                continue
            if kind in ("nodePool", "node"):
                mark_removed(world, record)
            else:
                world.remove_record(kind, record)


def fill_registration_tokens(world):
    for record in world.live("clusterRegistrationToken"):
        with world.editing(record):
            record.setdefault("token", random_name(54))
            record["_filled"] = True


def grant_rights(world):
    """A creator gets rights on their object, and on what belongs to their cluster, only after it exists."""
    store = world.store
    grants = {
        record["uuid"]: record["creatorId"] for kind in ("cluster", "nodeTemplate") for record in world.live(kind)
    }
    for kind in kinds.ALL:
        if kind == kinds.INFRA_MACHINE and world.release.has_rke1:
            continue  # before v2.15 an object belongs to a cluster by spec.clusterName, which a VM lacks
        for obj in store.live(kind):
            cluster_name = label(obj, kinds.CLUSTER_NAME) or label(obj, kinds.RKE_CLUSTER_NAME)
            cluster_name = cluster_name or dig(obj, "spec", "clusterName")
            source = store.get(kinds.CLUSTER, cluster_name, namespace_of(obj)) if kind != kinds.SECRET else None
            if kind != kinds.SECRET or namespace_of(obj) == kinds.GLOBAL_DATA:
                grants[uid_of(obj)] = annotation(source or obj, kinds.CREATOR)
    if any(world.grants.get(uid) != user for uid, user in grants.items() if user):
        # Given once, a right stays, whatever becomes of the annotation.
        world.grants.update({uid: user for uid, user in grants.items() if user})
        store.touch()
