"""Roles, sizes, names and labels of the pools."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._cluster.payloads.tolerations import CONTROL_PLANE, ETCD
from ..._core.findings import Problem, error, warning
from ..._core.text import shorten
from ..._rancher.node_labels import taint_text
from ..._rke1.payloads import hostname_prefix
from ..._rule_engine.rule import Facts, rule
from ..._spec.distributions import RKE1, RKE2, Distribution
from ..._spec.members import named_vms, size_of
from ..._spec.model import Pool
from ..._spec.readers.pool_values import ROLES, Taint
from ..._vsphere.driver import split_overrides

_MAX_HOSTNAME = 63
_RANDOM_SUFFIX = "xxxxx-xxxxx"
_DISK_GB = (4, 20)
_KUBERNETES_LABEL = re.compile(r"(.*\.)?(kubernetes|k8s)\.io/.*")
_KUBELET_MAY_SET = re.compile(
    r"(.*\.)?(kubelet|node)\.kubernetes\.io/.*|kubernetes\.io/(hostname|arch|os)"
    r"|beta\.kubernetes\.io/(arch|os|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io/(region|zone)"
)


@rule("spec/missing-role")
def missing_role(facts: Facts) -> Iterator[Problem]:
    """No pool has one of the roles etcd, controlplane and worker."""
    for role in ROLES:
        if not any(role in pool.roles for pool in facts.spec.pools):
            message = f"No pool has the role {role}, and Rancher waits for ever until all three roles exist."
            yield error("pools", message, f"Add {role} to a pool's roles.")


@rule("spec/empty-role")
def empty_role(facts: Facts) -> Iterator[Problem]:
    """Every pool with one of the roles is empty."""
    for role in ROLES:
        if {size_of(pool) for pool in facts.spec.pools if role in pool.roles} == {0}:
            message = f"Every pool with the role {role} has a count of 0, so the cluster cannot become ready."
            yield warning("pools", message, "Raise a count.")


@rule("etcd/even-count")
def even_count(facts: Facts) -> Iterator[Problem]:
    """An even number of etcd members survives no more failures than one fewer."""
    sizes = [size_of(pool) for pool in facts.spec.pools if "etcd" in pool.roles]
    members = sum(filter(None, sizes))
    if members and members % 2 == 0 and None not in sizes:
        message = f"{members} etcd members survive no more failures than {members - 1}."
        yield warning("pools", message, f"Use an odd number, such as {members + 1}.")


@rule("node/name-too-long")
def name_too_long(facts: Facts) -> Iterator[Problem]:
    """A node's name would have more than 63 characters. RKE1 refuses it; for RKE2 and K3s Rancher cuts it short."""
    spec = facts.spec
    for index, pool in enumerate(spec.pools):
        suffix = pool.count or 1 if spec.distribution is RKE1 else _RANDOM_SUFFIX
        hostname = f"{hostname_prefix(spec.name, pool.name)}{suffix}"
        if pool.count is not None and len(hostname) > _MAX_HOSTNAME:
            message = f"The host name {hostname} would have more than {_MAX_HOSTNAME} characters"
            fix = f"Shorten the cluster's or the pool's name by {len(hostname) - _MAX_HOSTNAME}."
            if spec.distribution is RKE1:
                yield error(f"pools[{index}].name", f"{message}.", fix)
            else:
                yield warning(f"pools[{index}].name", f"{message}, so Rancher cuts it short.", fix)
    for where, _pool, vm in named_vms(spec):
        if len(vm.name) > _MAX_HOSTNAME:
            message = f"{shorten(vm.name)} has more than {_MAX_HOSTNAME} characters, too many for a node's name."
            yield error(f"{where}.name", message, "Shorten it.")


@rule("node/bad-name")
def bad_name(facts: Facts) -> Iterator[Problem]:
    """A VM has no name, the name of another, or one that Kubernetes refuses for a node."""
    first: dict[str, str] = {}
    for where, _pool, vm in named_vms(facts.spec):
        name = shorten(vm.name)
        if not name:
            yield error(f"{where}.name", "The VM has no name.", "Add one, such as db-1.")
        elif first.setdefault(vm.name, where) != where:
            yield error(f"{where}.name", f"{first[vm.name]} is named {name} too.", "Rename one.")
        elif "_" in vm.name:
            message = f"Kubernetes refuses a node name with an underscore, such as {name}."
            yield error(f"{where}.name", message, f"Write {name.replace('_', '-')}.")


