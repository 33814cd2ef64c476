"""An existing cluster as a cluster file.

What has a key goes under that key. Wherever our payload for that file would still differ from the live object, an
override pins the live value, so that adopting the cluster changes nothing. The notes name the rest.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..._cloud_config.node_settings.first_boot import file_keys
from ..._cloud_config.node_settings.functions import VARIABLE
from ..._cluster.node_settings import without_ours
from ..._cluster.payloads import reverse
from ..._cluster.payloads.cluster import MACHINE_CONFIG_KIND, ROLE_FIELDS, References, machine_pool, provisioned_cluster
from ..._core.compare import differences, restoring, with_overrides
from ..._core.documents import Document, dig, filled, overlay
from ..._core.errors import InputError, Refused
from ..._preflight.rules.overrides.overruled import overruled
from ..._preflight.rules.overrides.rancher_fields import RKE1_CLUSTER
from ..._rancher.clusters import (
    config_ref,
    config_refs,
    distribution_of,
    machine_pools,
    rke_config,
    roles_of,
    variables_of,
)
from ..._rancher.logins import VSPHERE_CONFIG, Vcenter
from ..._rancher.marks import OWNER_LABEL
from ..._rancher.server import Server
from ..._rancher.stores import Store
from ..._reconcile.engine import target_of
from ..._reconcile.settings.fixed import network_of
from ..._reconcile.settings.live import registry_logins
from ..._rke1.payloads import docker_engine, rke1_cluster
from ..._spec.costs import BACKUPS
from ..._spec.distributions import RKE1, RKE_CONFIG
from ..._spec.model import RANCHEROS, Endpoints, Pool, Spec
from ..._spec.parse import parse
from ..._vsphere.driver import DRIVER_CONFIG, TEMPLATE_FIELDS, changed_fields, driver_fields
from .left_out import left_out


@dataclass
class Export:
    file: Document
    notes: list[str] = field(default_factory=list)


def export_provisioned(server: Server, cluster: Document, configs: dict[str, Document]) -> Export:
    settings = file_keys(variables_of(cluster["spec"]).get(VARIABLE, ""))
    cluster = without_ours(cluster)
    live, distribution = cluster["spec"], distribution_of(cluster)
    pools, drivers = [], []
    for name, pool in machine_pools(cluster).items():
        if dig(pool, "machineConfigRef", "kind") != MACHINE_CONFIG_KIND or config_ref(pool) not in configs:
            raise InputError(f"The pool {name} has no vSphere machine config that this token can read.")
        drivers.append(configs[config_ref(pool)])
        machine = reverse.pool_keys(name, roles_of(pool, ROLE_FIELDS), pool.get("quantity", 1), drivers[-1])
        pools.append(machine | reverse.node_keys(pool, pool.get("labels"), pool.get("taints")))
    version, credential = live["kubernetesVersion"], live.get("cloudCredentialSecretName") or ""
    network = network_of(cluster, distribution)
    network["network.cni"] = network["network.cni"].rpartition(",")[2]  # Multus comes first, and stays by override
    head = {"name": server.clusters.name(cluster), "distribution": distribution.name, "kubernetes_version": version}
    body = {**reverse.network_keys(network, variables_of(live)), **reverse.provisioned_keys(cluster), "pools": pools}
    export = _described(server, cluster, credential, head, _with_settings(body, settings))
    endpoints, vcenter = _endpoints(server, credential)

    def pin(spec: Spec) -> list[str]:
        for entry, parsed, driver in zip(export.file["pools"], spec.pools, drivers):
            entry["machine_overrides"] = _driver_overrides(parsed, driver)
        ours = [machine_pool(pool, config_refs(cluster)[pool.name], pool.count or 0) for pool in spec.pools]
        payload = provisioned_cluster(spec, References(version, endpoints, vcenter, credential, "", {}), ours)
        described = _pin_cluster(export, server.clusters, cluster, payload)
        marks = {key: cluster["metadata"].get(key) for key in ("labels", "annotations")}
        return left_out({"metadata": marks, "spec": live}, described)

    return _pinned(export, endpoints, pin)


def _with_settings(body: Document, settings: Document) -> Document:
    """`settings` are the keys as the nodes were given them, which beat what NO_PROXY lets one guess."""
    if not settings or "proxy" not in body:
        return dict(overlay(body, {key: value for key, value in settings.items() if key not in ("proxy", "network")}))
    proxy = {key: value for key, value in body["proxy"].items() if key != "no_proxy"}
    return dict(overlay({**body, "proxy": proxy}, settings))


def export_rke1(server: Server, cluster: Document, node_pools: dict[str, Document]) -> Export:
    templates = [node_template_of(server, name, pool) for name, pool in node_pools.items()]
    pools = [rke1_pool_keys(*entry, template) for entry, template in zip(node_pools.items(), templates)]
    credential = next((template.get("cloudCredentialId") for template in templates), None) or ""
    version = cluster[RKE_CONFIG]["kubernetesVersion"]
    guest = {"flavor": RANCHEROS} if any(dig(pool, "vsphere", "iso_url") for pool in pools) else {}
    head = {"name": cluster["name"], "distribution": RKE1.name, "kubernetes_version": version}
    network = reverse.network_keys(network_of(cluster, RKE1), variables_of(cluster))
    body = {**network, **filled({"etcd": rke1_etcd_keys(cluster), "guest": guest}), "pools": pools}
    export = _described(server, cluster, credential, head, body)
    endpoints, vcenter = _endpoints(server, credential)

    def pin(spec: Spec) -> list[str]:
        engine = docker_engine(spec, endpoints)
        rest: list[str] = []
        for entry, pool, template in zip(export.file["pools"], spec.pools, templates):
            target = target_of(server.node_templates, {**template, "annotations": {}}, engine)
            own = restoring(differences(template, target))
            own.pop("annotations", None)
            entry["machine_overrides"] = {**_driver_overrides(pool, template[DRIVER_CONFIG]), **own}
            names = left_out(rke1_pool_settings(node_pools[entry["name"]], template), with_overrides(engine, own))
            rest += (f"{name} of the pool {pool.name}" for name in names)
        payload = rke1_cluster(spec, version, endpoints, vcenter, keep_corefile=False)
        described = _pin_cluster(export, server.managed_clusters, cluster, payload)
        return [*left_out(rke1_settings(cluster), described), *rest]

    return _pinned(export, endpoints, pin)


def _pin_cluster(export: Export, store: Store, cluster: Document, payload: Document) -> Document:
    """Gives the payload with the overrides that it wrote into the file."""
    export.file["rancher_overrides"] = restoring(differences(cluster, target_of(store, cluster, payload)))
    return with_overrides(payload, export.file["rancher_overrides"])


def rke1_settings(cluster: Document) -> Document:
    """Without its state, which Rancher's /v3 puts beside them."""
    return {key: cluster.get(key) for key in RKE1_CLUSTER}


