"""A first RKE2 cluster file from an RKE1 cluster. It describes a new cluster; no workload moves."""

from __future__ import annotations

from collections.abc import Iterator

from .._checks.fixed_settings import network_of
from .._core.documents import Document, dig, filled
from .._payloads import reverse
from .._payloads.rke1 import DRIVER_CONFIG, RKE_CONFIG
from .._rancher.errors import Forbidden, NotFound
from .._rancher.server import Server
from .._rancher.stores import NormanStore
from .._spec.model import RKE1, RKE2
from .export import Export, node_template_of, rke1_etcd_keys, rke1_pool_keys

_CARRIED_DRIVER_FIELDS = (
    "tag",
    "customAttribute",
    "cfgparam",
    "vappProperty",
    "vappTransport",
    "vappIpprotocol",
    "vappIpallocationpolicy",
)
_DOCKER_FIELDS = ("engineOpt", "engineLabel", "engineInsecureRegistry", "engineStorageDriver", "logOpt", "storageOpt")
_SERVICES = ("etcd", "kubeApi", "kubeController", "kubelet", "kubeproxy", "scheduler")
_ETCD_DEFAULT_ARGS = {"election-timeout": "5000", "heartbeat-interval": "500"}
_UNTRANSLATED = {
    ("addons",): "put the manifests into rancher_overrides.spec.rkeConfig.additionalManifest",
    ("addonsInclude",): "put the manifests into rancher_overrides.spec.rkeConfig.additionalManifest",
    ("cloudProvider", "name"): "set vsphere.cloud_provider; volumes of the in-tree driver do not move",
    ("services", "etcd", "backupConfig", "s3BackupConfig", "bucketName"): "set etcd.s3, with its keys",
    ("services", "kubeApi", "auditLog", "enabled"): "set audit-policy-file in machineGlobalConfig",
    ("authentication", "sans"): "set tls-san in machineGlobalConfig",
    ("network", "mtu"): "set network.mtu to the MTU of the node network",
    ("dns", "upstreamnameservers"): "set them in the values of the chart rke2-coredns",
    ("ingress", "options"): "set them in the values of the ingress chart",
    ("bastionHost", "address"): "RKE2 nodes are not reached over SSH",
}


def convert_to_rke2(server: Server, cluster: Document, node_pools: dict[str, Document], name: str) -> Export:
    config, notes = cluster[RKE_CONFIG], ["Workloads, volumes, projects and members do not move to the new cluster."]
    templates = {pool: node_template_of(server, pool, live) for pool, live in node_pools.items()}
    pools = []
    for pool, template in templates.items():
        driver, keys = template[DRIVER_CONFIG], rke1_pool_keys(server, pool, node_pools[pool], template)
        keys.pop("drain", None)
        if keys["vsphere"].pop("iso_url", None) or not keys["vsphere"].get("template"):
            notes.append(f"Pool {pool}: RKE2 cannot boot from an ISO. Set vsphere.template to a cloud-init template.")
        carried = filled({key: driver.get(key) for key in _CARRIED_DRIVER_FIELDS})
        pools.append({**keys, **filled({"machine_overrides": carried})})
        notes += (
            f"Pool {pool}: {key} is a Docker setting, and RKE2 runs containerd."
            for key in _DOCKER_FIELDS
            if template.get(key)
        )

    texts = {template[DRIVER_CONFIG].get("cloudConfig") or "" for template in templates.values()}
    if len(texts) > 1 or any(template[DRIVER_CONFIG].get("cloudinit") for template in templates.values()):
        notes.append("The pools' cloud-configs are hosted or differ. Put what all nodes need into guest.cloud_config.")
    elif any(texts):
        notes.append("guest.cloud_config is the old one. Remove what installs Docker or sets the proxy.")
    network, variables = network_of(cluster, RKE1), reverse.variables_of(cluster)
    for template in templates.values():
        variables = {**{key.upper(): value for key, value in (template.get("engineEnv") or {}).items()}, **variables}
    if network["network.cni"] not in ("canal", "calico", "flannel"):
        notes.append(f"RKE2 has no {network['network.cni']}; the file uses canal.")
        encrypted = dig(cluster, "clusterSecrets", "weavePasswordSecret") or cluster.get("weavePasswordSecret")
        network.update({"network.cni": "canal", "network.encryption": bool(encrypted)})
    body = reverse.network_keys(network, variables)
    if "proxy" not in body and {"HTTP_PROXY", "HTTPS_PROXY"} & set(variables):
        notes.append("The proxy's NO_PROXY names no node range. Set proxy and network.node_cidrs.")
    notes += (
        f"agentEnvVars {key}: add it to rancher_overrides.spec."
        for key in reverse.variables_of(cluster)
        if not key.endswith("_PROXY")
    )
    registries = config.get("privateRegistries") or []
    notes += (
        f"Registry {item.get('url')}: Rancher hides its password. Set registries.auth."
        for item in registries
        if item.get("user")
    )
    mirrors = next(
        (item["engineRegistryMirror"] for item in templates.values() if item.get("engineRegistryMirror")), []
    )
    extras = {
        "guest": {"cloud_config": texts.pop() if len(texts) == 1 else ""},
        "registries": {
            "default": next((item.get("url") for item in registries if item.get("isDefault")), ""),
            "mirrors": {"docker.io": mirrors},
        },
        "etcd": rke1_etcd_keys(dig(config, "services", "etcd", "backupConfig")),
    }
    file = {"name": name, "distribution": RKE2, **body, **filled(extras), "pools": pools}
    return Export(reverse.with_shared_placement(file) if pools else file, [*notes, *_untranslated(config)])


def _untranslated(config: Document) -> Iterator[str]:
    yield from (f"{'.'.join(path)}: {advice}." for path, advice in _UNTRANSLATED.items() if dig(config, *path))
    for service in _SERVICES:
        for key in ("extraArgs", "extraBinds", "extraEnv"):
            if dig(config, "services", service, key) not in (None, {}, [], _ETCD_DEFAULT_ARGS):
                yield f"services.{service}.{key}: set its counterpart in machineGlobalConfig."


def rke1_objects(server: Server) -> list[Document]:
    """What stops Rancher 2.12 from starting, as far as this token can see."""
    try:
        cluster_templates = NormanStore(server.client, "clustertemplates", "cluster template").find()
    except (NotFound, Forbidden):
        cluster_templates = []
    kinds = {
        "cluster": [cluster for cluster in server.managed_clusters.find() if cluster.get(RKE_CONFIG)],
        "node template": server.node_templates.find(),
        "cluster template": cluster_templates,
    }
    return [
        {"kind": kind, "id": item["id"], "name": item.get("name") or ""}
        for kind, items in kinds.items()
        for item in items
    ]
