"""Rules that tie several keys of the file together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

from .._core.findings import Finding, declare
from .distributions import EKS, RKE1
from .model import RANCHEROS, S3, CloudProvider, Placement, Pool, Spec
from .readers.eks_values import is_arm
from .readers.pool_values import ROLES
from .readers.reading import DUPLICATE, INVALID_VALUE, MISSING_KEY, keys_of

CONFLICT = declare("spec/conflict", "Two keys of the cluster file exclude each other.")
NO_NAME = MISSING_KEY.error("name", "The cluster has no name.", "Add one, such as prod.")


def problems(spec: Spec) -> Iterator[Finding]:
    """What is wrong for any use of the file."""
    yield from _proxy(spec)
    yield from _logins(spec)
    if spec.name == "local" or len(spec.name) == 1 or re.fullmatch(r"c-[a-z0-9]{5}", spec.name):
        message = f"Rancher refuses the name {spec.name}: it is too short, or one that Rancher keeps for itself."
        yield INVALID_VALUE.error("name", message, "Choose another name.")
    if spec.guest.cloud_config and spec.guest.cloud_config_file:
        yield CONFLICT.error("guest.cloud_config_file", "Both cloud_config and cloud_config_file are set.", "Keep one.")
    names = [pool.name for pool in spec.pools]
    for index, pool in enumerate(spec.pools):
        where = f"pools[{index}]"
        if pool.name and pool.name in names[:index]:
            yield DUPLICATE.error(f"{where}.name", f"Two pools are named {pool.name}.", "Rename one.")
        if not pool.name:
            yield MISSING_KEY.error(f"{where}.name", "The pool has no name.", "Add one, such as work.")
        effects = [(taint.key, taint.effect) for taint in pool.taints]
        if len(set(effects)) < len(effects):
            message = "Two taints have the same key and effect, so Kubernetes would refuse the node."
            yield DUPLICATE.error(f"{where}.taints", message, "Keep one.")
        if not pool.roles:
            yield MISSING_KEY.error(f"{where}.roles", "The pool has no role.", f"List some of {', '.join(ROLES)}.")


def problems_for_building(spec: Spec) -> Iterator[Finding]:
    """What a file needs beyond that to become a cluster."""
    if not spec.name:
        yield NO_NAME
    if not spec.pools:
        yield MISSING_KEY.error("pools", "The cluster has no pools.", "Add one with a name, roles and a count.")
    if spec.distribution is EKS:
        yield from _eks(spec)
        return
    yield from _eks_keys_elsewhere(spec)
    for index, pool in enumerate(spec.pools):
        yield from _members(pool, f"pools[{index}]")
        if pool.count is not None or pool.vms is not None:
            yield from placement_problems(pool.vsphere, spec.guest.flavor)
    if len({pool.count is None for pool in spec.pools if pool.count is not None or pool.vms or pool.group}) > 1:
        message = "Pools with a count cannot share a cluster with pools of vms or of a group."
        yield CONFLICT.error("pools", message, "Use one kind for all pools.")
    if spec.has_own_nodes:
        yield from _own_nodes(spec)
    elif spec.guest.flavor == RANCHEROS:
        yield from _rancheros(spec)


def _proxy(spec: Spec) -> Iterator[Finding]:
    proxy = spec.proxy
    if proxy.urls and not spec.network.node_cidrs:
        message = "With a proxy, the nodes' networks must be known, or nodes would reach each other through it."
        yield MISSING_KEY.error("network.node_cidrs", message, "List them, as in node_cidrs: [172.16.0.0/21].")
    if not proxy.urls and (proxy.username or proxy.password or spec.rancher.via_proxy):
        message = "A proxy login or rancher.via_proxy is set, but no proxy."
        yield MISSING_KEY.error("proxy.http", message, "Add the proxy's address.")
    if any(url.password and not url.username for url in proxy.urls):
        yield MISSING_KEY.error("proxy.username", "The proxy has a password but no user name.", "Add proxy.username.")
    for key in ("username", "password"):
        typed = quote(getattr(proxy, key), safe="")
        if typed and all(getattr(url, key) != typed for url in proxy.urls) and proxy.urls:
            yield CONFLICT.error(f"proxy.{key}", f"The proxy's address holds another {key}.", "Keep one.")


def _logins(spec: Spec) -> Iterator[Finding]:
    needs: list[tuple[str, object, tuple[str, ...]]] = [
        (f"registries.auth.{name}", login, ("username", "password")) for name, login in spec.registries.auth.items()
    ]
    if spec.vsphere.cloud_provider != CloudProvider():
        needs.append(("vsphere.cloud_provider", spec.vsphere.cloud_provider, ("username", "password")))
    s3 = spec.etcd.s3
    if s3 != S3():
        needs.append(("etcd.s3", s3, ("bucket",) if s3.credential else ("bucket", "access_key", "secret_key")))
    if s3.credential and (s3.access_key or s3.secret_key):
        yield CONFLICT.error("etcd.s3.credential", "Both a credential and keys are set.", "Keep one.")
    for where, settings, keys in needs:
        for key in keys:
            if not getattr(settings, key):
                yield MISSING_KEY.error(f"{where}.{key}", f"{where} has no {key}.", f"It needs {' and '.join(keys)}.")


def _members(pool: Pool, where: str) -> Iterator[Finding]:
    kinds = {"count": pool.count, "vms": pool.vms, "group": pool.group or None}
    given = [key for key, value in kinds.items() if value is not None]
    if not given:
        yield MISSING_KEY.error(f"{where}.count", "The pool has none of count, vms and group.", "Add a count.")
    if len(given) > 1:
        yield CONFLICT.error(f"{where}.{given[1]}", f"The pool has both {given[0]} and {given[1]}.", "Keep one.")


def _own_nodes(spec: Spec) -> Iterator[Finding]:
    if spec.guest.flavor == RANCHEROS:
        message = "RancherOS has no Python, so Ansible can neither prepare nor register such a host."
        yield CONFLICT.error("guest.flavor", message, "Use pools with a count, or hosts of a common Linux.")
    groups = [pool.group for pool in spec.pools]
    for index, pool in enumerate(spec.pools):
        if pool.group and pool.group in groups[:index]:
            message = f"Two pools take their hosts from the group {pool.group}, and a host belongs to one pool."
            yield DUPLICATE.error(f"pools[{index}].group", message, "Keep one pool, with all the roles.")
        if pool.group and spec.vsphere.cloud_provider.username and not pool.vsphere.datacenter:
            message = "The cloud provider must know in which datacenter the hosts run."
            yield MISSING_KEY.error("vsphere.datacenter", message, "Add datacenter under vsphere.")


def placement_problems(place: Placement, flavor: str) -> Iterator[Finding]:
    either = "under vsphere, for the cluster or for each pool"
    if not place.datacenter:
        yield MISSING_KEY.error("vsphere.datacenter", "No datacenter is named.", f"Add datacenter {either}.")
    if not (place.datastore or place.datastore_cluster):
        fix = f"Add datastore or datastore_cluster {either}."
        yield MISSING_KEY.error("vsphere.datastore", "No datastore is named.", fix)
    if place.datastore and place.datastore_cluster:
        message = "Both datastore and datastore_cluster are set; Rancher would ignore the datastore."
        yield CONFLICT.error("vsphere.datastore_cluster", message, "Keep one.")
    if place.iso_url and (place.template or place.content_library):
        yield CONFLICT.error("vsphere.iso_url", "Both an ISO and a template are set.", "Keep one.")
    elif flavor == RANCHEROS and not place.iso_url:
        fix = "Set vsphere.iso_url to the rancheros-vmware.iso, in place of a template."
        yield MISSING_KEY.error("vsphere.iso_url", "RancherOS boots from its ISO.", fix)
    elif flavor != RANCHEROS and place.iso_url:
        message = "A VM booted from an ISO gets no cloud-init data from Rancher."
        yield CONFLICT.error("vsphere.iso_url", message, "Use vsphere.template, or guest.flavor: rancheros with rke1.")
    elif not (place.template or place.iso_url):
        yield MISSING_KEY.error("vsphere.template", "No template is named.", f"Add template {either}.")


def _rancheros(spec: Spec) -> Iterator[Finding]:
    if spec.distribution is not RKE1:
        message = f"RancherOS cannot run {spec.distribution}: Rancher's installer would never reach the VM."
        yield CONFLICT.error("guest.flavor", message, "Use a cloud-init template, or distribution: rke1.")
    if not spec.guest.server:
        fix = "Name the inventory host that is to serve it."
        yield MISSING_KEY.error("guest.server", "RancherOS fetches its cloud-config from a web server.", fix)
    if not spec.guest.base_url:
        fix = "Give the URL under which the nodes reach guest.server, such as http://172.16.1.10:8080/drover."
        yield MISSING_KEY.error("guest.base_url", "RancherOS fetches its cloud-config from a URL.", fix)


def _eks(spec: Spec) -> Iterator[Finding]:
    eks, version = spec.eks, spec.kubernetes_version
    if not eks.region:
        yield MISSING_KEY.error("eks.region", "No AWS region is named.", "Add one, such as eu-west-1.")
    if version.count(".") > 1:
        fix = f"Write {'.'.join(version.split('.')[:2])}."
        message = "EKS takes only a minor version, and picks the patch itself."
        yield INVALID_VALUE.error("kubernetes_version", message, fix)
    if spec.name[:1].isdigit():
        message = "Rancher names its CloudFormation stacks after the cluster, and those must start with a letter."
        yield INVALID_VALUE.error("name", message, "Choose another name.")
    if not (eks.public_access or eks.private_access):
        message = "With neither public nor private access, nothing could reach the cluster's API."
        yield CONFLICT.error("eks.public_access", message, "Set eks.private_access: true.")
    elif eks.public_access_sources and not eks.public_access:
        message = "public_access_sources limits the public endpoint, which is off."
        yield CONFLICT.error("eks.public_access_sources", message, "Remove one of the two keys.")
    if eks.region and eks.kms_key and (home := eks.kms_key.split(":")[3]) != eks.region:
        message = f"The KMS key is in {home}, and EKS takes only one of the cluster's own region."
        yield CONFLICT.error("eks.kms_key", message, f"Give a key in {eks.region}.")
    if not eks.subnets and (eks.security_groups or any(pool.subnets for pool in spec.pools)):
        message = (
            "Security groups and a pool's subnets belong to a VPC, but without eks.subnets Rancher makes a new one."
        )
        yield MISSING_KEY.error("eks.subnets", message, "List the cluster's subnets in that VPC.")
    for index, pool in enumerate(spec.pools):
        yield from _eks_pool(pool, f"pools[{index}]")


def _eks_pool(pool: Pool, where: str) -> Iterator[Finding]:
    if pool.vms is not None or pool.group:
        key = "group" if pool.group else "vms"
        yield CONFLICT.error(f"{where}.{key}", "AWS makes the nodes of an EKS cluster.", f"Replace {key} with a count.")
    elif pool.count is None:
        yield MISSING_KEY.error(f"{where}.count", "The pool has no count.", "Add the number of nodes to start with.")
    elif pool.min is not None and pool.min > pool.count:
        yield CONFLICT.error(f"{where}.min", f"min is {pool.min}, above the count of {pool.count}.", "Change one.")
    elif pool.max is not None and pool.max < pool.count:
        yield CONFLICT.error(f"{where}.max", f"max is {pool.max}, below the count of {pool.count}.", "Change one.")
    if pool.roles != ("worker",):
        message = "AWS runs etcd and the control plane of an EKS cluster, so every pool is of workers."
        yield CONFLICT.error(f"{where}.roles", message, "Remove the key, or the pool.")
    has_image = pool.machine_overrides.get("imageId") or pool.machine_overrides.get("launchTemplate")
    if pool.spot and is_arm(pool.instance_type) and not has_image:
        message = f"Rancher's EKS operator refuses spot instances of an ARM type such as {pool.instance_type}."
        yield CONFLICT.error(f"{where}.spot", message, "Remove spot, or choose an x86 type.")
    if pool.taints:
        message = "Rancher cannot give taints to an EKS node group."
        yield CONFLICT.error(f"{where}.taints", message, "Remove them, and set them on the node group in AWS.")


def _eks_keys_elsewhere(spec: Spec) -> Iterator[Finding]:
    """EKS's keys in another kind of cluster. `eks` itself may come from a site that both kinds share."""
    if spec.eks.region and any(pool.count is not None and not pool.vsphere.datacenter for pool in spec.pools):
        message = f"The file names an AWS region and no datacenter, but its distribution is {spec.distribution}."
        yield CONFLICT.error("distribution", message, "Set distribution: eks.")
    eks_keys, defaults = [key.name for key in keys_of(Pool) if key.metadata["eks_only"]], Pool()
    fix = "Remove it, or set distribution: eks."
    for index, pool in enumerate(spec.pools):
        for key in eks_keys:
            if getattr(pool, key) != getattr(defaults, key):
                yield CONFLICT.error(f"pools[{index}].{key}", f"{key} is for EKS pools.", fix)
