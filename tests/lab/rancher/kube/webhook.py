"""The rules of rancher/webhook for provisioning clusters and machine configs."""

import re

from tests.lab.rancher.documents import dig
from tests.lab.rancher.kube.kinds import CLUSTER, CONFIG, CREATOR, GLOBAL_DATA, SECRET, SNAPSHOT
from tests.lab.rancher.kube.store import annotation, name_of, namespace_of, uid_of
from tests.lab.rancher.messages import ApiError

VAR_DIR = "CATTLE_AGENT_VAR_DIR"


def denied(status, message):
    reason = {400: "BadRequest", 401: "Unauthorized", 422: "Invalid"}[status]
    hook = 'admission webhook "rancher.cattle.io.clusters.provisioning.cattle.io" denied the request'
    return ApiError(status, reason, f"{hook}: {message}" if message else hook)


def pools(cluster):
    return dig(cluster, "spec", "rkeConfig", "machinePools", default=[])


def credential(world, namespace, reference):
    """The Secret behind `cattle-global-data:name`, or behind a bare name in the cluster's namespace."""
    prefix, _, name = reference.partition(":")
    place = (name, GLOBAL_DATA) if name and prefix == GLOBAL_DATA else (reference, namespace)
    return world.store.get(SECRET, *place)


def mutate(user, kind, new, old):
    if kind in (CLUSTER, CONFIG) and not old:
        new["metadata"].setdefault("annotations", {})[CREATOR] = user.id
    if kind == CLUSTER and old and annotation(new, "provisioning.cattle.io/allow-dynamic-schema-drop") != "true":
        frozen = {pool["name"]: pool.get("dynamicSchemaSpec") for pool in pools(old)}
        for pool in pools(new):
            if frozen.get(pool["name"]) and not pool.get("dynamicSchemaSpec"):
                pool["dynamicSchemaSpec"] = frozen[pool["name"]]


def validate(world, user, new, old):
    if old:
        _check_update(new, old)
    else:
        _check_creation(world, user, new)
    endpoint = dig(new, "spec", "localClusterAuthEndpoint", default={})
    if endpoint.get("enabled") and endpoint.get("caCerts") and not endpoint.get("fqdn"):
        raise denied(422, "CACerts defined but FQDN is not defined")
    # This asks only whether the caller may read it, so an admin can name one that does not exist.
    if (reference := _changed(new, old, "cloudCredentialSecretName")) and not user.admin:
        secret = credential(world, namespace_of(new), reference)
        if not secret or not world.may_use(user, uid_of(secret)):
            raise denied(401, "" if world.release.has_rke1 else "Unauthorized")
    if world.release.has_rke1:
        return
    if " " in _variable(new, "NO_PROXY") and " " not in _variable(old, "NO_PROXY"):
        raise denied(400, "Malformed NO_PROXY environment variable value format: detected whitespace in value.")
    restored = dig(_changed(new, old, "rkeConfig", "etcdSnapshotRestore"), "name")
    if restored and not world.store.get(SNAPSHOT, restored, namespace_of(new)):
        raise denied(400, f"etcd restore references missing snapshot {restored} in namespace {namespace_of(new)}")
    reference = _changed(new, old, "rkeConfig", "etcd", "s3", "cloudCredentialName")
    if reference and not credential(world, namespace_of(new), reference):
        raise denied(400, f"etcd s3 cloud credential secret {reference.replace(':', '/')} is not found")


def _check_creation(world, user, new):
    name = name_of(new)
    length = "63 characters or fewer" if world.release.has_rke1 else "between 2 and 63 characters"
    if name == "local" or re.fullmatch(r"c-[a-z0-9]{5}", name) or not re.fullmatch(r"[a-z0-9][-a-z0-9]{1,62}", name):
        raise denied(
            422,
            f'cluster name must be {length}, must not begin with a hyphen, cannot be "local" nor of '
            "the form \"c-xxxxx\", and can only contain lowercase alphanumeric characters or ' - '",
        )
    if any(len(pool["name"]) > 63 for pool in pools(new)):
        raise denied(422, "pool name must be 63 characters or fewer")
    if annotation(new, CREATOR) != user.id:
        raise denied(422, "creatorID annotation does not match user")
    if _variable(new, VAR_DIR):
        raise denied(400, f'"{VAR_DIR}" cannot be set within "cluster.Spec.RKEConfig.AgentEnvVars"')


def _check_update(new, old):
    had, has = (dig(cluster, "spec", "rkeConfig") is not None for cluster in (old, new))
    if had != has:
        raise denied(400, f"RKEConfig cannot be {'made' if had else 'changed from'} null after cluster creation")
    if annotation(new, CREATOR) not in (None, annotation(old, CREATOR)):
        raise denied(422, "creatorID annotation cannot be changed")
    if _variable(new, VAR_DIR):
        raise denied(400, f'"{VAR_DIR}" env var in "cluster.Spec.AgentEnvVars" cannot be set after cluster creation"')
    for key, title in (("systemAgent", "System Agent"), ("k8sDistro", "Distro"), ("provisioning", "Provisioning")):
        before, after = (dig(cluster, "spec", "rkeConfig", "dataDirectories", key) or "" for cluster in (old, new))
        if before != after:
            raise denied(400, f"{title} data directory cannot be changed after cluster creation")


def _changed(new, old, *path):
    value = dig(new, "spec", *path)
    return value if value != dig(old, "spec", *path) else None


def _variable(cluster, name):
    variables = dig(cluster, "spec", "agentEnvVars", default=[])
    return next((variable.get("value", "") for variable in variables if variable.get("name") == name), "")
