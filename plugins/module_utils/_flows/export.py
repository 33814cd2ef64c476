"""An existing cluster as a cluster file.

What has a key goes under that key. Wherever our payload for that file would still differ from the live object, an
override pins the live value, so that adopting the cluster changes nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from .._checks.fixed_settings import network_of
from .._core.compare import differences, restoring
from .._core.documents import Document, dig, filled
from .._core.errors import InputError, Refused
from .._core.marks import OWNER_LABEL
from .._payloads import provisioned_cluster, reverse, rke1
from .._payloads.logins import VSPHERE_CONFIG, Vcenter
from .._payloads.machine import changed_fields, driver_fields
from .._payloads.provisioned_cluster import MACHINE_CONFIG_KIND, References
from .._payloads.rke1 import DRIVER_CONFIG, RKE_CONFIG
from .._rancher.health import machine_pools
from .._rancher.server import Server
from .._spec.model import RANCHEROS, RKE1, Endpoints, Pool, Spec
from .._spec.parse import parse
from .engine import target_of
from .provisioned import config_ref, distribution_of
from .rke1 import live_pool


@dataclass
class Export:
    file: Document
    notes: list[str] = field(default_factory=list)


def export_provisioned(server: Server, cluster: Document, configs: dict[str, Document]) -> Export:
    name, live, distribution = server.clusters.name(cluster), cluster["spec"], distribution_of(cluster)
    pools, drivers = [], []
    for pool_name, pool in machine_pools(cluster).items():
        if dig(pool, "machineConfigRef", "kind") != MACHINE_CONFIG_KIND or config_ref(pool) not in configs:
            raise InputError(f"The pool {pool_name} has no vSphere machine config that this token can read.")
        roles = [role for role, key in provisioned_cluster.ROLE_FIELDS.items() if pool.get(key)]
        drivers.append(configs[config_ref(pool)])
        nodes = reverse.node_keys(pool.get("labels"), pool.get("taints"), bool(pool.get("drainBeforeDelete")))
        pools.append({**reverse.pool_keys(pool_name, roles, pool.get("quantity", 1), drivers[-1]), **nodes})
    settings, credential = live.get("rkeConfig") or {}, live.get("cloudCredentialSecretName") or ""
    etcd, network = settings.get("etcd") or {}, network_of(cluster, distribution)
    network["network.cni"] = network["network.cni"].rpartition(",")[2]  # Multus comes first, and stays by override
    mirrors = dig(settings, "registries", "mirrors", default={})
    extras = {
        "registries": {
            "default": dig(settings, "machineGlobalConfig", "system-default-registry"),
            "mirrors": {registry: dig(mirror, "endpoint") for registry, mirror in mirrors.items()},
        },
        "etcd": {"schedule": etcd.get("snapshotScheduleCron"), "retention": etcd.get("snapshotRetention")},
    }
    export, spec = _described(
        server,
        {"name": name, "distribution": distribution, "kubernetes_version": live["kubernetesVersion"]},
        credential,
        {**reverse.network_keys(network, reverse.variables_of(live)), **filled(extras)},
        {"etcd": {"snapshots": False}} if etcd.get("disableSnapshots") else {},
        pools,
    )
    for entry, parsed, driver in zip(export.file["pools"], spec.pools, drivers):
        entry["machine_overrides"] = _driver_overrides(parsed, driver)
    references = References(live["kubernetesVersion"], *_endpoints(server, credential), credential, "", {})
    ours = [
        provisioned_cluster.machine_pool(pool, config_ref(machine_pools(cluster)[pool.name]), pool.count or 0)
        for pool in spec.pools
    ]
    target = target_of(server.clusters, cluster, provisioned_cluster.cluster(spec, references, ours))
    return _pinned(export, restoring(differences(cluster, target)))


def export_rke1(server: Server, cluster: Document, node_pools: dict[str, Document]) -> Export:
    templates = [node_template_of(server, name, pool) for name, pool in node_pools.items()]
    pools = [rke1_pool_keys(server, *entry, template) for entry, template in zip(node_pools.items(), templates)]
    credential = next((template.get("cloudCredentialId") for template in templates), None) or ""
    version, backups = (
        cluster[RKE_CONFIG]["kubernetesVersion"],
        dig(cluster, RKE_CONFIG, "services", "etcd", "backupConfig"),
    )
    hosted = any(dig(pool, "vsphere", "iso_url") for pool in pools)
    export, spec = _described(
        server,
        {"name": cluster["name"], "distribution": RKE1, "kubernetes_version": version},
        credential,
        {
            **reverse.network_keys(network_of(cluster, RKE1), reverse.variables_of(cluster)),
            **filled({"etcd": rke1_etcd_keys(backups)}),
        },
        {"guest": {"flavor": RANCHEROS}} if hosted else {},
        pools,
    )
    endpoints, vcenter = _endpoints(server, credential)
    for entry, pool, template in zip(export.file["pools"], spec.pools, templates):
        engine = rke1.docker_engine(spec, endpoints)
        own = restoring(
            differences(template, target_of(server.node_templates, {**template, "annotations": {}}, engine))
        )
        own.pop("annotations", None)
        entry["machine_overrides"] = {**_driver_overrides(pool, template[DRIVER_CONFIG]), **own}
    payload = rke1.cluster(spec, version, endpoints, vcenter, keep_corefile=False)
    return _pinned(export, restoring(differences(cluster, target_of(server.managed_clusters, cluster, payload))))


def node_template_of(server: Server, name: str, pool: Document) -> Document:
    template = server.node_templates.get(pool.get("nodeTemplateId") or "-")
    if not dig(template, DRIVER_CONFIG):
        raise InputError(f"The pool {name} has no vSphere node template that this token can read.")
    return template or {}


def rke1_pool_keys(server: Server, name: str, pool: Document, template: Document) -> Document:
    live = live_pool(server.node_pools, "", pool)
    labels = {key: value for key, value in (template.get("labels") or {}).items() if "cattle.io/" not in key}
    labels.pop(OWNER_LABEL, None)
    nodes = reverse.node_keys(labels, pool.get("nodeTaints"), bool(pool.get("drainBeforeDelete")))
    return {**reverse.pool_keys(name, live.roles, live.count, template[DRIVER_CONFIG]), **nodes}


def rke1_etcd_keys(backups: Document | None) -> Document:
    hours = dig(backups, "intervalHours", default=0)
    schedule = "0 0 * * *" if hours == 24 else f"0 */{hours} * * *" if 0 < hours < 24 else ""
    return filled({"schedule": schedule, "retention": dig(backups, "retention")})


def _described(
    server: Server, head: Document, credential: str, body: Document, extra: Document, pools: list[Document]
) -> tuple[Export, Spec]:
    if not pools:
        raise InputError(f"The cluster {head['name']} has no pools on vSphere, so no cluster file describes it.")
    foreign = credential and not server.credentials.owned_by(head["name"], server.credentials.get(credential))
    file = {**head, **({"rancher": {"credential": credential}} if foreign else {}), **body, **extra, "pools": pools}
    export = Export(file)
    try:
        return export, parse(file)
    except Refused as incomplete:
        export.notes += [f"To be filled in by hand: {finding}" for finding in incomplete.findings]
    return export, parse(file, whole=False)


def _endpoints(server: Server, credential: str) -> tuple[Endpoints, Vcenter]:
    host = dig(server.credentials.get(credential or "-"), VSPHERE_CONFIG, "vcenter", default="")
    return Endpoints.from_urls(server.url_for_nodes, host), Vcenter(host)


def _driver_overrides(pool: Pool, live: Document) -> Document:
    """The cloud-config is always pinned, also when there is none: a rendered one would replace every VM."""
    ours = driver_fields(pool, "rendered")
    overrides: Document = {key: live.get(key) or None for key in changed_fields(live, ours)}
    if overrides.get("cfgparam"):
        taken = {item.partition("=")[0] for item in overrides["cfgparam"]}
        unwanted = sorted({item.partition("=")[0] for item in ours["cfgparam"]} - taken)
        overrides["cfgparam"] = [*overrides["cfgparam"], *unwanted]
    ignored = "cloudConfig" if "cloudinit" in ours else "cloudinit"
    return {key: value for key, value in overrides.items() if key != ignored}


def _pinned(export: Export, overrides: Document) -> Export:
    export.file = {
        **reverse.with_shared_placement(export.file),
        **({"rancher_overrides": overrides} if overrides else {}),
    }
    export.notes.append(
        "machine_overrides pin each pool's cloud-config, so proxy, hosts, ca_certs and guest do not reach the VMs. "
        "Removing that pin replaces the pool."
    )
    if overrides:
        export.notes.append(
            "rancher_overrides pin live values that differ from ours. They win over the keys above them."
        )
    return export
