"""Who a node's peers are, as far as the cluster file, the inventory and this run can tell."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._node import needs
from ..module_utils._spec.model import Pool, Spec

Variable = Callable[[str], Any]
# The node role sets this on each host that it has reached.
_REPORT = "__node_report"


def own_pool(spec: Spec, variable: Variable, named: str) -> Pool | None:
    return needs.pool_of(spec, str(variable("inventory_hostname")), ["all", *(variable("group_names") or ())], named)


def peers(spec: Spec, variable: Variable, listed: Iterable[str]) -> list[dict[str, Any]]:
    """A host of another cluster may be among those listed, and hosts outside --limit are only in their groups."""
    hostvars, groups = variable("hostvars"), variable("groups")
    pooled = {name: pool for pool in spec.pools if pool.group for name in groups.get(pool.group, ())}
    by_name = {pool.name: pool for pool in spec.pools}
    found = needs.vm_peers(spec)
    vms = {peer["name"] for peer in found}
    me = str(variable("inventory_hostname"))
    for name in dict.fromkeys([*listed, *pooled]):
        theirs = hostvars.get(name) if name in hostvars else {}
        dialled = str(_get(theirs, "ansible_host") or name)
        if report := _get(theirs, _REPORT):
            if report["cluster"] == spec.name:
                addresses = needs.cluster_addresses(spec, report["addresses"], dialled)
                found.append(needs.peer(name, report["roles"], addresses or [dialled]))
        elif name in pooled:
            found.append(needs.peer(name, needs.roles_of(pooled[name]), [dialled]))
        elif name not in vms and not _is_of_another_cluster(spec, theirs):
            pool = by_name.get(_get(theirs, "node_pool"))
            if pool or (me not in pooled and me not in vms):  # where pools name their hosts, the others are strangers
                found.append(needs.peer(name, needs.roles_of(pool), [dialled]))
    return found


def _is_of_another_cluster(spec: Spec, theirs: Mapping[str, Any]) -> bool:
    cluster = _get(theirs, "node_spec") or _get(theirs, "rancher_cluster")
    return isinstance(cluster, Mapping) and _get(cluster, "name") not in (None, spec.name)


def _get(variables: Mapping[str, Any], name: str) -> Any:
    try:
        return variables.get(name) or None
    except AnsibleError:  # its message may quote a whole cluster file
        return None
