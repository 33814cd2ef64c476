"""An EKS cluster's own settings, and what already has its name in AWS."""

from __future__ import annotations

from collections.abc import Iterator

from ..._aws.stacks import Stack, blocking, launch_template_name
from ..._core.findings import Problem, error, info, warning
from ..._core.text import shorten
from ..._core.unknown import known
from ..._core.wording import listed
from ..._rancher.versions import numbers
from ..._rule_engine.rule import AWS, Facts, rule
from ..._rule_engine.versions import version_to_run
from ..._spec.model import Pool, Spec
from ..overrides import applicable, override_problems
from ..payloads import IN_TEMPLATE, config_of, has_own_image, stacks_needed
from .network import is_private

_UNUSED = ("ca_certs", "hosts", "guest", "vsphere", "registries", "etcd", "upgrade")
_UNUSED_IN_NETWORK = ("pod_cidr", "service_cidr", "encryption", "weave_password", "mtu", "interface", "gateway", "dns")
_UNUSED_IN_POOLS = ("cpus", "memory_mb", "drain", "gateway", "dns")
_RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
_LONGEST_LABEL = 63  # with its prefix, where Kubernetes counts only the name
_IMAGE_GB = 20


@rule("spec/bad-eks-override")
def bad_override(facts: Facts) -> Iterator[Problem]:
    """An override of an EKS cluster is unknown to Rancher, has the wrong type, or would go behind the plan's back."""
    yield from override_problems(facts.spec)


@rule("aws/ignored-setting")
def ignored_setting(facts: Facts) -> Iterator[Problem]:
    """A key has no effect on EKS, where AWS builds the nodes and their network. A shared site may well have some."""
    spec, plain = facts.spec, Spec()
    unused = [key for key in _UNUSED if getattr(spec, key) != getattr(plain, key)]
    unused += [
        f"network.{key}" for key in _UNUSED_IN_NETWORK if getattr(spec.network, key) != getattr(plain.network, key)
    ]
    unused += ["network.cni"] if spec.network.cni != "canal" else []
    if unused:
        report = warning if spec.network.encryption else info
        yield report(unused[0], f"An EKS cluster makes no use of {listed(unused, 250)}.", "Remove what is not shared.")
    for index, pool in enumerate(spec.pools):
        if keys := [key for key in _UNUSED_IN_POOLS if getattr(pool, key) != getattr(Pool(), key)]:
            message = f"The pool's nodes are of the type {pool.instance_type}, and make no use of {listed(keys)}."
            yield warning(f"pools[{index}].{keys[0]}", message, "Remove that; instance_type sets their size.")
        overruled = [*(["revision"] if pool.revision else []), *filter(pool.machine_overrides.get, IN_TEMPLATE)]
        if overruled and pool.machine_overrides.get("launchTemplate"):
            message = f"With a launch template of yours, Rancher makes no use of {listed(overruled, 150)}."
            yield warning(f"pools[{index}]", message, "Remove that, and put it in a new version of the template.")


@rule("aws/node-group")
def node_group(facts: Facts) -> Iterator[Problem]:
    """EKS is stricter with a pool's labels than Kubernetes is, and its image needs a disk of 20 GB."""
    for index, pool in enumerate(facts.spec.pools):
        for key, value in pool.labels.items():
            where = f"pools[{index}].labels.{shorten(key)}"
            if not value:
                yield error(where, "EKS takes no label without a value.", 'Give it one, such as "true".')
            if len(key) > _LONGEST_LABEL:
                message = f"The key has {len(key)} characters, and EKS takes {_LONGEST_LABEL} with the prefix."
                yield error(where, message, "Shorten it.")
            if key.startswith(_RESERVED_LABELS):
                yield error(where, f"EKS keeps the prefix {key.partition('/')[0]} for itself.", "Use one of your own.")
        if pool.disk_gb < _IMAGE_GB and not has_own_image(pool.machine_overrides):
            message = f"A disk of {pool.disk_gb} GB is smaller than the image of EKS's nodes."
            yield error(f"pools[{index}].disk_gb", message, f"Give it {_IMAGE_GB} or more.")


@rule("aws/no-nodes")
def no_nodes(facts: Facts) -> Iterator[Problem]:
    """Rancher's agent runs on a node, so a cluster without one is never ready."""
    if not any(pool.count for pool in facts.spec.pools):
        message = "Every pool has a count of 0. Rancher's agent needs a node, so the cluster will not be ready."
        yield warning("pools", message, "Raise a count, or set rancher_wait: false.")


