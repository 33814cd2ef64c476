"""Which node in Rancher is which host, and whether the cluster survives losing one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .._core.findings import ERROR, INFO, Finding
from .._core.wording import listed
from .._rancher.members import CustomNode
from .._rancher.node_labels import HOST_LABEL, host_label, taint_text
from .._reconcile.moves import last_of_role
from .._spec.distributions import Distribution
from .._spec.model import Pool
from .._spec.readers.pool_values import ROLES


@dataclass(frozen=True)
class Host:
    name: str  # in the inventory
    pool: Pool
    address: str = ""
    in_run: bool = True  # not left out by --limit


def title(node: CustomNode) -> str:
    """The name under which the user knows it."""
    return node.labels.get(HOST_LABEL) or node.name


def _short(name: str) -> str:
    return name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0].lower()


def pair(hosts: Sequence[Host], nodes: Sequence[CustomNode]) -> dict[str, CustomNode]:
    """By host. Our label decides; a node that joined by hand, or was renamed, goes by its address and then its name."""
    ways: tuple[tuple[Callable[[Host], str], Callable[[CustomNode], str]], ...] = (
        (lambda host: host_label(host.name), lambda node: node.labels.get(HOST_LABEL, "")),
        (lambda host: host.address or host.name, lambda node: node.address),
        (lambda host: host.name.lower(), lambda node: node.name.lower()),
        # Only without a label: a.one.example.com must not pass for a.two.example.com.
        (lambda host: _short(host.name), lambda node: "" if HOST_LABEL in node.labels else _short(node.name)),
    )
    paired: dict[str, CustomNode] = {}
    for of_host, of_node in ways:
        taken = {node.id for node in paired.values()}
        free = {of_node(node): node for node in sorted(nodes, key=lambda node: node.healthy) if node.id not in taken}
        for host in hosts:
            if host.name not in paired and of_host(host) in free:
                paired[host.name] = free.pop(of_host(host))
    return paired


class Named:
    """The hosts of one cluster that a consent list names, as cluster/host or by the inventory name alone."""

    def __init__(self, cluster: str, words: Iterable[str]) -> None:
        cleaned = [word.strip() for word in words]
        self.qualified = {word.removeprefix(f"{cluster}/") for word in cleaned if word.startswith(f"{cluster}/")}
        self._hosts = {host_label(name) for name in (*self.qualified, *(word for word in cleaned if "/" not in word))}

    def host(self, name: str) -> bool:
        return host_label(name) in self._hosts

    def node(self, node: CustomNode) -> bool:
        return node.labels.get(HOST_LABEL) in self._hosts or bool({node.name, node.id} & self.qualified)


def missing_roles(held: Iterable[Sequence[str]]) -> list[str]:
    """Rancher starts nothing until each role has a node."""
    present = {role for roles in held for role in roles}
    return [role for role in ROLES if role not in present]


def registered_findings(where: str, pool: Pool, node: CustomNode) -> Iterator[Finding]:
    """Where the file asks of a node what it could only take when it joined."""
    if set(node.roles) != set(pool.roles):
        message = (
            f"The node has the roles {', '.join(node.roles) or 'none'}, and cannot change them safely to "
            f"{', '.join(pool.roles)}."
        )
        fix = f"Keep its roles; or remove it with rancher_delete: [{where}], reinstall it and add it anew."
        yield Finding("rancher/roles-cannot-change", ERROR, where, message, fix)
    labels = [key for key, value in pool.labels.items() if node.labels.get(key) != value]
    taints = sorted(set(map(taint_text, pool.taints)) ^ set(node.taints))
    if labels or taints:
        differing = ", ".join([*labels, *taints][:5])
        message = f"A node takes labels and taints when it joins, and this one differs in {differing}."
        yield Finding("rancher/new-nodes-only", INFO, where, message, "Change them with kubectl too.")


def loss_findings(
    cluster: str, node: CustomNode, nodes: Sequence[CustomNode], *, for_good: bool = True
) -> Iterator[Finding]:
    """Judged on live members. A node that only restarts stays a member, and may be the only one."""
    if not node.joined:
        return
    where = f"{cluster}/{title(node)}"
    others = [other for other in nodes if other.id != node.id and other.joined]
    for role in ("etcd", "controlplane"):
        if for_good and role in node.roles and not any(role in other.roles and not other.leaving for other in others):
            yield last_of_role(where, role)
            return
    rest = [other for other in others if other.etcd]
    left = sum(other.healthy for other in rest)
    has_quorum = left + node.healthy > (len(rest) + 1) // 2
    if for_good:
        safe = has_quorum and left > len(rest) // 2
    else:
        safe = left == len(rest) or not node.healthy or left > (len(rest) + 1) // 2
    if node.etcd and not safe:
        sick = ", ".join(title(other) for other in (*rest, node) if not other.healthy)
        healthy = f"{left + node.healthy} of {len(rest) + 1} etcd members are healthy"
        message = f"{healthy}, so losing {title(node)} could cost quorum."
        yield Finding("etcd/quorum", ERROR, where, message, f"Repair {sick} first.")


def left_on_hosts(where: str, names: Sequence[str], distribution: Distribution) -> Finding:
    if distribution.docker:
        stays = "Docker, the proxy and firewall settings, and any containers and data that Rancher does not clean up"
        fix = "Reinstall a host, or remove its containers, /etc/kubernetes and /var/lib/etcd, before it joins again."
    else:
        stays = (
            f"{distribution} with its data and running containers, Rancher's agent, and the proxy and firewall settings"
        )
        fix = f"Before a host joins again, run rancher-system-agent-uninstall.sh and {distribution}'s uninstall script."
    return Finding("node/left-behind", INFO, where, f"On {listed(names, 160)} these stay: {stays}.", fix)
