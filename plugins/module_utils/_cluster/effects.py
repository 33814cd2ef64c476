"""What a change does to the running nodes, by the table of costs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from .._core.compare import Difference
from .._core.documents import Document
from .._core.findings import INFO, WARNING, Finding
from .._core.wording import from_to, listed
from .._reconcile.settings.live import matches
from .._reconcile.settings.protections import Holds, holds_of
from .._spec.costs import BY_DRIVER_FIELD, COSTS, EVERY_VM, IN_PLACE, NEW_NODES, RESTARTS, Cost
from .._spec.distributions import RKE2
from .._spec.model import Pool, Spec
from .._vsphere.driver import DRIVER_DEFAULTS, REVISION_KEY, changed_fields
from .payloads.cluster import POOLS_PATH

_CNI_CHARTS = {f"rke2-{name}" for name in RKE2.cnis}
_MTU_FIELDS = {"mtu", "MTU", "vethuMTU", "flannel-conf"}


def provisioned_effect(changed: Sequence[Difference]) -> str:
    return _effect(_in_staying_pools(changed), (cost for cost in COSTS if cost.provisioned == RESTARTS))


def rke1_effect(changed: Sequence[Difference]) -> str:
    return _effect(changed, (cost for cost in COSTS if cost.rke1 == RESTARTS))


def _effect(changed: Sequence[Difference], restarting: Iterable[Cost]) -> str:
    fields = " ".join(cost.fields for cost in restarting)
    return RESTARTS if any(matches(".".join(path), fields) for path, old, new in changed) else IN_PLACE


def _in_staying_pools(changed: Sequence[Difference]) -> list[Difference]:
    """Without the fields of pools that come or go."""
    passing = {path[:4] for path, old, new in changed if path[:3] == POOLS_PATH and path[4:] == ("name",)}
    return [item for item in changed if item[0][:4] not in passing]


def stale_settings(spec: Spec, pool: Pool, live: Document, target: Document, holds: Holds) -> Iterator[str]:
    """The keys of the file for which a pool's driver fields differ, with old and new where those are no secret."""
    for field in changed_fields(live, target):
        cost = BY_DRIVER_FIELD.get(field)
        if field in pool.machine_overrides or not (cost or field == "cloudConfig"):
            yield f"machine_overrides.{field}"
        elif cost:
            yield from_to(cost.key.removeprefix("pools[]."), *(_as_typed(field, side) for side in (live, target)))
        else:
            yield from _guest_changes(holds, holds_of(spec)) or ["cloud-config"]


def _as_typed(field: str, config: Document) -> object:
    value = config.get(field) or DRIVER_DEFAULTS[field]
    if field == "cfgparam":
        return [item.partition("=")[2] for item in value if item.startswith(REVISION_KEY)]
    return f"{int(value) / 1024:g}" if field == "diskSize" and value.isdigit() else value


def _guest_changes(old: Holds, new: Holds) -> list[str]:
    """A mark that holds nothing may be from a release that kept nothing."""
    keys = [cost.key for cost in COSTS if cost.provisioned == EVERY_VM and old.get(cost.key) != new.get(cost.key)]
    return [from_to(key, old.get(key, []), new.get(key, [])) for key in keys if old]


def registration_findings(cluster: str, changed: Sequence[Difference]) -> Iterator[Finding]:
    for path, _old, new in _in_staying_pools(changed):
        if path[:3] == POOLS_PATH and (path[4] == "taints" or (path[4] == "labels" and new is None)):
            message = (
                "A node takes taints only when it joins, and keeps a label that was removed; present nodes stay so."
            )
            fix = "Change them with kubectl too, or rebuild the pool with a new revision."
            yield Finding("rancher/new-nodes-only", WARNING, f"{cluster}/{path[3]}", message, fix)


def cni_findings(cluster: str, changed: Sequence[Difference]) -> Iterator[Finding]:
    """What is still to happen once Rancher calls the change applied."""
    paths = [path[2:] for path, old, new in changed if path[:2] == ("spec", "rkeConfig")]
    in_charts = [path for path in paths if path[0] == "chartValues" and path[1:2] and path[1] in _CNI_CHARTS]
    for chart in sorted({path[1] for path in in_charts}):
        message = (
            f"Helm upgrades {chart} and restarts the pods that the change concerns, a few nodes at a time. "
            "Rancher does not wait for that, so the old settings may hold for some minutes after this run."
        )
        fix = f"Follow the job helm-install-{chart} in kube-system, and then the CNI's pods."
        yield Finding("cni/restarts", INFO, cluster, message, fix)
    in_config = [path for path in paths if path[0] == "machineGlobalConfig"]
    if any(path[-1] in _MTU_FIELDS for path in (*in_charts, *in_config)):
        message = "Running pods keep their old MTU, and flannel's VXLAN device keeps it until its node reboots."
        yield Finding("cni/old-mtu", WARNING, cluster, message, "Drain and reboot the nodes, one at a time.")


def no_ipv6_masquerade(version: str) -> Finding:
    message = f"This Rancher does not pass flannel-ipv6-masq on to {version}, so pods send from their own addresses."
    fix = "Route the pods' range to the nodes, or use a later release of Rancher and K3s, or rke2."
    return Finding("rancher/field-dropped", WARNING, "network.pod_cidr", message, fix)


def other_credential(cluster: str, pools: Sequence[str], credential: str) -> Finding:
    message = f"{listed(pools)} of {cluster} use the credential {listed([credential])}, which has another login."
    fix = "If that account's password has changed too, edit the cloud credential in Rancher."
    return Finding("vsphere/other-credential", WARNING, cluster, message, fix)


def other_port(where: str, stored: str, port: int) -> Finding:
    message = f"Rancher dials vCenter for this pool on port {stored}, not {port}, because its machine config says so."
    return Finding("rancher/new-nodes-only", WARNING, where, message, "Rebuild the pool with a new revision.")


def rke1_pool_effect(changed: Sequence[Difference]) -> str:
    fields = {path[0] for path, old, new in changed}
    return NEW_NODES if fields & {"nodeTaints", "nodeTemplateId"} else IN_PLACE


def rke1_new_nodes_only(where: str) -> Finding:
    message = "RKE1 applies a node template, labels and taints only to new nodes; the present ones stay as they are."
    fix = "To rebuild them, delete them in Rancher one at a time."
    return Finding("rancher/new-nodes-only", WARNING, where, message, fix)
