"""Which node in Rancher is which host, and whether the cluster survives losing one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .._core.findings import Finding, declare
from .._core.wording import listed
from .._rancher.members import CustomNode
from .._rancher.node_labels import HOST_LABEL, host_label, taint_text
from .._reconcile.changes import Change
from .._reconcile.moves import ROLES_CANNOT_CHANGE
from .._reconcile.quorum import last_of_role, quorum_findings
from .._spec.consent import MAY_DELETE, Consent
from .._spec.distributions import Distribution
from .._spec.model import Pool
from .._spec.readers.pool_values import ROLES

NEW_NODES_ONLY = declare("rancher/new-nodes-only", "The change does not reach present nodes.")
ROLE_MISSING = declare(
    "node/role-missing", "No node has one of the three roles. An error for a new cluster that is waited for."
)
LEFT_BEHIND = declare("node/left-behind", "What stays on a host after its removal.")


@dataclass(frozen=True)
class Host:
    name: str  # in the inventory
    pool: Pool
    address: str = ""
    in_run: bool = True  # not left out by --limit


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


def host_is_named(consent: Consent, name: str) -> bool:
    return host_label(name) in map(host_label, consent.deleted_hosts)


def node_is_named(consent: Consent, node: CustomNode) -> bool:
    """By its host; or, after the cluster's name, as Rancher calls it."""
    by_host = node.labels.get(HOST_LABEL, "") in map(host_label, consent.deleted_hosts)
    return by_host or bool({node.name, node.id} & set(consent.named(MAY_DELETE)))


def missing_roles(held: Iterable[Sequence[str]]) -> list[str]:
    """Rancher starts nothing until each role has a node."""
    present = {role for roles in held for role in roles}
    return [role for role in ROLES if role not in present]


def registering(where: str, pool: Pool) -> Change:
    return Change("node", where, "register", differences=[(("roles",), None, list(pool.roles))])


def registered_findings(where: str, pool: Pool, node: CustomNode) -> Iterator[Finding]:
    """Where the file asks of a node what it could only take when it joined."""
    if set(node.roles) != set(pool.roles):
        message = (
            f"The node has the roles {', '.join(node.roles) or 'none'}, and cannot change them safely to "
            f"{', '.join(pool.roles)}."
        )
        fix = f"Keep its roles; or remove it with rancher_delete: [{where}], reinstall it and add it anew."
        yield ROLES_CANNOT_CHANGE.error(where, message, fix)
    labels = [key for key, value in pool.labels.items() if node.labels.get(key) != value]
    taints = sorted(set(map(taint_text, pool.taints)) ^ set(node.taints))
    if labels or taints:
        differing = ", ".join([*labels, *taints][:5])
        message = f"A node takes labels and taints when it joins, and this one differs in {differing}."
        yield NEW_NODES_ONLY.info(where, message, "Change them with kubectl too.")


def loss_findings(
    cluster: str, node: CustomNode, nodes: Sequence[CustomNode], *, for_good: bool = True
) -> Iterator[Finding]:
    if not node.joined:
        return
    where = f"{cluster}/{node.title}"
    others = [other for other in nodes if other.id != node.id and other.joined]
    for role in ("etcd", "controlplane"):
        if for_good and role in node.roles and not any(role in other.roles and not other.leaving for other in others):
            yield last_of_role(where, role)
            return
    if node.etcd:
        members = [*(other for other in others if other.etcd), node]
        yield from quorum_findings(where, node.title, members, is_healthy=node.healthy, for_good=for_good)


def left_on_hosts(where: str, names: Sequence[str], distribution: Distribution) -> Finding:
    if distribution.docker:
        stays = "Docker, the proxy and firewall settings, and any containers and data that Rancher does not clean up"
        fix = "Reinstall a host, or remove its containers, /etc/kubernetes and /var/lib/etcd, before it joins again."
    else:
        stays = (
            f"{distribution} with its data and running containers, Rancher's agent, and the proxy and firewall settings"
        )
        fix = f"Before a host joins again, run rancher-system-agent-uninstall.sh and {distribution}'s uninstall script."
    return LEFT_BEHIND.info(where, f"On {listed(names, 160)} these stay: {stays}.", fix)
