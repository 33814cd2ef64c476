"""From Rancher's objects back to the keys of a cluster file, as far as they have keys."""

from __future__ import annotations

import base64
import ipaddress
from collections.abc import Iterable, Mapping, Sequence

from ..._core.compare import same
from ..._core.documents import Document, dig, filled
from ..._core.errors import InputError
from ..._rancher.clusters import rke_config, roles_of
from ..._reconcile.settings import live
from ..._spec.costs import TIERS
from ..._spec.key_fields import DRAIN_FIELDS
from ..._spec.model import Etcd, Network, Rollout, Vapp
from ..._spec.readers.no_proxy_entries import portable_entries
from ..._vsphere.driver import DRIVER_DEFAULTS, REVISION_KEY, relative_folder
from .cluster import AGENTS, HEALTH_FIELDS, POD_SECURITY, ROLE_FIELDS, SIZE_ANNOTATIONS, SIZE_FIELDS, seconds_in

ASSUMED_SCHEDULE = "0 */12 * * *"  # of RKE2 and K3s, where a cluster names none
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


def provisioned_pool_keys(pool: Document, driver: Document) -> Document:
    keys = pool_keys(pool["name"], roles_of(pool, ROLE_FIELDS), pool.get("quantity", 1), driver)
    if (size := str(driver.get("diskSize") or 0)).isdigit() and int(size) % 1024:
        keys = {"disk_mb" if key == "disk_gb" else key: value for key, value in keys.items()} | {"disk_mb": int(size)}
    health = {key: seconds_in(pool.get(field)) for key, field in HEALTH_FIELDS.items()}
    revisions = (item.partition("=") for item in driver.get("cfgparam") or ())
    more = {
        "health_check": {**health, "max_unhealthy": pool.get("maxUnhealthy")},
        "revision": "".join(value for key, _, value in revisions if key == REVISION_KEY),
    }
    labels, taints = pool.get("labels"), pool.get("taints")
    return keys | node_keys(pool, labels, taints) | filled(more) | _vm_keys(driver) | _size_keys(pool)


def _vm_keys(driver: Document) -> Document:
    vapp = filled(
        {
            "ip_allocation": driver.get("vappIpallocationpolicy"),
            "ip_protocol": driver.get("vappIpprotocol"),
            "transport": driver.get("vappTransport") != Vapp().transport and driver.get("vappTransport"),
        }
    )
    if properties := dict(item.partition("=")[::2] for item in driver.get("vappProperty") or ()):
        vapp["properties"] = properties
    return filled({"tags": driver.get("tag")}) | ({"vapp": vapp} if vapp and driver.get("vappTransport") else {})


def _size_keys(pool: Document) -> Document:
    if all(field in pool for field in SIZE_FIELDS.values()):
        return {**{key: pool[field] for key, field in SIZE_FIELDS.items()}, "autoscaler": "rancher"}
    typed = {key: dig(pool, "machineDeploymentAnnotations", name, default="") for key, name in SIZE_ANNOTATIONS.items()}
    return {key: int(text) for key, text in typed.items()} if all(map(str.isdecimal, typed.values())) else {}


def provisioned_keys(cluster: Document) -> Document:
    """A setting that has no line here is exported under its own name."""
    spec, config = cluster["spec"], rke_config(cluster, "machineGlobalConfig", default={})
    endpoint = spec.get("localClusterAuthEndpoint") if dig(spec, "localClusterAuthEndpoint", "enabled") else None
    tolerations = [dig(spec, agent, "appendTolerations") for agent in AGENTS]
    keys = {
        "rancher": {
            "auth_endpoint": endpoint
            and {"enabled": True, "fqdn": endpoint.get("fqdn"), "ca_certs": endpoint.get("caCerts")},
            "agent_tolerations": same(*tolerations) and tolerations[0],
        },
        "network": {"project_isolation": spec.get("enableNetworkPolicy"), "encryption": bool(live.encryption(cluster))},
        "registries": {"default": config.get("system-default-registry"), **_registry_keys(cluster)},
        "pod_security": spec.get(POD_SECURITY),
        "audit_policy": config.get("audit-policy-file"),
    }
    strategy = rke_config(cluster, "upgradeStrategy", default={})
    rollouts = {section: found for section, tier in TIERS.items() if (found := _rollout_keys(strategy, tier))}
    # Not through `filled`: in these, false and an empty text count.
    exact = {
        **{key: cluster["metadata"].get(key) for key in ("labels", "annotations")},
        "vsphere": _provider_keys(cluster) if config.get("cloud-provider-name") == "rancher-vsphere" else {},
        "etcd": _etcd_keys(rke_config(cluster, "etcd", default={})),
        "upgrade": rollouts,
    }
    return filled(keys) | {key: value for key, value in exact.items() if value}


