"""A first RKE2 cluster file from an RKE1 cluster. It describes a new cluster; no workload moves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._checks.fixed_settings import network_of
from .._core.documents import Document, dig, filled
from .._payloads import reverse
from .._payloads.cni import PLUGINS
from .._payloads.rke1 import DRIVER_CONFIG, RKE_CONFIG
from .._rancher.errors import Forbidden, NotFound
from .._rancher.server import Server
from .._rancher.stores import NormanStore
from .._spec.model import RKE1, RKE2
from .export import Export, node_template_of, rke1_etcd_keys, rke1_pool_keys

_CARRIED_DRIVER_FIELDS = (
    *("tag", "customAttribute", "cfgparam"),
    *("vappProperty", "vappTransport", "vappIpprotocol", "vappIpallocationpolicy"),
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
    templates = [node_template_of(server, pool, live) for pool, live in node_pools.items()]
    pools = [
        _pool(rke1_pool_keys(server, *entry, template), template, notes)
        for entry, template in zip(node_pools.items(), templates)
    ]
    extras = {
        "guest": {"cloud_config": _cloud_config(templates, notes)},
        "registries": _registries(config, templates, notes),
        "etcd": rke1_etcd_keys(dig(config, "services", "etcd", "backupConfig")),
    }
    file = {"name": name, "distribution": RKE2, **_network(cluster, templates, notes), **filled(extras), "pools": pools}
    return Export(reverse.with_shared_placement(file) if pools else file, [*notes, *_untranslated(config)])


def _pool(keys: Document, template: Document, notes: list[str]) -> Document:
    name = keys["name"]
    keys.pop("drain", None)
    if keys["vsphere"].pop("iso_url", None) or not keys["vsphere"].get("template"):
        notes.append(f"Pool {name}: RKE2 cannot boot from an ISO. Set vsphere.template to a cloud-init template.")
    for key in filter(template.get, _DOCKER_FIELDS):
        notes.append(f"Pool {name}: {key} is a Docker setting, and RKE2 runs containerd.")
    carried = {key: template[DRIVER_CONFIG].get(key) for key in _CARRIED_DRIVER_FIELDS}
    return {**keys, **filled({"machine_overrides": carried})}


def _cloud_config(templates: Sequence[Document], notes: list[str]) -> str:
    texts = {dig(template, DRIVER_CONFIG, "cloudConfig", default="") for template in templates}
    if len(texts) > 1 or any(dig(template, DRIVER_CONFIG, "cloudinit") for template in templates):
        notes.append("The pools' cloud-configs are hosted or differ. Put what all nodes need into guest.cloud_config.")
        return ""
    if any(texts):
        notes.append("guest.cloud_config is the old one. Remove what installs Docker or sets the proxy.")
    return "".join(texts)


def _network(cluster: Document, templates: Sequence[Document], notes: list[str]) -> Document:
    network, agent = network_of(cluster, RKE1), reverse.variables_of(cluster)
    if network["network.cni"] not in PLUGINS[RKE2]:
        notes.append(f"RKE2 has no {network['network.cni']}; the file uses canal.")
        encrypted = dig(cluster, "clusterSecrets", "weavePasswordSecret") or cluster.get("weavePasswordSecret")
        network.update({"network.cni": "canal", "network.encryption": bool(encrypted)})
    docker = {key.upper(): value for item in templates for key, value in dig(item, "engineEnv", default={}).items()}
    keys = reverse.network_keys(network, {**docker, **agent})
    if "proxy" not in keys and {"HTTP_PROXY", "HTTPS_PROXY"} & {*docker, *agent}:
        notes.append("The proxy's NO_PROXY names no node range. Set proxy and network.node_cidrs.")
    notes += (f"agentEnvVars {key}: add it to rancher_overrides.spec." for key in agent if not key.endswith("_PROXY"))
    return keys


def _registries(config: Document, templates: Sequence[Document], notes: list[str]) -> Document:
    registries = config.get("privateRegistries") or []
    for url in (item.get("url") for item in registries if item.get("user")):
        notes.append(f"Registry {url}: Rancher hides its password. Set registries.auth.")
    mirrors = [url for template in templates for url in dig(template, "engineRegistryMirror", default=[])]
    default = next((item.get("url") for item in registries if item.get("isDefault")), "")
    return {"default": default, "mirrors": {"docker.io": list(dict.fromkeys(mirrors))}}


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
