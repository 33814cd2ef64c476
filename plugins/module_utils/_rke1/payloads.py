"""The objects of an RKE1 cluster: node templates, node pools and the cluster."""

from __future__ import annotations

import re

from .._cluster.payloads import cluster_dns, cni
from .._cluster.payloads.cluster import agent_variables, marks, taints
from .._core.compare import with_overrides
from .._core.documents import Document, dig, filled
from .._rancher.clusters import ROLE_FIELDS
from .._rancher.logins import Vcenter
from .._spec.distributions import RKE_CONFIG
from .._spec.model import RANCHEROS, Endpoints, Login, Pool, Spec
from .._spec.no_proxy import proxy_environment
from .._vsphere.driver import DRIVER_CONFIG, driver_fields, relative_folder, split_overrides, with_driver_overrides


def docker_engine(spec: Spec, endpoints: Endpoints) -> Document:
    settings = {
        # RancherOS gives Docker the proxy of its own cloud-config.
        "engineEnv": {} if spec.guest.flavor == RANCHEROS else proxy_environment(spec, endpoints),
        "engineRegistryMirror": list(spec.registries.mirrors.get("docker.io", ())),
    }
    return filled(settings)


def node_template(name: str, pool: Pool, credential: str, cloud_config: str, engine: Document) -> Document:
    own, driver = split_overrides(pool.machine_overrides)
    fields = with_driver_overrides(driver_fields(pool, cloud_config), driver)
    # A node gets the labels of its template. Rancher stores those of its pool and never applies them.
    labels = {"labels": dict(pool.labels)} if pool.labels else {}
    payload = {"name": name, "cloudCredentialId": credential, DRIVER_CONFIG: fields, **labels, **engine}
    return with_overrides(payload, own)


def hostname_prefix(cluster: str, pool: str) -> str:
    # Ends in a dash, because Rancher takes trailing digits for the counter's start.
    return f"{cluster}-{pool}-"


def node_pool(pool: Pool, cluster_id: str, template_id: str, prefix: str, quantity: int) -> Document:
    return {
        "name": pool.name,
        "clusterId": cluster_id,
        "nodeTemplateId": template_id,
        "hostnamePrefix": prefix,
        "quantity": quantity,
        **{field: role in pool.roles for role, field in ROLE_FIELDS.items()},
        "drainBeforeDelete": pool.drain,
        **filled({"nodeTaints": taints(pool)}),
    }


def snapshot_interval_hours(schedule: str) -> int | None:
    """RKE1 knows only an interval; None for a schedule that is not one."""
    words = {"@hourly": 1, "@daily": 24, "@midnight": 24}
    hours = re.fullmatch(r"\d+ +(?:\*/([1-9]\d?)|(\*)|\d+) +\* +\* +\*", schedule)
    return int(hours[1] or (1 if hours[2] else 24)) if hours else words.get(schedule)


def rke1_cluster(spec: Spec, version: str, endpoints: Endpoints, vcenter: Vcenter, keep_corefile: bool) -> Document:
    """`keep_corefile` once we have replaced it: RKE deletes the objects of a removed add-on, and DNS would end."""
    network = spec.network
    corefile = cluster_dns.rke1_addon(spec, version) if spec.hosts or keep_corefile else ""
    services = {
        "kubeApi": {"serviceClusterIpRange": network.service_cidr},
        "kubeController": {"clusterCidr": network.pod_cidr, "serviceClusterIpRange": network.service_cidr},
        "kubelet": {"clusterDnsServer": network.cluster_dns_address, "clusterDomain": network.cluster_domain},
        "etcd": {"backupConfig": _backups(spec)},
    }
    config = {
        "kubernetesVersion": version,
        "network": cni.rke1_network(network),
        "services": services,
        **filled({"privateRegistries": _registries(spec), "cloudProvider": _cloud_provider(spec, vcenter)}),
    }
    variables = filled({"agentEnvVars": agent_variables(spec, endpoints)})
    payload = {"name": spec.name, **marks(spec), RKE_CONFIG: config, **variables}
    merged = with_overrides(payload, spec.rancher_overrides)
    if corefile:
        merged[RKE_CONFIG]["addons"] = "\n---\n".join(filter(None, [corefile, dig(merged, RKE_CONFIG, "addons")]))
    return merged


def _backups(spec: Spec) -> Document:
    etcd, s3 = spec.etcd, spec.etcd.s3
    target = {
        "endpoint": s3.endpoint,
        "bucketName": s3.bucket,
        "region": s3.region,
        "folder": s3.folder,
        "customCa": "".join(s3.ca_certs),
        "accessKey": s3.access_key,
        "secretKey": s3.secret_key,
    }
    return {
        "enabled": etcd.snapshots,
        "intervalHours": snapshot_interval_hours(etcd.schedule),
        "retention": etcd.retention,
        **filled({"s3BackupConfig": target if s3.bucket else {}}),
    }


def _registries(spec: Spec) -> list[Document]:
    registries = spec.registries
    logins = dict(registries.auth)
    default_login = logins.pop(registries.default, None) or logins.pop(registries.default.partition("/")[0], None)
    # Rancher pulls its agent from the first registry, whether or not that is marked as the default.
    first = registries.default or ("docker.io" if logins else "")
    first_login = default_login or logins.pop(first, None)
    return [_registry(url, login, registries.default) for url, login in [(first, first_login), *logins.items()] if url]


def _registry(url: str, login: Login | None, default: str) -> Document:
    account = {"user": login.username, "password": login.password} if login else {}
    return filled({"url": url, "isDefault": url == default, **account})


def _cloud_provider(spec: Spec, vcenter: Vcenter) -> Document:
    provider = spec.vsphere.cloud_provider
    if not provider.username:
        return {}
    # By name, so that reordering the pools does not restart the cluster.
    places = [spec.vsphere, *(pool.vsphere for pool in sorted(spec.pools, key=lambda pool: pool.name))]
    placed = [place for place in places if place.datacenter] or places
    place = next((place for place in placed if place.datastore), placed[0])
    datacenters = ",".join(sorted({pool.vsphere.datacenter for pool in spec.pools}))
    login = {"user": _ini(provider.username), "password": _ini(provider.password), "port": str(vcenter.port)}
    settings = {
        "global": {"insecure-flag": not provider.validate_certs},
        "virtualCenter": {vcenter.host: {**login, "datacenters": datacenters}},
        "workspace": {
            "server": vcenter.host,
            "datacenter": place.datacenter,
            "folder": relative_folder(place.folder) or "kubernetes",
            "default-datastore": place.datastore,
            "resourcepool-path": place.resource_pool,
        },
    }
    return {"name": "vsphere", "vsphereCloudProvider": settings}


def _ini(text: str) -> str:
    """RKE pastes a login between double quotes as it is, where the kubelet would refuse DOMAIN\\user."""
    return text.replace("\\", "\\\\").replace('"', '\\"')
