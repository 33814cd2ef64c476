"""An RKE2 or K3s cluster object, reduced to the settings that someone chose, each where we would put it."""

from __future__ import annotations

import copy
import re

from ..._cluster.node_settings import FILES, without_ours
from ..._cluster.payloads.cluster import POD_SECURITY
from ..._cluster.payloads.node_config import (
    API_ARGUMENTS,
    SELECTED,
    audience,
    hides_pod_security,
    is_ranked,
    rank,
)
from ..._cluster.requests import REQUESTS
from ..._core.compare import without_pod_security
from ..._core.documents import Document, dig, without_nulls
from ..._rancher.clusters import global_config, machine_pools, rke_config
from ..._spec.costs import TIERS

CREDENTIAL = "cloudCredentialSecretName"
GLOBAL = "machineGlobalConfig"
_USUAL_ROLL = {"maxSurge": 1, "maxUnavailable": 0}
# What Rancher, we, or the tool that applied the object keep there for themselves.
_BOOKKEEPING = re.compile(
    r"(.*\.)?(cattle\.io|x-k8s\.io|drover\.rancher|helm\.sh|kubectl\.kubernetes\.io)/.*|app\.kubernetes\.io/managed-by"
)
_CHOSEN = re.compile(r"field\.cattle\.io/description|provisioning\.cattle\.io/(rke2-prime-enabled|.*autoscaler.*)")


def chosen_marks(marks: Document | None) -> Document:
    return {
        key: value for key, value in (marks or {}).items() if _CHOSEN.fullmatch(key) or not _BOOKKEEPING.fullmatch(key)
    }


def chosen_settings(cluster: Document) -> Document:
    spec = copy.deepcopy(without_nulls(without_ours(cluster)["spec"]))
    marks = {key: chosen_marks(cluster["metadata"].get(key)) for key in ("labels", "annotations")}
    config = spec["rkeConfig"]
    spec.pop("redeploySystemAgentGeneration", None)
    for counter in ("provisionGeneration", *(request.field for request in REQUESTS)):
        config.pop(counter, None)
    config[FILES] = without_pod_security(config.get(FILES, []))
    arguments = config.setdefault(GLOBAL, {})
    if API_ARGUMENTS in arguments:
        arguments[API_ARGUMENTS] = without_pod_security(arguments[API_ARGUMENTS])
    for tier in TIERS.values():
        drain = dig(config, "upgradeStrategy", f"{tier}DrainOptions", default={})
        hooks = {key: drain[key] for key in ("preDrainHooks", "postDrainHooks") if key in drain}
        told = {key: value for key, value in drain.items() if (key, value) != ("ignoreDaemonSets", True)}  # the default
        kept = told if drain.get("enabled") else hooks
        drain.clear()
        drain.update(without_nulls(kept))
    settings = {"metadata": {"name": cluster["metadata"]["name"], **marks}, "spec": spec}
    pools = machine_pools(settings).values()
    for pool in pools:
        pool.pop("dynamicSchemaSpec", None)
        pool["machineConfigRef"] = {key: pool["machineConfigRef"].get(key) for key in ("kind", "name")}
        blanks = (("machineOS", "linux"), ("displayName", pool["name"]), ("rollingUpdate", _USUAL_ROLL))
        for key in [key for key, value in pool.items() if (key, value) in blanks or value == "0s"]:
            del pool[key]
    shared = {pool.get(CREDENTIAL) or spec.get(CREDENTIAL) for pool in pools}
    if len(shared) == 1 and (spec.get(CREDENTIAL) or next(iter(shared))) in shared:
        spec[CREDENTIAL] = shared.pop()
        for pool in pools:
            pool.pop(CREDENTIAL, None)
    return settings


def in_our_places(settings: Document) -> Document | None:
    """With all that is for every node in machineGlobalConfig. None if only Rancher's own list can say who gets what."""
    entries = [entry for entry in rke_config(settings, SELECTED, default=[]) if entry.get("config")]
    audiences = list(map(audience, entries))
    if None in audiences or len(set(audiences)) < len(audiences):
        return None
    if not is_ranked(entries, (name for entry in entries for name in entry["config"])):
        return None
    # One key could not show both values, and removing it would bring back the hidden one.
    if any(rank(entry)[0] == 0 and entry["config"].keys() & rke_config(settings, GLOBAL).keys() for entry in entries):
        return None
    if settings["spec"].get(POD_SECURITY) and any(map(hides_pod_security, entries)):
        return None
    moved, ordered = copy.deepcopy(settings), sorted(entries, key=rank)
    rke_config(moved).update({GLOBAL: global_config(settings), SELECTED: [item for item in ordered if rank(item)[0]]})
    return moved
