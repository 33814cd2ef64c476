"""Rules that tie the keys of an EKS cluster's file together. Each gives a slug, a path, a message and a fix."""

from __future__ import annotations

from collections.abc import Iterator

from .model import Pool, Spec
from .readers.eks_values import is_arm

Problem = tuple[str, str, str, str]
_POOL_KEYS = ("min", "max", "instance_type", "spot", "subnets")


def problems(spec: Spec) -> Iterator[Problem]:
    eks, version = spec.eks, spec.kubernetes_version
    if not eks.region:
        yield "missing-key", "eks.region", "No AWS region is named.", "Add one, such as eu-west-1."
    if version.count(".") > 1:
        fix = f"Write {'.'.join(version.split('.')[:2])}."
        yield "invalid-value", "kubernetes_version", "EKS takes only a minor version, and picks the patch itself.", fix
    if spec.name[:1].isdigit():
        message = "Rancher names its CloudFormation stacks after the cluster, and those must start with a letter."
        yield "invalid-value", "name", message, "Choose another name."
    if not (eks.public_access or eks.private_access):
        message = "With neither public nor private access, nothing could reach the cluster's API."
        yield "conflict", "eks.public_access", message, "Set eks.private_access: true."
    elif eks.public_access_sources and not eks.public_access:
        message = "public_access_sources limits the public endpoint, which is off."
        yield "conflict", "eks.public_access_sources", message, "Remove one of the two keys."
    if eks.region and eks.kms_key and (home := eks.kms_key.split(":")[3]) != eks.region:
        message = f"The KMS key is in {home}, and EKS takes only one of the cluster's own region."
        yield "conflict", "eks.kms_key", message, f"Give a key in {eks.region}."
    if not eks.subnets and (eks.security_groups or any(pool.subnets for pool in spec.pools)):
        message = (
            "Security groups and a pool's subnets belong to a VPC, but without eks.subnets Rancher makes a new one."
        )
        yield "missing-key", "eks.subnets", message, "List the cluster's subnets in that VPC."
    for index, pool in enumerate(spec.pools):
        yield from _pool(pool, f"pools[{index}]")


def _pool(pool: Pool, where: str) -> Iterator[Problem]:
    if pool.vms is not None or pool.group:
        key = "group" if pool.group else "vms"
        yield "conflict", f"{where}.{key}", "AWS makes the nodes of an EKS cluster.", f"Replace {key} with a count."
    elif pool.count is None:
        yield "missing-key", f"{where}.count", "The pool has no count.", "Add the number of nodes to start with."
    elif pool.min is not None and pool.min > pool.count:
        yield "conflict", f"{where}.min", f"min is {pool.min}, above the count of {pool.count}.", "Change one."
    elif pool.max is not None and pool.max < pool.count:
        yield "conflict", f"{where}.max", f"max is {pool.max}, below the count of {pool.count}.", "Change one."
    if pool.roles != ("worker",):
        message = "AWS runs etcd and the control plane of an EKS cluster, so every pool is of workers."
        yield "conflict", f"{where}.roles", message, "Remove the key, or the pool."
    has_image = pool.machine_overrides.get("imageId") or pool.machine_overrides.get("launchTemplate")
    if pool.spot and is_arm(pool.instance_type) and not has_image:
        message = f"Rancher's EKS operator refuses spot instances of an ARM type such as {pool.instance_type}."
        yield "conflict", f"{where}.spot", message, "Remove spot, or choose an x86 type."
    if pool.taints:
        message = "Rancher cannot give taints to an EKS node group."
        yield "conflict", f"{where}.taints", message, "Remove them, and set them on the node group in AWS."


def problems_elsewhere(spec: Spec) -> Iterator[Problem]:
    """EKS's keys in another kind of cluster. `eks` itself may come from a site that both kinds share."""
    if spec.eks.region and any(pool.count is not None and not pool.vsphere.datacenter for pool in spec.pools):
        message = f"The file names an AWS region and no datacenter, but its distribution is {spec.distribution}."
        yield "conflict", "distribution", message, "Set distribution: eks."
    plain = Pool()
    for index, pool in enumerate(spec.pools):
        for key in (key for key in _POOL_KEYS if getattr(pool, key) != getattr(plain, key)):
            yield (
                "conflict",
                f"pools[{index}].{key}",
                f"{key} is for EKS pools.",
                "Remove it, or set distribution: eks.",
            )
