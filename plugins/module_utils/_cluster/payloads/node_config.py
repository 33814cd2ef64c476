"""The nodes' config.yaml beyond what the network's keys give: for all nodes, for a role and for a pool.

Rancher starts from machineGlobalConfig, and then lets each matching entry of machineSelectorConfig replace arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..._core.documents import Document, dig, filled
from ..._rancher.health import MACHINE_POOL_LABEL
from ..._rancher.node_labels import POOL_LABEL
from ..._spec.distributions import RKE2
from ..._spec.model import Spec

SELECTED = "machineSelectorConfig"
API_ARGUMENTS = "kube-apiserver-arg"
ALL, ROLE, POOL = "all", "role", "pool"  # whom an entry is for; a later one is more particular
ROLE_LABELS = {
    "etcd": "rke.cattle.io/etcd-role",
    "controlplane": "rke.cattle.io/control-plane-role",
    "worker": "rke.cattle.io/worker-role",
}


def security_config(spec: Spec) -> Document:
    """K3s has no profile. Rancher writes the policy to a file on each node, and passes its path."""
    profile = "cis" if spec.hardened and spec.distribution is RKE2 else ""
    return filled(
        {"profile": profile, "protect-kernel-defaults": spec.hardened, "audit-policy-file": spec.audit_policy}
    )


def admission_argument(spec: Spec) -> str:
    """Rancher's webhook adds it to machineGlobalConfig for a pod security template."""
    return f"admission-control-config-file=/etc/rancher/{spec.distribution}/config/rancher-psact.yaml"


def selected_configs(spec: Spec) -> list[Document]:
    pool_label = POOL_LABEL if spec.has_own_nodes else MACHINE_POOL_LABEL
    wanted = [({label: "true"}, getattr(spec.role_config, role)) for role, label in ROLE_LABELS.items()]
    wanted += [({pool_label: pool.name}, pool.config) for pool in sorted(spec.pools, key=lambda pool: pool.name)]
    return [
        {"machineLabelSelector": {"matchLabels": labels}, "config": with_pod_security(spec, config)}
        for labels, config in wanted
        if config
    ]


def with_pod_security(spec: Spec, config: Document) -> Document:
    """The entry's list replaces the one that the webhook has added to, which would turn pod security off."""
    given = config.get(API_ARGUMENTS)
    if given is None or not spec.pod_security:
        return dict(config)
    arguments = [admission_argument(spec), *(given if isinstance(given, list) else [given])]
    return {**config, API_ARGUMENTS: list(dict.fromkeys(arguments))}


def hides_pod_security(entry: Any) -> bool:
    given = dig(entry, "config", API_ARGUMENTS)
    return given is not None and "admission-control-config-file=" not in str(given)


def audience(entry: Any) -> tuple[str, str] | None:
    """The kind and the name of the nodes that an entry selects; None for any other selector."""
    selector = filled(dig(entry, "machineLabelSelector", default={}))
    if not selector:
        return ALL, ""
    if set(selector) != {"matchLabels"} or len(selector["matchLabels"]) != 1:
        return None
    ((label, value),) = selector["matchLabels"].items()
    roles = [role for role, role_label in ROLE_LABELS.items() if (label, value) == (role_label, "true")]
    return (ROLE, roles[0]) if roles else (POOL, value) if label in (POOL_LABEL, MACHINE_POOL_LABEL) else None


def rank(entry: Document) -> tuple[int, int, str]:
    """A higher one is to win."""
    kind, name = audience(entry) or (ALL, "")
    return (ALL, ROLE, POOL).index(kind), list(ROLE_LABELS).index(name) if kind == ROLE else 0, name


def is_ranked(entries: Sequence[Document], names: Iterable[str]) -> bool:
    """Whether, for each of these arguments, the entries that set it stand in the order of their ranks."""
    ranks = ([rank(entry) for entry in entries if name in dig(entry, "config", default={})] for name in names)
    return all(each == sorted(each) for each in ranks)


def claims_of(entries: Sequence[Document]) -> Iterator[str]:
    """For the mark: each argument with its audience."""
    for entry in entries:
        yield from (" ".join((*(audience(entry) or ()), name)) for name in entry["config"])


def merged_entries(others: Sequence[Document], ours: Sequence[Document], former: Sequence[str] = ()) -> list[Document]:
    """`others` with our arguments, and without those of the `former` claims that we no longer make.

    An entry keeps its place, unless a less particular one would then overrule an argument of ours.
    """
    gone = set(former) - set(claims_of(ours))
    merged = []
    for entry in others:
        config, prefix = dig(entry, "config", default={}), " ".join(audience(entry) or ("?",))
        kept = {name: value for name, value in config.items() if f"{prefix} {name}" not in gone}
        if kept or not config:
            merged.append({**entry, "config": kept} if config else entry)
    for entry in ours:
        audiences, meant = list(map(audience, merged)), audience(entry)
        if meant in audiences:
            last = max(index for index, other in enumerate(audiences) if other == meant)
            merged[last] = {**merged[last], "config": {**dig(merged[last], "config", default={}), **entry["config"]}}
        else:
            pools = [index for index, other in enumerate(audiences) if other and other[0] == POOL]
            merged.insert(pools[0] if pools and meant and meant[0] == ROLE else len(merged), entry)
    known = list(filter(audience, merged))
    if is_ranked(known, (name for entry in ours for name in entry["config"])):
        return merged
    ranked = iter(sorted(known, key=rank))
    return [next(ranked) if audience(entry) else entry for entry in merged]
