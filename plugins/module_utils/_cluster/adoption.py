"""Fits our payload to a cluster that Terraform or the UI has written, or writes beside us.

They put some settings in other places than we do, and leave out what Rancher assumes. Writing ours regardless would
restart the nodes at adoption, and later leave an edit overruled by their copy.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from .._core.compare import Path, differences, leaving_alone
from .._core.documents import Document, dig
from .._rancher.clusters import machine_pools, rke_config
from .._rancher.marks import Mark
from .._reconcile.settings.live import matches
from .._reconcile.settings.protections import UNSENT
from .._spec.costs import CONFIG
from .._spec.model import Network, Spec
from .._vsphere.vm_mark import short_digest
from .payloads.node_config import (
    ALL,
    SELECTED,
    audience,
    claims_of,
    merged_entries,
    selected_configs,
    with_pod_security,
)
from .payloads.reverse import ASSUMED_SCHEDULE

_GLOBAL, _CREDENTIAL = "machineGlobalConfig", "cloudCredentialSecretName"
_SHARED = "shared"  # among the claims: the list has other people's entries, unless it is that of the overrides
# What holds where a cluster says nothing.
ASSUMED: dict[str, Any] = {
    f"{CONFIG}.{_GLOBAL}.cni": "calico",
    f"{CONFIG}.{_GLOBAL}.cluster-cidr": Network().pod_cidr,
    f"{CONFIG}.{_GLOBAL}.service-cidr": Network().service_cidr,
    f"{CONFIG}.etcd.snapshotScheduleCron": ASSUMED_SCHEDULE,
    f"{CONFIG}.etcd.snapshotRetention": 5,
    f"{CONFIG}.etcd.s3.endpoint": "s3.amazonaws.com",
    f"{CONFIG}.upgradeStrategy.controlPlaneConcurrency": "1",
    f"{CONFIG}.upgradeStrategy.workerConcurrency": "1",
    f"{CONFIG}.chartValues.rancher-vsphere-cpi.vCenter.port": 443,
    f"{CONFIG}.chartValues.rancher-vsphere-csi.vCenter.port": 443,
}
# What we add so that a new cluster comes up. One that runs has shown that it can do without.
_PRECAUTIONS = f"""{CONFIG}.chartValues.*olerations {CONFIG}.{_GLOBAL}.cluster-dns {CONFIG}.networking.stackPreference
    {CONFIG}.{_GLOBAL}.flannel-ipv6-masq {CONFIG}.etcd.s3.retention"""


def needless_fields(spec: Spec, document: Document, live: Document) -> Iterator[tuple[Path, Any]]:
    """Those of ours that `live` lacks and does not need."""
    for path, old, new in differences(live, document):
        field = ".".join(path)
        is_asked = dig({_GLOBAL: spec.config, "chartValues": spec.chart_values}, *path[2:]) is not None
        is_needless = ASSUMED.get(field) == new or (matches(field, _PRECAUTIONS) and not is_asked)
        if not old and new and is_needless and dig(spec.rancher_overrides, *path) is None:
            yield path, new


def fitted(spec: Spec, document: Document, live: Document | None, mark: Mark) -> tuple[Document, dict[str, list[str]]]:
    """The payload, and what the mark is to hold for the next run."""
    document = copy.deepcopy(document)
    holds = {SELECTED: _fit_selected_configs(spec, document, live, mark)}
    if live is not None:
        _fit_credential(spec, document, live)
        # Left out from the adoption on, until the file gives them another value.
        needless = {
            f"{path[-1]} {short_digest([path, new])}": path for path, new in needless_fields(spec, document, live)
        }
        holds[UNSENT] = sorted(word for word in needless if not mark.name or word in mark.holds.get(UNSENT, ()))
        document = leaving_alone(document, live, {}, [needless[word] for word in holds[UNSENT]])
    return document, {key: held for key, held in holds.items() if held}


def _fit_selected_configs(spec: Spec, document: Document, live: Document | None, mark: Mark) -> list[str]:
    """Gives our claims. An argument for all nodes goes where the cluster has it, since an entry would win."""
    if rke_config(spec.rancher_overrides, SELECTED) is not None:
        return []
    config, former = rke_config(document), mark.holds.get(SELECTED, [])
    was_overridden = rke_config(mark.fields, SELECTED) is not None and not former
    others = [] if was_overridden else rke_config(live, SELECTED, default=[])
    for_all = {name for entry in others if audience(entry) == (ALL, "") for name in dig(entry, "config", default={})}
    moved = {name: value for name, value in config.get(_GLOBAL, {}).items() if name in for_all}
    for name in set(moved) - set(rke_config(mark.fields, _GLOBAL, default={})):
        del config[_GLOBAL][name]
    ours = [*([{"config": with_pod_security(spec, moved)}] if moved else []), *selected_configs(spec)]
    if not (ours or former):
        return []
    config[SELECTED] = merged_entries(others, ours, former)
    return [_SHARED, *sorted(claims_of(ours))]


def _fit_credential(spec: Spec, document: Document, live: Document) -> None:
    """Where every pool names the cluster's one credential, the pools get it, since theirs wins."""
    of_pools, of_cluster = (
        {pool.get(_CREDENTIAL) for pool in machine_pools(live).values()},
        live["spec"].get(_CREDENTIAL),
    )
    if (
        not spec.rancher.credential
        or len(of_pools) != 1
        or not all(of_pools)
        or of_cluster not in (None, "", *of_pools)
    ):
        return
    for pool in machine_pools(document).values():
        pool.setdefault(_CREDENTIAL, document["spec"].get(_CREDENTIAL))
    if not of_cluster:
        document["spec"].pop(_CREDENTIAL, None)
