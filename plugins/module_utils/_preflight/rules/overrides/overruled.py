"""Keys of the cluster file that an override would overrule: each payload is built without the overrides, and with."""

from __future__ import annotations

import contextlib
import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...._cluster.payloads.cluster import References, machine_pool, provisioned_cluster
from ...._cluster.payloads.node_config import ALL, SELECTED, audience, hides_pod_security
from ...._core.compare import Path, differences, same, with_overrides
from ...._core.documents import Document, dig, overlay
from ...._core.errors import InputError
from ...._core.wording import key_name
from ...._eks.payloads import eks_cluster, node_group
from ...._rancher.clusters import rke_config, variables_of
from ...._rancher.logins import Vcenter
from ...._rke1.payloads import docker_engine, rke1_cluster
from ...._spec.applicability import configs_of
from ...._spec.distributions import RKE1
from ...._spec.key_fields import (
    CLUSTER_FIELDS,
    DERIVED_FIELDS,
    POOL_FIELDS,
    SWITCHES,
    free_form_key,
    keys_setting,
    within_frame,
)
from ...._spec.model import Endpoints, Pool, Spec
from ...._spec.readers.no_proxy_entries import portable_entries
from ...._spec.readers.proxy_url import parse_proxy_url
from ...._vsphere.driver import REVISION_KEY, changed_fields, driver_fields, split_overrides, with_driver_overrides

_SIZES = {"cpuCount": "cpus", "memorySize": "memory_mb", "diskSize": "disk_gb"}
_OF_THE_VM = {
    "tag": "tags",
    "vappProperty": "vapp.properties",
    "vappIpallocationpolicy": "vapp.ip_allocation",
    "vappIpprotocol": "vapp.ip_protocol",
    "vappTransport": "vapp.transport",
}
_PLACEMENT = {
    **{name: (name,) for name in ("datacenter", "datastore", "folder", "network")},
    "datastoreCluster": ("datastore_cluster", "datastore"),  # it wins over a datastore
    "pool": ("resource_pool",),
    "hostsystem": ("host",),
    "cloneFrom": ("template",),
    "contentLibrary": ("content_library",),
    "boot2dockerUrl": ("iso_url",),
}
_TURNED_ON = ("true", "wireguard", "wireguard-native")


@dataclass(frozen=True)
class Overruled:
    key: str
    override: str


def overruled(spec: Spec, endpoints: Endpoints) -> list[Overruled]:
    """The overrides must be well formed."""
    found = list(_in_cluster(spec, endpoints))
    for index, pool in enumerate(spec.pools):
        if pool.machine_overrides and pool.count is not None:
            for key, path in _in_pool(spec, endpoints, pool):
                found.append((key.format(f"pools[{index}]"), (f"pools[{index}].machine_overrides", *path)))
    return [Overruled(key, ".".join(map(key_name, path))) for key, path in found if _is_named(spec, key)]


def _is_named(spec: Spec, key: str) -> bool:
    is_free_form = key.startswith(("config.", "role_config.", "chart_values.", "rancher.agent_env."))
    is_free_form |= "].config." in key
    return key in spec.named or is_free_form or (key == "pod_security" and spec.hardened)


def clashes(spec: Spec, endpoints: Endpoints) -> Iterator[Overruled]:
    """Where `config` or `chart_values` differ from what we derive. Whoever lists tolerations knows better."""
    configs = [(where, config) for where, config, roles in configs_of(spec) if config]
    if not (configs or spec.chart_values):
        return
    ours = rke_config(_payload(replace(spec, config={}, chart_values={}, rancher_overrides={}), endpoints))
    given = [(where, "machineGlobalConfig", config) for where, config in configs]
    for where, field, values in [*given, ("chart_values", "chartValues", spec.chart_values)]:
        for path, old, new in differences(ours, overlay(ours, {field: values})):
            keys = _keys(CLUSTER_FIELDS | DERIVED_FIELDS, path, old, new)
            is_derived = old is not None and not (_agree(path[-1], old, new) or path[-1].endswith("olerations"))
            if is_derived or any(key in spec.named for key in keys if old is None):
                yield Overruled("".join(keys[:1]), ".".join((where, *map(key_name, path[1:]))))


def _payload(spec: Spec, endpoints: Endpoints) -> Document:
    vcenter, credential = Vcenter(endpoints.vcenter), spec.rancher.credential
    if spec.distribution.hosted:
        return eks_cluster(spec, "", credential, endpoints, [])
    if spec.distribution is RKE1:
        return rke1_cluster(spec, "", endpoints, vcenter, keep_corefile=False)
    logins = dict.fromkeys(spec.registries.auth, "ours")
    references = References("", endpoints, vcenter, credential, "ours", logins)
    pools = [machine_pool(pool, "", 0) for pool in spec.pools]
    payload = provisioned_cluster(spec, references, pools)
    payload["spec"]["rkeConfig"]["machineGlobalConfig"]["cluster-domain"] = (
        spec.network.cluster_domain
    )  # also if it is the default
    return payload