def rke1_pool_settings(pool: Document, template: Document) -> Document:
    """Those of a node pool and its template for which a pool has no key, apart from the driver's."""
    return {
        **{key: template.get(key) for key in TEMPLATE_FIELDS if key != "labels"},
        **{key: pool.get(key) for key in ("deleteNotReadyAfterSecs", "nodeAnnotations", "nodeLabels")},
    }


def node_template_of(server: Server, name: str, pool: Document) -> Document:
    template = server.node_templates.get(pool.get("nodeTemplateId") or "-")
    if not dig(template, DRIVER_CONFIG):
        raise InputError(f"The pool {name} has no vSphere node template that this token can read.")
    return template or {}


def rke1_pool_keys(name: str, pool: Document, template: Document) -> Document:
    labels = {key: value for key, value in (template.get("labels") or {}).items() if "cattle.io/" not in key}
    labels.pop(OWNER_LABEL, None)
    machine = reverse.pool_keys(name, roles_of(pool), pool.get("quantity") or 0, template[DRIVER_CONFIG])
    return machine | reverse.node_keys(pool, labels, pool.get("nodeTaints"))


def rke1_etcd_keys(cluster: Document) -> Document:
    backups = dig(cluster, *BACKUPS.split("."))
    hours = dig(backups, "intervalHours", default=0)
    schedule = "0 0 * * *" if hours == 24 else f"0 */{hours} * * *" if 0 < hours < 24 else ""
    return filled({"schedule": schedule, "retention": dig(backups, "retention")})