def _registry_keys(cluster: Document) -> Document:
    mirrors, configs = (rke_config(cluster, "registries", part, default={}) for part in ("mirrors", "configs"))
    bundles = {host: base64.b64decode(dig(config, "caBundle", default="")) for host, config in configs.items()}
    return {
        "mirrors": {registry: dig(mirror, "endpoint") for registry, mirror in mirrors.items()},
        "rewrites": {registry: dig(mirror, "rewrite") for registry, mirror in mirrors.items()},
        "ca_certs": {host: bundle.decode(errors="replace") for host, bundle in bundles.items()},
    }


def _provider_keys(cluster: Document) -> Document:
    login = rke_config(cluster, "chartValues", "rancher-vsphere-cpi", "vCenter", default={})
    storage = rke_config(cluster, "chartValues", "rancher-vsphere-csi", "storageClass", default={})
    keys = {key: login.get(key) for key in ("username", "password")}
    keys |= {"storage_policy": storage.get("storagePolicyName"), "datastore_url": storage.get("datastoreURL")}
    insecure = {"validate_certs": False} if login.get("insecureFlag", True) else {}  # the chart's default
    return {"cloud_provider": filled(keys) | insecure} if keys["username"] and keys["password"] else {}


def _etcd_keys(etcd: Document) -> Document:
    if etcd.get("disableSnapshots"):
        return {"snapshots": False}
    s3, ours = etcd.get("s3") or {}, Etcd()
    keys = {
        "schedule": etcd.get("snapshotScheduleCron") or ASSUMED_SCHEDULE,
        "retention": etcd.get("snapshotRetention") or ours.retention,
    }
    keys = {key: value for key, value in keys.items() if value != getattr(ours, key)}
    bucket = filled(
        {**{key: s3.get(key) for key in ("endpoint", "bucket", "region", "folder")}, "ca_certs": s3.get("endpointCA")}
    )
    insecure = {"validate_certs": False} if s3.get("skipSSLVerify") else {}
    return keys | ({"s3": bucket | insecure} if s3.get("bucket") else {})


def _rollout_keys(strategy: Document, tier: str) -> Document:
    drain, defaults = strategy.get(f"{tier}DrainOptions") or {}, vars(Rollout())
    keys = {key: drain.get(field) or type(defaults[key])() for key, field in DRAIN_FIELDS.items()}
    keys = keys if keys["drain"] else {"drain": False}
    keys["concurrency"] = str(strategy.get(f"{tier}Concurrency") or defaults["concurrency"])
    return {key: value for key, value in keys.items() if value != defaults[key]}


def held_keys(holds: Mapping[str, Sequence[str]], with_node_settings: bool) -> Document:
    """Those that only our mark tells."""
    one = {key: "".join(holds.get(key, ())) for key in ("hardened", "network.mtu", "network.interface")}
    mtu = one["network.mtu"]
    keys: Document = {
        "hardened": bool(one["hardened"]),
        "network": {"mtu": mtu.isdecimal() and int(mtu), "interface": one["network.interface"]},
    }
    if with_node_settings:
        keys["hosts"] = dict(entry.split("=") for entry in holds.get("hosts", ()) if "=" in entry)
        keys["guest"] = {"ntp": list(holds.get("guest.ntp", ()))}
        keys["rancher"] = {"via_proxy": "rancher.via_proxy" in holds}
    return filled(keys)


def with_shared_placement(file: Document) -> Document:
    """What all pools have in common moves up to the cluster's `vsphere`."""
    places = [pool["vsphere"] for pool in file["pools"]]
    shared = {key: value for key, value in places[0].items() if all(place.get(key) == value for place in places)}
    pools = []
    for pool in file["pools"]:
        own = {key: value for key, value in pool["vsphere"].items() if key not in shared}
        pools.append({key: value for key, value in {**pool, "vsphere": own}.items() if value != {}})
    rest = {key: value for key, value in file.items() if key != "pools"}
    return {**rest, "vsphere": {**shared, **file.get("vsphere", {})}, "pools": pools}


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
