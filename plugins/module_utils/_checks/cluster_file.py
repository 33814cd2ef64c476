"""Pools, overrides and add-ons that cannot work, judged from the cluster file alone."""

from __future__ import annotations

from collections.abc import Iterator

from .._core.documents import dig
from .._core.errors import InputError
from .._core.findings import ERROR, INFO, WARNING, Finding
from .._payloads import rke1
from .._payloads.machine import driver_fields, with_driver_overrides
from .._payloads.provisioned_cluster import ROLE_FIELDS
from .._spec.model import K3S, RKE1, Spec
from .._spec.pool_values import ROLES
from .network import cni_findings, range_findings

# Changing these behind the plan's back would skip its checks and its consent.
_GUARDED = (("metadata", "name"), ("metadata", "namespace"), ("spec", "kubernetesVersion"))
_GUARDED_RKE1 = (("name",), (rke1.RKE_CONFIG, "kubernetesVersion"))
_GUARDED_IN_POOLS = ("quantity", "machineConfigRef", "dynamicSchemaSpec", *ROLE_FIELDS.values())


def file_findings(spec: Spec) -> list[Finding]:
    rules = (_pools, _machine_overrides, _rancher_overrides, _extras, cni_findings, range_findings)
    return [finding for rule in rules for finding in rule(spec)]


def _pools(spec: Spec) -> Iterator[Finding]:
    for index, pool in enumerate(spec.pools):
        if pool.count is None:
            message = f"This release builds only pools with a count, and {pool.name} has vms or a group."
            yield Finding("spec/unsupported-pool", ERROR, f"pools[{index}]", message, "Give the pool a count.")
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
        for key, value in overrides.items():
            kind = {"creationType": overrides["creationType"]} if overrides.get("creationType") else {}
            try:
                with_driver_overrides(driver_fields(pool), {**kind, key: value})
            except InputError as error:
                message, fix = str(error).split(". ", 1)
                yield Finding("spec/bad-override", ERROR, f"pools[{index}].machine_overrides.{key}", f"{message}.", fix)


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
        yield bad(key, f"Rancher's Cluster object has no top-level {key}.", "Put it under spec.")
    config = dig(overrides, "spec", "rkeConfig")
    pools = config.get("machinePools", []) if isinstance(config, dict) else []
    for index, pool in enumerate(pools if isinstance(pools, list) else [None]):
        where = f"spec.rkeConfig.machinePools[{index}]"
        if not isinstance(pool, dict) or pool.get("name") not in [known.name for known in spec.pools]:
            yield bad(where, "This names no pool of the file.", "Give a list of mappings, each with a pool's name.")
        else:
            yield from (bad(f"{where}.{key}", *guarded) for key in _GUARDED_IN_POOLS if key in pool)


def _extras(spec: Spec) -> Iterator[Finding]:
    if spec.vsphere.cloud_provider.username and spec.distribution == K3S:
        message, fix = "Rancher installs the vSphere CPI and CSI only on RKE2.", "Use rke2, or remove cloud_provider."
        yield Finding("vsphere/no-cloud-provider", ERROR, "vsphere.cloud_provider", message, fix)
    elif spec.vsphere.cloud_provider.username and spec.distribution != RKE1:
        message = "The CPI and CSI password is readable by whoever can read the Cluster object."
        fix = "Use a vCenter account with only the privileges that they need."
        yield Finding("vsphere/readable-password", INFO, "vsphere.cloud_provider", message, fix)
    if any(url.password for url in spec.proxy.urls):
        message = "The proxy password is readable in Rancher's cluster object and on the nodes."
        yield Finding("proxy/readable-password", INFO, "proxy.password", message, "Use an account made for this.")
    if spec.distribution != RKE1:
        return
    if rke1.snapshot_interval_hours(spec.etcd.schedule) is None:
        message, fix = "RKE1 takes snapshots at an interval of whole hours.", "Write it as '0 */6 * * *'."
        yield Finding("etcd/schedule", ERROR, "etcd.schedule", message, fix)
    for name in sorted(set(spec.registries.mirrors) - {"docker.io"}):
        message, fix = f"Docker can mirror only docker.io, not {name}.", "Use registries.default, or rke2."
        yield Finding("runtime/mirror-ignored", WARNING, f"registries.mirrors.{name}", message, fix)