def _size(pool: Pool, field: str, default: int) -> int:
    """`machine_overrides` has the last word."""
    typed = str(split_overrides(pool.machine_overrides)[1].get(field))
    return int(typed) if re.fullmatch(r"[0-9]{1,9}", typed) else default


@rule("node/too-small")
def too_small(facts: Facts) -> Iterator[Problem]:
    """A pool's VMs have too little memory or disk, or too few CPUs, for their roles."""
    distribution = facts.spec.distribution
    for index, pool in enumerate(facts.spec.pools):
        if not size_of(pool):
            continue
        where, server = f"pools[{index}]", pool.roles != ("worker",)
        kind = f"{distribution} {'server' if server else 'worker'}"
        memory = _size(pool, "memorySize", pool.memory_mb)
        least, enough = distribution.server_memory if server else distribution.worker_memory
        if memory < enough:
            message = f"{memory} MB of memory is too little for the {kind}s of the pool {pool.name}."
            found = error if memory < least else warning
            yield found(f"{where}.memory_mb", message, f"Give them {enough} at least; {2 * enough} is usual.")
        disk = _size(pool, "diskSize", pool.disk_gb * 1024) / 1024
        least, enough = _DISK_GB
        if round(disk) < enough:
            message = f"A disk of {disk:.3g} GB is soon filled by the images and logs of the pool {pool.name}."
            message += "" if pool.vsphere.iso_url else " A clone has more only if its template has."
            found = error if disk < least and pool.vsphere.iso_url else warning
            yield found(f"{where}.disk_gb", message, f"Give it {enough} at least; {2 * enough} is usual.")
        if distribution is RKE2 and "controlplane" in pool.roles and _size(pool, "cpuCount", pool.cpus) < 2:
            message = (
                f"RKE2's own pods ask for more than the one CPU of the pool {pool.name}, so some may stay pending."
            )
            yield warning(f"{where}.cpus", message, "Give it 2 at least.")


def _bars_system_pods(taint: Taint, distribution: Distribution) -> bool:
    tolerated = [(CONTROL_PLANE, "NoSchedule"), *([(ETCD, "NoExecute")] if distribution.charts else [])]
    harmless = taint.effect == "PreferNoSchedule" or taint.key == "CriticalAddonsOnly"
    return not harmless and (taint.key, taint.effect) not in tolerated


@rule("node/control-plane-tainted")
def control_plane_tainted(facts: Facts) -> Iterator[Problem]:
    """Every control plane node has a taint that keeps out what must run before workers can join. Not on RKE1."""
    distribution = facts.spec.distribution
    barring = {
        index: [taint for taint in pool.taints if _bars_system_pods(taint, distribution)]
        for index, pool in enumerate(facts.spec.pools)
        if "controlplane" in pool.roles and size_of(pool) != 0
    }
    if distribution.provisioned and barring and all(barring.values()):
        index = min(barring)
        barred = "the Helm jobs that install and upgrade the CNI" if distribution.charts else "CoreDNS"
        message = (
            f"The taint {shorten(taint_text(barring[index][0]))} keeps {barred} off the control plane, "
            "and Rancher lets no worker join a new cluster before that has run."
        )
        fix = "Use CriticalAddonsOnly=true:NoExecute, or none: Rancher itself taints nodes without the role worker."
        yield error(f"pools[{index}].taints", message, fix)


@rule("node/reserved-label")
def reserved_label(facts: Facts) -> Iterator[Problem]:
    """A pool's label is one that Rancher keeps for itself (RKE1), or with which the kubelet does not start."""
    on_rke1 = facts.spec.distribution is RKE1
    for index, pool in enumerate(facts.spec.pools):
        for key in pool.labels:
            where, name = f"pools[{index}].labels.{shorten(key)}", key.rpartition("/")[2]
            if on_rke1 and "cattle.io/" in key:
                message = f"On RKE1, Rancher ignores changes to a label with cattle.io/ in its key, as {shorten(key)}."
                yield error(where, message, f"Use a key of your own, such as example.com/{name}.")
            elif not on_rke1 and _KUBERNETES_LABEL.fullmatch(key) and not _KUBELET_MAY_SET.fullmatch(key):
                message = f"The kubelet may not give itself the label {shorten(key)}, and refuses to start with it."
                yield error(where, message, f"Use node.kubernetes.io/{name}, or set it with kubectl afterwards.")
