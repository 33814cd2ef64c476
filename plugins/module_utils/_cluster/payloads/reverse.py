"""From Rancher's objects back to the keys of a cluster file, as far as they have keys."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable, Mapping

from ..._core.documents import Document, dig, filled
from ..._core.errors import InputError
from ..._rancher.clusters import rke_config
from ..._spec.costs import TIERS
from ..._spec.model import LONGEST_DRAIN, Network, Rollout
from ..._spec.readers.no_proxy_entries import portable_entries
from ..._vsphere.driver import DRIVER_DEFAULTS, relative_folder

_DERIVED = ("localhost", "127.0.0.1", "svc", "cluster.local")


def pool_keys(name: str, roles: Iterable[str], count: int, driver: Document) -> Document:
    def number(key: str) -> int:
        typed = str(driver.get(key) or "")
        return int(typed if typed.isdigit() else DRIVER_DEFAULTS[key])

    is_iso = (driver.get("creationType") or "legacy") == "legacy"
    place = {
        "datacenter": driver.get("datacenter"),
        "resource_pool": driver.get("pool"),
        "host": driver.get("hostsystem"),
        "datastore": None if driver.get("datastoreCluster") else driver.get("datastore"),
        "datastore_cluster": driver.get("datastoreCluster"),
        "folder": relative_folder(driver.get("folder") or ""),
        "network": driver.get("network"),
        "template": None if is_iso else driver.get("cloneFrom"),
        "content_library": driver.get("contentLibrary") if driver.get("creationType") == "library" else None,
        "iso_url": driver.get("boot2dockerUrl") if is_iso else None,
    }
    sizes = {"cpus": number("cpuCount"), "memory_mb": number("memorySize"), "disk_gb": -(-number("diskSize") // 1024)}
    return {"name": name, "roles": list(roles), "count": count, **sizes, "vsphere": filled(place)}


def node_keys(pool: Document, labels: Document | None, taints: list[Document] | None) -> Document:
    listed = [filled({key: taint.get(key) for key in ("key", "value", "effect")}) for taint in taints or ()]
    keys = {**({"labels": labels} if labels else {}), **filled({"taints": listed})}
    return keys if pool.get("drainBeforeDelete") else {**keys, "drain": False}


def provisioned_keys(cluster: Document) -> Document:
    """A setting that has no line here is exported as an override."""
    etcd, mirrors = rke_config(cluster, "etcd", default={}), rke_config(cluster, "registries", "mirrors", default={})
    keys = {
        "registries": {
            "default": rke_config(cluster, "machineGlobalConfig", "system-default-registry"),
            "mirrors": {registry: dig(mirror, "endpoint") for registry, mirror in mirrors.items()},
        },
        "etcd": {"schedule": etcd.get("snapshotScheduleCron"), "retention": etcd.get("snapshotRetention")},
    }
    strategy = rke_config(cluster, "upgradeStrategy", default={})
    rollouts = {section: found for section, tier in TIERS.items() if (found := _rollout_keys(strategy, tier))}
    upgrade = {"upgrade": rollouts} if rollouts else {}
    return filled(keys) | upgrade | ({"etcd": {"snapshots": False}} if etcd.get("disableSnapshots") else {})


def _rollout_keys(strategy: Document, tier: str) -> Document:
    drain, defaults = strategy.get(f"{tier}DrainOptions") or {}, vars(Rollout())
    keys = {
        "concurrency": str(strategy.get(f"{tier}Concurrency") or "").lstrip("0"),
        "drain": bool(drain.get("enabled")),
    }
    keys |= (
        {"drain_timeout": drain["timeout"]} if keys["drain"] and 0 < drain.get("timeout", 0) <= LONGEST_DRAIN else {}
    )
    return {key: value for key, value in keys.items() if value not in ("", defaults[key])}


def with_shared_placement(file: Document) -> Document:
    """What all pools have in common moves up to the cluster's `vsphere`."""
    places = [pool["vsphere"] for pool in file["pools"]]
    shared = {key: value for key, value in places[0].items() if all(place.get(key) == value for place in places)}
    pools = []
    for pool in file["pools"]:
        own = {key: value for key, value in pool["vsphere"].items() if key not in shared}
        pools.append({key: value for key, value in {**pool, "vsphere": own}.items() if value != {}})
    return {**{key: value for key, value in file.items() if key != "pools"}, "vsphere": shared, "pools": pools}


def network_keys(running: Mapping[str, object], variables: Mapping[str, str]) -> Document:
    """`network` and `proxy`. Without node ranges in NO_PROXY no valid `proxy` can be written, so none is."""
    defaults = vars(Network())
    network: Document = {path.removeprefix("network."): value for path, value in running.items()}
    own_ranges = {network["pod_cidr"], network["service_cidr"], "127.0.0.0/8"}
    network = {key: value for key, value in network.items() if value != defaults[key]}
    try:
        entries = portable_entries(variables.get("NO_PROXY", ""))
    except InputError:
        entries = ()
    ranges = [entry for entry in entries if "/" in entry and entry not in own_ranges]
    # Sites often exempt all of 10.0.0.0/8, which as a node range would overlap the pods'.
    nodes = [entry for entry in ranges if not any(_overlap(entry, other) for other in own_ranges)]
    if not (nodes and variables.get("HTTPS_PROXY")):
        return {"network": network}
    proxy = {
        "http": variables.get("HTTP_PROXY"),
        "https": None if variables["HTTPS_PROXY"] == variables.get("HTTP_PROXY") else variables["HTTPS_PROXY"],
        "no_proxy": [entry for entry in entries if entry not in (*nodes, *own_ranges, *_DERIVED)],
    }
    return {"proxy": filled(proxy), "network": {"node_cidrs": nodes, **network}}


def _overlap(first: str, second: str) -> bool:
    return ipaddress.ip_network(first).overlaps(ipaddress.ip_network(second.split(",")[0], strict=False))
