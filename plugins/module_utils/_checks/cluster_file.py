"""Pools, overrides and add-ons that cannot work, judged from the cluster file alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._core.documents import Document, dig
from .._core.errors import InputError
from .._core.findings import ERROR, INFO, WARNING, Finding
from .._core.text import shorten
from .._payloads import rke1
from .._payloads.machine import driver_fields, with_driver_overrides
from .._payloads.provisioned_cluster import ROLE_FIELDS
from .._spec.model import K3S, RKE1, RKE2, Pool, Spec
from .._spec.pool_values import ROLES
from .network import cni_findings, range_findings

# Changing these behind the plan's back would skip its checks and its consent.
_GUARDED = (("metadata", "name"), ("metadata", "namespace"), ("spec", "kubernetesVersion"))
_GUARDED_RKE1 = (("name",), (rke1.RKE_CONFIG, "kubernetesVersion"))
_GUARDED_IN_POOLS = ("quantity", "machineConfigRef", "dynamicSchemaSpec", *ROLE_FIELDS.values())
_MAX_HOSTNAME = 63


def file_findings(spec: Spec) -> list[Finding]:
    rules = (
        _pools,
        _machine_overrides,
        _rancher_overrides,
        _override_values,
        _cloud_provider,
        _registries,
        _extras,
        cni_findings,
        range_findings,
    )
    return [finding for rule in rules for finding in rule(spec)]


def _pools(spec: Spec) -> Iterator[Finding]:
    for index, pool in enumerate(spec.pools):
        if pool.count is None:
            message = f"This release builds only pools with a count, and {pool.name} has vms or a group."
            yield Finding("spec/unsupported-pool", ERROR, f"pools[{index}]", message, "Give the pool a count.")
        hostname = f"{rke1.hostname_prefix(spec.name, pool.name)}{pool.count or 1}"
        if spec.distribution == RKE1 and len(hostname) > _MAX_HOSTNAME:
            message = f"The host name {hostname} would have more than {_MAX_HOSTNAME} characters."
            yield Finding(
                "node/name-too-long",
                ERROR,
                f"pools[{index}].name",
                message,
                "Shorten the cluster's or the pool's name.",
            )
    for role in ROLES:
        counts = [pool.count for pool in spec.pools if role in pool.roles]
        if not counts:
            message = f"No pool has the role {role}, and Rancher waits for ever until all three roles exist."
            yield Finding("spec/missing-role", ERROR, "pools", message, f"Add {role} to a pool's roles.")
        elif all(count == 0 for count in counts):
            message = f"Every pool with the role {role} has a count of 0, so the cluster cannot become ready."
            yield Finding("spec/empty-role", WARNING, "pools", message, "Raise a count.")
    members = sum(pool.count or 0 for pool in spec.pools if "etcd" in pool.roles)
    if members and members % 2 == 0:
        message = f"{members} etcd members survive no more failures than {members - 1}."
        yield Finding("etcd/even-count", WARNING, "pools", message, "Use an odd number, such as 3.")


def _machine_overrides(spec: Spec) -> Iterator[Finding]:
    for index, pool in enumerate(spec.pools):
        overrides = (
            rke1.split_overrides(pool.machine_overrides)[1] if spec.distribution == RKE1 else pool.machine_overrides
        )
        for key, problem in _driver_problems(pool, overrides):
            message, fix = problem.rsplit(". ", 1)
            where = f"pools[{index}].machine_overrides.{shorten(key)}"
            yield Finding("spec/bad-override", ERROR, where, f"{message}.", fix)


def _driver_problems(pool: Pool, overrides: Document) -> Iterator[tuple[str, str]]:
    """Each override on its own, then together: the kind of VM decides which field can carry the cloud-config."""
    delivery = {key: value for key, value in overrides.items() if key in ("cloudConfig", "cloudinit", "creationType")}
    trials = [(key, {key: value}) for key, value in overrides.items() if key not in delivery]
    if delivery:
        trials.append((next(iter(delivery)), delivery))
    for key, trial in trials:
        try:
            with_driver_overrides(driver_fields(pool, "#cloud-config"), trial)
        except InputError as error:
            yield key, str(error)


def _rancher_overrides(spec: Spec) -> Iterator[Finding]:
    overrides = spec.rancher_overrides

    def bad(path: str, message: str, fix: str) -> Finding:
        return Finding("spec/bad-override", ERROR, f"rancher_overrides.{path}", message, fix)

    guarded = "It would change the cluster without the plan's checks.", "Use the cluster file's own key."
    path: tuple[str, ...]
    for path in _GUARDED_RKE1 if spec.distribution == RKE1 else _GUARDED:
        parent = dig(overrides, *path[:-1])
        if isinstance(parent, dict) and path[-1] in parent:
            yield bad(".".join(path), *guarded)
    containers = (
        [(rke1.RKE_CONFIG,)] if spec.distribution == RKE1 else [("metadata",), ("spec",), ("spec", "rkeConfig")]
    )
    for path in containers:
        parent = dig(overrides, *path[:-1])
        if isinstance(parent, dict) and not isinstance(parent.get(path[-1], {}), dict):
            yield bad(".".join(path), "This must be a mapping.", "Indent its keys under it, or remove it.")
    if spec.distribution == RKE1:
        return
    for key in sorted(set(overrides) - {"metadata", "spec"}):
        yield bad(shorten(key), f"Rancher's Cluster object has no top-level {shorten(key)}.", "Put it under spec.")
    config = dig(overrides, "spec", "rkeConfig")
    pools = config.get("machinePools", []) if isinstance(config, dict) else []
    for index, pool in enumerate(pools if isinstance(pools, list) else [None]):
        where = f"spec.rkeConfig.machinePools[{index}]"
        if not isinstance(pool, dict) or pool.get("name") not in [known.name for known in spec.pools]:
            yield bad(where, "This names no pool of the file.", "Give a list of mappings, each with a pool's name.")
        else:
            yield from (bad(f"{where}.{key}", *guarded) for key in _GUARDED_IN_POOLS if key in pool)


def _override_values(spec: Spec) -> Iterator[Finding]:
    def bad(path: tuple[str, ...], message: str, fix: str) -> Finding:
        return Finding("spec/bad-override", ERROR, ".".join(("rancher_overrides", *path)), message, fix)

    overrides = spec.rancher_overrides
    manifest = (rke1.RKE_CONFIG, "addons") if spec.distribution == RKE1 else ("spec", "rkeConfig", "additionalManifest")
    if not isinstance(dig(overrides, *manifest, default=""), str):
        yield bad(manifest, "Rancher takes manifests only as text.", "Put a | after the colon.")
    if spec.distribution == RKE1:
        provider = (rke1.RKE_CONFIG, "dns", "provider")
        if spec.hosts and (dig(overrides, *provider) or "coredns") != "coredns":
            message, fix = "hosts reaches the pods only through CoreDNS.", "Give those names to your own DNS."
            yield Finding("dns/hosts-ignored", WARNING, "hosts", message, fix)
        return
    path = ("spec", "rkeConfig", "machineGlobalConfig")
    config = dig(overrides, *path)
    for key, value in config.items() if isinstance(config, dict) else ():
        if not isinstance(value, (str, bool, list, type(None))):
            message = "Rancher silently drops a number or a mapping here."
            yield bad((*path, shorten(key)), message, "Put the value in quotes.")
    if spec.hosts and dig(overrides, "spec", "rkeConfig", "chartValues", "rke2-coredns", "servers"):
        message, fix = "Your CoreDNS servers replace those that carry hosts.", "Add a hosts plugin to them."
        yield Finding("dns/hosts-ignored", WARNING, "hosts", message, fix)


def _cloud_provider(spec: Spec) -> Iterator[Finding]:
    provider = spec.vsphere.cloud_provider
    if provider.username and provider.validate_certs and spec.distribution == RKE2:
        message = "The CPI and CSI trust only public authorities; with another certificate on vCenter, no node starts."
        fix = "Unless vCenter's certificate is a public one, set validate_certs: false."
        yield Finding("tls/cloud-provider-certificate", WARNING, "vsphere.cloud_provider.validate_certs", message, fix)
    if provider.username and spec.distribution == RKE2 and not re.search(r".[@\\].", provider.username):
        message = f"The CSI driver refuses a user name without a domain, such as {shorten(provider.username)}."
        fix = "Write it as user@vsphere.local."
        yield Finding("vsphere/user-without-domain", WARNING, "vsphere.cloud_provider.username", message, fix)
    if provider.username and spec.distribution == K3S:
        message, fix = "Rancher installs the vSphere CPI and CSI only on RKE2.", "Use rke2, or remove cloud_provider."
        yield Finding("vsphere/no-cloud-provider", ERROR, "vsphere.cloud_provider", message, fix)
    elif provider.username and spec.distribution == RKE2:
        message = "The CPI and CSI password is readable by whoever can read the Cluster object."
        fix = "Use a vCenter account with only the privileges that they need."
        yield Finding("vsphere/readable-password", INFO, "vsphere.cloud_provider", message, fix)


def _registries(spec: Spec) -> Iterator[Finding]:
    registries = spec.registries
    if spec.distribution == RKE1:
        for name in sorted(set(registries.mirrors) - {"docker.io"}):
            message, fix = f"Docker can mirror only docker.io, not {name}.", "Use registries.default, or rke2."
            yield Finding("runtime/mirror-ignored", WARNING, f"registries.mirrors.{name}", message, fix)
        return
    if "/" in registries.default and spec.distribution == RKE2:
        message = f"Only recent RKE2 releases start with a path in the default registry, as in {registries.default}."
        fix = f"For an older one, mirror docker.io to https://{registries.default.replace('/', '/v2/', 1)}."
        yield Finding("runtime/registry-path", WARNING, "registries.default", message, fix)
    for key, names in (("mirrors", registries.mirrors), ("auth", registries.auth)):
        for name in (name for name in names if "/" in name):
            message, fix = f"containerd looks a registry up by its host, not as {name}.", "Remove the path."
            yield Finding("runtime/registry-path", WARNING, f"registries.{key}.{name}", message, fix)


def _extras(spec: Spec) -> Iterator[Finding]:
    if any(url.password for url in spec.proxy.urls):
        message = "The proxy password is readable in Rancher's cluster object and on the nodes."
        yield Finding("proxy/readable-password", INFO, "proxy.password", message, "Use an account made for this.")
    if spec.distribution != RKE1:
        return
    if rke1.snapshot_interval_hours(spec.etcd.schedule) is None:
        message, fix = "RKE1 takes snapshots at an interval of whole hours.", "Write it as '0 */6 * * *'."
        yield Finding("etcd/schedule", ERROR, "etcd.schedule", message, fix)
    if not spec.etcd.s3.validate_certs:
        message, fix = "RKE1 always verifies the certificate of S3.", "Give its authority in etcd.s3.ca_certs."
        yield Finding("tls/ignored-setting", WARNING, "etcd.s3.validate_certs", message, fix)