def _in_cluster(spec: Spec, endpoints: Endpoints) -> Iterator[tuple[str, Path]]:
    if not spec.rancher_overrides:
        return
    ours, names = _payload(replace(spec, rancher_overrides={}), endpoints), [pool.name for pool in spec.pools]
    for path, old, new in differences(ours, with_overrides(ours, spec.rancher_overrides)):
        field = within_frame(path)
        if key := free_form_key(spec, field):
            keys = [] if _agree(field[-1], old, new) else [key]
        elif field[0] == "agentEnvVars" and field[1:2] in (("http_proxy",), ("https_proxy",)):  # curl prefers these
            name = field[1].upper()
            derived = variables_of(ours["spec"]).get(name)
            keys = _proxy_keys(spec, endpoints, name, derived, new) if field[2:] == ("value",) else []
        elif field[0] == "agentEnvVars":
            keys = _proxy_keys(spec, endpoints, field[1], old, new) if field[2:] == ("value",) else []
        elif field[0] == "machinePools" and field[2:] and field[1] in names:
            pool = f"pools[{names.index(field[1])}]"
            keys = [key.format(pool) for key in _keys(POOL_FIELDS, field[2:], old, new)]
        else:
            keys = _keys(CLUSTER_FIELDS, field, old, new)
        yield from ((key, ("rancher_overrides", *path)) for key in keys)
    entries = rke_config(spec.rancher_overrides, SELECTED)
    for entry in entries if isinstance(entries, list) else ():
        place = ("rancher_overrides", "spec", "rkeConfig", SELECTED)
        if spec.pod_security and hides_pod_security(entry):
            yield "pod_security", place
        # Nobody can tell whether another selector picks a role's or a pool's nodes.
        for where, config, _roles in configs_of(spec):
            for name, value in config.items() if audience(entry) == ((ALL, "") if where == "config" else None) else ():
                if not _agree(name, value, dig(entry, "config", name, default=value)):
                    yield f"{where}.{name}", place


def _in_pool(spec: Spec, endpoints: Endpoints, pool: Pool) -> Iterator[tuple[str, Path]]:
    if spec.distribution.hosted:
        own = pool.machine_overrides
        ours = node_group(spec, replace(pool, machine_overrides={}), "", pool.count or 0)
    else:
        own, driver = split_overrides(pool.machine_overrides)
        ours = {"labels": pool.labels, **docker_engine(spec, endpoints)}
        yield from in_driver(pool, driver)
    for path, old, new in differences(ours, with_overrides(ours, own)):
        if path[0] != "engineEnv":
            yield from ((key, path) for key in _keys(POOL_FIELDS, path, old, new))
        elif path[1:] and new is not None:  # without these, Docker has the proxy of the cloud-config
            yield from ((key, path) for key in _proxy_keys(spec, endpoints, path[1], old, new))


def in_driver(pool: Pool, overrides: Document) -> Iterator[tuple[str, Path]]:
    """Each key whose value the driver would not get, whether it is named or a default, and the field."""
    ours = driver_fields(pool)
    theirs = with_driver_overrides(ours, overrides)
    for field in changed_fields(ours, theirs):
        size = str(theirs.get(field))
        is_finer = field == "diskSize" and size.isdecimal() and -(-int(size[:20]) // 1024) == pool.disk_gb
        if field == "diskSize" and pool.disk_mb:
            yield "{}.disk_mb", (field,)
        elif field in _SIZES and not is_finer:
            yield f"{{}}.{_SIZES[field]}", (field,)
        elif field in _OF_THE_VM and ours.get(field):
            yield f"{{}}.{_OF_THE_VM[field]}", (field,)
        for name in filter(vars(pool.vsphere).get, _PLACEMENT.get(field, ())):
            yield from ((f"{holder}vsphere.{name}", (field,)) for holder in ("{}.", ""))
    if pool.revision and f"{REVISION_KEY}={pool.revision}" not in theirs.get("cfgparam", ()):
        yield "{}.revision", ("cfgparam",)


def _keys(table: dict[str, str], field: Path, old: Any, new: Any) -> list[str]:
    """Those whose value is lost when the field goes from `old` to `new`. To add to a key's mapping loses nothing."""
    if _agree(field[-1], old, new):
        return []
    keys = keys_setting(table, field)
    return [key for key in keys if old is not None or (key in SWITCHES and _word(new) in _TURNED_ON)]


def _agree(name: str, old: Any, new: Any) -> bool:
    if name == "cni":  # Multus stands before the CNI
        return bool(old == ",".join(map(str, new if isinstance(new, list) else [new])).rpartition(",")[2].strip())
    if isinstance(old, list) and isinstance(new, list):
        may_add = name in ("args", "privateRegistries")
        return (may_add or len(old) == len(new)) and all(any(same(item, other) for other in new) for item in old)
    return _word(old) == _word(new)


def _word(value: Any) -> str:
    return {"0": "false", "False": "false", "1": "true", "True": "true"}.get(str(value), str(value))


def _proxy_keys(spec: Spec, endpoints: Endpoints, name: str, old: Any, new: Any) -> list[str]:
    """By meaning, since an adopted cluster keeps its own spelling."""
    if old is None:
        return []
    if name != "NO_PROXY":
        with contextlib.suppress(InputError):
            if parse_proxy_url(new) == parse_proxy_url(old):
                return []
        return ["proxy.https" if name == "HTTPS_PROXY" and "proxy.https" in spec.named else "proxy.http"]
    theirs: set[str] = set()
    with contextlib.suppress(InputError):
        theirs.update(portable_entries(new))
    # Until the hosts of Rancher and vCenter are known, any further entry may be one of them.
    is_whole = endpoints.rancher and (endpoints.vcenter or not spec.uses_vcenter)
    differs = not theirs.issuperset(spec.proxy.no_proxy) or (is_whole and theirs - set(portable_entries(old)))
    ranges = [ipaddress.ip_network(entry) for entry in theirs if "/" in entry]
    nodes = map(ipaddress.ip_network, spec.network.node_cidrs)
    covered = all(any(cidr[0] in other and cidr[-1] in other for other in ranges) for cidr in nodes)
    return [*(["proxy.no_proxy"] if differs else []), *([] if covered else ["network.node_cidrs"])]