@rule("aws/endpoint-access")
def endpoint_access(facts: Facts) -> Iterator[Problem]:
    """Both the nodes and Rancher must reach the cluster's API endpoint."""
    eks = facts.spec.eks
    if private := [source for source in eks.public_access_sources if is_private(source)]:
        message = f"EKS refuses private ranges such as {listed(private)} as sources of the public endpoint."
        fix = "List the public addresses that they go out by. For the VPC itself, set eks.private_access: true."
        yield error("eks.public_access_sources", message, fix)
    elif not eks.public_access:
        message = (
            "The API endpoint is private. Unless Rancher is in the VPC or joined to it, it cannot install its agent."
        )
        fix = "Then run the cluster's import command from inside the VPC while create waits."
        yield warning("eks.public_access", message, fix)
    elif eks.public_access_sources and "0.0.0.0/0" not in eks.public_access_sources and not eks.private_access:
        message = (
            f"Only {listed(eks.public_access_sources)} may reach the API, and nodes come by their public addresses."
        )
        fix = "Set eks.private_access: true, or list the NAT gateway's address. Rancher's must be listed too."
        yield warning("eks.public_access_sources", message, fix)


@rule("aws/version-not-offered", AWS)
def version_not_offered(facts: Facts) -> Iterator[Problem]:
    """EKS must offer the Kubernetes version, unless the cluster already runs it."""
    offered, version = known(known(facts.aws).versions), version_to_run(facts)
    if version.removeprefix("v") not in offered and version != known(known(facts.rancher).running_version):
        newest = ", ".join(f"v{minor}" for minor in sorted(offered, key=numbers)[-4:])
        message = f"EKS does not offer Kubernetes {version} in {facts.spec.eks.region}."
        yield error("kubernetes_version", message, f"Set it to one of {newest}.")


@rule("aws/stack-blocks", AWS)
def stack_blocks(facts: Facts) -> Iterator[Problem]:
    """A failed stack that the cluster needs must be deleted first: Rancher takes it up again, and fails for ever."""
    for stack in known(known(facts.aws).stacks):
        if stack.has_failed and _is_needed(facts, stack):
            yield blocking(stack)


@rule("aws/left-over", AWS)
def left_over(facts: Facts) -> Iterator[Problem]:
    """An earlier cluster of this name left a launch template, which blocks the node groups, or a stack."""
    aws, spec = known(facts.aws), facts.spec
    if _is_in_rancher(facts):
        return
    for stack in known(aws.stacks):
        start = f"The stack {stack.name} exists ({stack.status})"
        fix = f"Choose another name, or: {stack.command('delete-stack')}"
        if not _is_needed(facts, stack):
            yield warning("name", f"{start}, though this cluster has no use for it.", fix)
        elif stack.was_edited:
            yield error("name", f"{start}. Rancher fails on one that was changed after it was made.", fix)
        elif not stack.has_failed:
            yield warning("name", f"{start}. Rancher may reuse it, and delete it with the cluster.", fix)
    if known(aws.has_launch_template) and not all(pool.machine_overrides.get("launchTemplate") for pool in spec.pools):
        name = launch_template_name(spec.name)
        fix = f"Delete it: aws ec2 delete-launch-template --region {spec.eks.region} --launch-template-name {name}"
        yield error("name", f"The launch template {name} exists, so Rancher can make no node group.", fix)


@rule("aws/name-taken", AWS)
def name_taken(facts: Facts) -> Iterator[Problem]:
    """AWS must have no cluster of this name, other than the one that Rancher manages."""
    status = known(known(facts.aws).cluster_status)
    if status and not _is_in_rancher(facts):
        message = f"{facts.spec.eks.region} has an EKS cluster {facts.spec.name} ({status}) that Rancher does not list."
        fix = "Run again once it is gone." if status == "DELETING" else "Choose another name, or import it in Rancher."
        yield error("name", message, fix)


def _is_needed(facts: Facts, stack: Stack) -> bool:
    return stack.name in stacks_needed(config_of(applicable(facts.spec)))


def _is_in_rancher(facts: Facts) -> bool:
    return bool(known(known(facts.rancher).running_version))