def _described(server: Server, cluster: Document, credential: str, head: Document, body: Document) -> Export:
    if not body["pools"]:
        raise InputError(f"The cluster {head['name']} has no pools on vSphere, so no cluster file describes it.")
    foreign = credential and not server.credentials.owned_by(head["name"], server.credentials.get(credential))
    export = Export({**head, **({"rancher": {"credential": credential}} if foreign else {}), **body})
    try:
        parse(export.file)
    except Refused as incomplete:
        export.notes += [f"To be filled in by hand: {finding}" for finding in incomplete.findings]
    export.notes += _logins(cluster)
    return export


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


def _logins(cluster: Document) -> Iterator[str]:
    """Rancher keeps these apart from the cluster, so not even an override can hold them."""
    rke = cluster.get(RKE_CONFIG)
    held = {
        **{f"registries.auth for {name}": True for name in registry_logins(cluster)},
        "etcd.s3": rke_config(cluster, "etcd", "s3", "cloudCredentialName")
        or dig(rke, "services", "etcd", "backupConfig", "s3BackupConfig", "accessKey"),
        "vsphere.cloud_provider": dig(rke, "cloudProvider", "name") == "vsphere",
        "network.weave_password": dig(cluster, "clusterSecrets", "weavePasswordSecret"),
    }
    return (f"The file lacks the secret of {key}: it stays in Rancher." for key in held if held[key])


def _overruled_keys(file: Document, endpoints: Endpoints) -> list[str]:
    try:
        return [found.key for found in overruled(parse(file, whole=False), endpoints)]
    except (Refused, InputError):  # preflight will say what is wrong with it
        return []


def _remove(file: Document, keys: Iterable[str]) -> None:
    for key in keys:
        steps = ["proxy"] if key.startswith(("proxy.", "network.node_cidrs")) else re.findall(r"\w+", key)
        holder = file["pools"][int(steps[1])] if steps[0] == "pools" else file
        *parents, last = steps[2:] if steps[0] == "pools" else steps
        dig(holder, *parents, default={}).pop(last, None)


def _pinned(export: Export, endpoints: Endpoints, pin: Callable[[Spec], list[str]]) -> Export:
    """`pin` writes the overrides into the file, and returns the live settings that it still does not describe."""
    plain = {**export.file, "pools": [dict(pool) for pool in export.file["pools"]]}
    rest = pin(parse(plain, whole=False))
    # A key that cannot say the live value exactly gives way to its override.
    if keys := _overruled_keys(export.file, endpoints):
        export.file = plain
        _remove(plain, keys)
        rest = pin(parse(plain, whole=False))
    overrides = export.file.pop("rancher_overrides")
    export.file = reverse.with_shared_placement(export.file)
    if rest:
        export.notes.append(
            "The file does not describe these live settings. create leaves them alone, but a new cluster from the "
            f"file would lack them: {', '.join(rest)}."
        )
    export.notes.append(
        "machine_overrides pin each pool's cloud-config, so guest.cloud_config does not reach the VMs. Nor do proxy, "
        "hosts, ca_certs and the rest of guest, unless it has our loader. Removing that pin may replace the pool."
    )
    if overrides:
        export.file["rancher_overrides"] = overrides
        export.notes.append(
            "rancher_overrides pin live values that differ from ours. To change one by its key, remove its pin."
        )
    return export
