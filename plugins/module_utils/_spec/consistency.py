"""Rules that tie several keys of the file together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

from . import eks_consistency
from .distributions import EKS, RKE1
from .model import RANCHEROS, S3, CloudProvider, Placement, Pool, Spec
from .readers.pool_values import ROLES

# The slug of the finding's id, the path, the message and the fix.
Problem = tuple[str, str, str, str]
_MISSING, _CONFLICT = "missing-key", "conflict"


def problems(spec: Spec) -> Iterator[Problem]:
    """What is wrong for any use of the file."""
    yield from _proxy(spec)
    yield from _logins(spec)
    if spec.name == "local" or len(spec.name) == 1 or re.fullmatch(r"c-[a-z0-9]{5}", spec.name):
        message = f"Rancher refuses the name {spec.name}: it is too short, or one that Rancher keeps for itself."
        yield "invalid-value", "name", message, "Choose another name."
    if spec.guest.cloud_config and spec.guest.cloud_config_file:
        yield _CONFLICT, "guest.cloud_config_file", "Both cloud_config and cloud_config_file are set.", "Keep one."
    names = [pool.name for pool in spec.pools]
    for index, pool in enumerate(spec.pools):
        if pool.name and pool.name in names[:index]:
            yield "duplicate", f"pools[{index}].name", f"Two pools are named {pool.name}.", "Rename one."
        if not pool.name:
            yield _MISSING, f"pools[{index}].name", "The pool has no name.", "Add one, such as work."
        effects = [(taint.key, taint.effect) for taint in pool.taints]
        if len(set(effects)) < len(effects):
            message = "Two taints have the same key and effect, so Kubernetes would refuse the node."
            yield "duplicate", f"pools[{index}].taints", message, "Keep one."
        if not pool.roles:
            yield _MISSING, f"pools[{index}].roles", "The pool has no role.", f"List some of {', '.join(ROLES)}."


def problems_for_building(spec: Spec) -> Iterator[Problem]:
    """What a file needs beyond that to become a cluster."""
    if not spec.name:
        yield _MISSING, "name", "The cluster has no name.", "Add one, such as prod."
    if not spec.pools:
        yield _MISSING, "pools", "The cluster has no pools.", "Add one with a name, roles and a count."
    if spec.distribution is EKS:
        yield from eks_consistency.problems(spec)
        return
    yield from eks_consistency.problems_elsewhere(spec)
    for index, pool in enumerate(spec.pools):
        yield from _members(pool, f"pools[{index}]")
        if pool.count is not None or pool.vms is not None:
            yield from placement_problems(pool.vsphere, spec.guest.flavor)
    if len({pool.count is None for pool in spec.pools if pool.count is not None or pool.vms or pool.group}) > 1:
        message = "Pools with a count cannot share a cluster with pools of vms or of a group."
        yield _CONFLICT, "pools", message, "Use one kind for all pools."
    if spec.has_own_nodes:
        yield from _own_nodes(spec)
    elif spec.guest.flavor == RANCHEROS:
        yield from _rancheros(spec)


def _proxy(spec: Spec) -> Iterator[Problem]:
    proxy = spec.proxy
    if proxy.urls and not spec.network.node_cidrs:
        message = "With a proxy, the nodes' networks must be known, or nodes would reach each other through it."
        yield _MISSING, "network.node_cidrs", message, "List them, as in node_cidrs: [172.16.0.0/21]."
    if not proxy.urls and (proxy.username or proxy.password or spec.rancher.via_proxy):
        message = "A proxy login or rancher.via_proxy is set, but no proxy."
        yield _MISSING, "proxy.http", message, "Add the proxy's address."
    if any(url.password and not url.username for url in proxy.urls):
        yield _MISSING, "proxy.username", "The proxy has a password but no user name.", "Add proxy.username."
    for key in ("username", "password"):
        typed = quote(getattr(proxy, key), safe="")
        if typed and all(getattr(url, key) != typed for url in proxy.urls) and proxy.urls:
            yield _CONFLICT, f"proxy.{key}", f"The proxy's address holds another {key}.", "Keep one."


def _logins(spec: Spec) -> Iterator[Problem]:
    needs: list[tuple[str, object, tuple[str, ...]]] = [
        (f"registries.auth.{name}", login, ("username", "password")) for name, login in spec.registries.auth.items()
    ]
    if spec.vsphere.cloud_provider != CloudProvider():
        needs.append(("vsphere.cloud_provider", spec.vsphere.cloud_provider, ("username", "password")))
    if spec.etcd.s3 != S3():
        needs.append(("etcd.s3", spec.etcd.s3, ("bucket", "access_key", "secret_key")))
    for where, settings, keys in needs:
        for key in keys:
            if not getattr(settings, key):
                yield _MISSING, f"{where}.{key}", f"{where} has no {key}.", f"It needs {' and '.join(keys)}."


def _members(pool: Pool, where: str) -> Iterator[Problem]:
    given = [
        key
        for key, value in (("count", pool.count), ("vms", pool.vms), ("group", pool.group or None))
        if value is not None
    ]
    if not given:
        yield _MISSING, f"{where}.count", "The pool has none of count, vms and group.", "Add a count."
    if len(given) > 1:
        yield _CONFLICT, f"{where}.{given[1]}", f"The pool has both {given[0]} and {given[1]}.", "Keep one."


def _own_nodes(spec: Spec) -> Iterator[Problem]:
    if spec.guest.flavor == RANCHEROS:
        message = "RancherOS has no Python, so Ansible can neither prepare nor register such a host."
        yield _CONFLICT, "guest.flavor", message, "Use pools with a count, or hosts of a common Linux."
    groups = [pool.group for pool in spec.pools]
    for index, pool in enumerate(spec.pools):
        if pool.group and pool.group in groups[:index]:
            message = f"Two pools take their hosts from the group {pool.group}, and a host belongs to one pool."
            yield "duplicate", f"pools[{index}].group", message, "Keep one pool, with all the roles."
        if pool.group and spec.vsphere.cloud_provider.username and not pool.vsphere.datacenter:
            message = "The cloud provider must know in which datacenter the hosts run."
            yield _MISSING, "vsphere.datacenter", message, "Add datacenter under vsphere."


def placement_problems(place: Placement, flavor: str) -> Iterator[Problem]:
    either = "under vsphere, for the cluster or for each pool"
    if not place.datacenter:
        yield _MISSING, "vsphere.datacenter", "No datacenter is named.", f"Add datacenter {either}."
    if not (place.datastore or place.datastore_cluster):
        yield _MISSING, "vsphere.datastore", "No datastore is named.", f"Add datastore or datastore_cluster {either}."
    if place.datastore and place.datastore_cluster:
        message = "Both datastore and datastore_cluster are set; Rancher would ignore the datastore."
        yield _CONFLICT, "vsphere.datastore_cluster", message, "Keep one."
    if place.iso_url and (place.template or place.content_library):
        yield _CONFLICT, "vsphere.iso_url", "Both an ISO and a template are set.", "Keep one."
    elif flavor == RANCHEROS and not place.iso_url:
        fix = "Set vsphere.iso_url to the rancheros-vmware.iso, in place of a template."
        yield _MISSING, "vsphere.iso_url", "RancherOS boots from its ISO.", fix
    elif flavor != RANCHEROS and place.iso_url:
        message = "A VM booted from an ISO gets no cloud-init data from Rancher."
        yield _CONFLICT, "vsphere.iso_url", message, "Use vsphere.template, or guest.flavor: rancheros with rke1."
    elif not (place.template or place.iso_url):
        yield _MISSING, "vsphere.template", "No template is named.", f"Add template {either}."


def _rancheros(spec: Spec) -> Iterator[Problem]:
    if spec.distribution is not RKE1:
        message = f"RancherOS cannot run {spec.distribution}: Rancher's installer would never reach the VM."
        yield _CONFLICT, "guest.flavor", message, "Use a cloud-init template, or distribution: rke1."
    if not spec.guest.server:
        fix = "Name the inventory host that is to serve it."
        yield _MISSING, "guest.server", "RancherOS fetches its cloud-config from a web server.", fix
    if not spec.guest.base_url:
        fix = "Give the URL under which the nodes reach guest.server, such as http://172.16.1.10:8080/drover."
        yield _MISSING, "guest.base_url", "RancherOS fetches its cloud-config from a URL.", fix
