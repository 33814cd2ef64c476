"""The /v3 cluster from which Rancher's EKS operator builds a cluster in AWS.

The payload holds only what the file decides, because Rancher fills the rest from AWS every five minutes. The operator
refuses a null where it takes an empty value, so `with_blanks` adds those to whatever is new.
"""

from __future__ import annotations

import copy

from .._aws.stacks import CSI_ROLE_STACK, NODE_ROLE_STACK, SERVICE_ROLE_STACK, VPC_STACK
from .._cluster.payloads.cluster import agent_variables, marks
from .._core.compare import with_overrides
from .._core.documents import Document, dig, filled
from .._spec.distributions import EKS_CONFIG
from .._spec.model import Endpoints, Pool, Spec
from .._spec.readers.eks_values import is_arm

REVISION_TAG = "drover.rancher/revision"

BLANK_CONFIG: Document = {
    **dict.fromkeys(("imported", "secretsEncryption", "ebsCSIDriver", "publicAccess", "privateAccess"), False),
    **{key: [] for key in ("subnets", "securityGroups", "loggingTypes", "publicAccessSources")},
    **{"tags": {}, "kmsKey": "", "serviceRole": ""},
}
BLANK_GROUP: Document = {
    **dict.fromkeys(("gpu", "arm", "requestSpotInstances"), False),
    **{key: {} for key in ("labels", "tags", "resourceTags")},
    **{"subnets": [], "ec2SshKey": "", "nodeRole": "", "minSize": 0, "desiredSize": 0},
}
# Rancher puts these into its own launch template. Beside one of the user's, it neither uses them nor reads them back.
IN_TEMPLATE = ("instanceType", "diskSize", "imageId", "userData", "ec2SshKey", "resourceTags")
# AWS returns these in an order of its own.
_SETS = ("subnets", "securityGroups", "loggingTypes", "publicAccessSources", "spotInstanceTypes")


def groups_of(cluster: Document | None) -> dict[str, Document]:
    return {group["nodegroupName"]: group for group in dig(cluster, EKS_CONFIG, "nodeGroups", default=[])}


def has_own_image(group: Document | None) -> bool:
    """Rancher takes a launch template of the user's to name an image too."""
    return bool(dig(group, "launchTemplate") or dig(group, "imageId"))


def stacks_needed(config: Document) -> list[str]:
    """Those that Rancher makes for this cluster, or takes up if they exist."""
    parts = {
        VPC_STACK: not config.get("subnets"),
        SERVICE_ROLE_STACK: not config.get("serviceRole"),
        NODE_ROLE_STACK: not all(group.get("nodeRole") for group in config.get("nodeGroups") or ()),
        CSI_ROLE_STACK: config.get("ebsCSIDriver"),
    }
    return [f"{config['displayName']}-{part}" for part, is_needed in parts.items() if is_needed]


def node_group(spec: Spec, pool: Pool, version: str, count: int, live: Document | None = None) -> Document:
    """`count` is the one to write. It can lie outside the file's bounds, while a shrink lacks consent."""
    asked = pool.count or 0
    group = {
        "nodegroupName": pool.name,
        "desiredSize": count,
        "minSize": min(asked if pool.min is None else pool.min, count),
        "maxSize": max(asked if pool.max is None else pool.max, count, 1),
        "requestSpotInstances": pool.spot,
        **filled({"subnets": list(pool.subnets), "nodeRole": spec.eks.node_role}),
        **({"labels": pool.labels} if pool.labels else {}),
    }
    if pool.spot:
        group["spotInstanceTypes"] = [pool.instance_type]
    group["diskSize"] = pool.disk_gb
    group |= filled({"instanceType": "" if pool.spot else pool.instance_type})
    group |= filled({"resourceTags": {REVISION_TAG: pool.revision}})
    if not (has_own_image(pool.machine_overrides) or has_own_image(live)):
        group |= {"version": version.removeprefix("v"), "arm": is_arm(pool.instance_type)}
    group = with_overrides(group, pool.machine_overrides)
    if dig(group, "launchTemplate") or dig(live, "launchTemplate"):
        group = {key: value for key, value in group.items() if key not in IN_TEMPLATE}
    return _in_order_of(live, group)


def eks_cluster(
    spec: Spec,
    version: str,
    credential: str,
    endpoints: Endpoints,
    groups: list[Document],
    live: Document | None = None,
) -> Document:
    eks = spec.eks
    chosen = {
        "subnets": list(eks.subnets),
        "securityGroups": list(eks.security_groups),
        "serviceRole": eks.service_role,
        "publicAccessSources": list(eks.public_access_sources),
        "loggingTypes": list(eks.logging),
        "secretsEncryption": bool(eks.kms_key),
        "kmsKey": _key(eks.kms_key, dig(live, EKS_CONFIG, "kmsKey", default="")),
        "ebsCSIDriver": eks.ebs_csi_driver,
    }
    config = {
        "amazonCredentialSecret": credential,
        "displayName": dig(live, EKS_CONFIG, "displayName") or spec.name,
        "region": eks.region,
        "kubernetesVersion": version.removeprefix("v"),
        "publicAccess": eks.public_access,
        "privateAccess": eks.private_access,
        **filled(chosen),
        **({"tags": eks.tags} if eks.tags else {}),
        "nodeGroups": groups,
    }
    variables = filled({"agentEnvVars": agent_variables(spec, endpoints)})
    payload = {"name": spec.name, **marks(spec), EKS_CONFIG: config, **variables}
    merged = with_overrides(payload, spec.rancher_overrides)
    return {**merged, EKS_CONFIG: _in_order_of(dig(live, EKS_CONFIG), merged[EKS_CONFIG])}


def config_of(spec: Spec) -> Document:
    """What the file and its overrides ask of AWS, without the version and the counts."""
    groups = [node_group(spec, pool, "", 0) for pool in spec.pools]
    config: Document = eks_cluster(spec, "", "", Endpoints(), groups)[EKS_CONFIG]
    return config


def with_blanks(document: Document, live: Document | None) -> Document:
    """`document` as it is to be sent."""
    config, existing = document[EKS_CONFIG], groups_of(live)
    blank_group = {**BLANK_GROUP, "version": config["kubernetesVersion"]}
    groups = [group if name in existing else {**blank_group, **group} for name, group in groups_of(document).items()]
    return copy.deepcopy({**document, EKS_CONFIG: {**({} if live else BLANK_CONFIG), **config, "nodeGroups": groups}})


def _key(asked: str, live: str) -> str:
    """AWS answers with the key behind an alias, and Rancher then stores that."""
    return live if ":alias/" in asked and ":key/" in live else asked


def _in_order_of(live: Document | None, wanted: Document) -> Document:
    stored = {key: dig(live, key, default=[]) for key in _SETS if key in wanted}
    return {**wanted, **{key: items for key, items in stored.items() if set(items) == set(wanted[key])}}
