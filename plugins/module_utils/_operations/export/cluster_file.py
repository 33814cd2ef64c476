"""What all exports share, and that of an RKE1 cluster.

What has a key goes under that key. Wherever our payload for that file would still differ from the live object, an
override pins the live value, so that adopting the cluster changes nothing. For RKE1, the notes name the rest.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..._cluster.payloads import reverse
from ..._core.compare import differences, restoring, with_overrides
from ..._core.documents import Document, dig, filled
from ..._core.errors import InputError, Refused
from ..._preflight.rules.overrides.overruled import overruled
from ..._preflight.rules.overrides.rancher_fields import RKE1_CLUSTER
from ..._rancher.clusters import (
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
from ..._vsphere.driver import DRIVER_CONFIG, TEMPLATE_FIELDS, as_adopted, changed_fields, driver_fields
from .left_out import left_out

PINS = "rancher_overrides hold live values that no key can. To change one by its key, remove its override."
_TOGETHER = ("min", "max", "autoscaler")
_WHOLE_OR_NOT = ("s3", "cloud_provider", "auth_endpoint", "health_check", "vapp")


@dataclass
class Export:
    file: Document
    notes: list[str] = field(default_factory=list)
    groups: dict[str, dict[str, str]] = field(default_factory=dict)  # of a custom cluster: hosts and their addresses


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
    endpoints, vcenter = endpoints_of(server, credential)

    def pin(spec: Spec) -> list[str]:
        engine = docker_engine(spec, endpoints)
        rest: list[str] = []
        for entry, pool, template in zip(export.file["pools"], spec.pools, templates):
            target = target_of(server.node_templates, {**template, "annotations": {}}, engine)
            own = restoring(differences(template, target))
            own.pop("annotations", None)
            entry["machine_overrides"] = {**driver_overrides(pool, template[DRIVER_CONFIG]), **own}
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
    export.notes += [*gaps(export.file), *_logins(cluster)]
    return export


def gaps(file: Document) -> list[str]:
    try:
        parse(file)
    except Refused as incomplete:
        return [f"To be filled in by hand: {finding}" for finding in incomplete.findings]
    return []


def endpoints_of(server: Server, credential: str) -> tuple[Endpoints, Vcenter]:
    login = dig(server.credentials.get(credential or "-"), VSPHERE_CONFIG, default={})
    vcenter = Vcenter(login.get("vcenter") or "", int(login.get("vcenterPort") or 443))
    return Endpoints.from_urls(server.url_for_nodes, vcenter.host), vcenter


def driver_overrides(pool: Pool, live: Document, port: int = 443) -> Document:
    """The cloud-config is always among them, also when there is none. `port` is that of the credential."""
    ours = driver_fields(pool, "rendered") | (
        {"vcenterPort": str(port)} if live.get("vcenterPort") == str(port) else {}
    )
    if "metadata" in live and OWNER_LABEL not in dig(live, "metadata", "labels", default={}):
        ours = as_adopted(ours, live)
    overrides: Document = {key: live.get(key) or None for key in changed_fields(live, ours)}
    if overrides.get("cfgparam"):
        taken = {item.partition("=")[0] for item in overrides["cfgparam"]}
        unwanted = sorted({item.partition("=")[0] for item in ours.get("cfgparam", ())} - taken)
        overrides["cfgparam"] = [*overrides["cfgparam"], *unwanted]
    ignored = "cloudConfig" if "cloudinit" in ours else "cloudinit"
    return {key: value for key, value in overrides.items() if key != ignored}


def _logins(cluster: Document) -> Iterator[str]:
    """Rancher keeps these apart from the cluster, so not even an override can hold them."""
    rke = cluster.get(RKE_CONFIG)
    held = {
        **{f"registries.auth for {name}": True for name in registry_logins(cluster)},
        "etcd.s3": dig(rke, "services", "etcd", "backupConfig", "s3BackupConfig", "accessKey"),
        "vsphere.cloud_provider": dig(rke, "cloudProvider", "name") == "vsphere",
        "network.weave_password": dig(cluster, "clusterSecrets", "weavePasswordSecret"),
    }
    return (f"The file lacks the secret of {key}: it stays in Rancher." for key in held if held[key])


def overruled_keys(file: Document, endpoints: Endpoints) -> list[str]:
    try:
        return [found.key for found in overruled(parse(file, whole=False), endpoints)]
    except (Refused, InputError):  # preflight will say what is wrong with it
        return []


def remove_keys(file: Document, keys: Iterable[str]) -> bool:
    """Whether any went. One takes along those without which it means nothing."""
    before = repr(file)
    for key in keys:
        index = re.match(r"pools\[(\d+)\]\.", key)
        holder, rest = (file["pools"][int(index[1])], key[index.end() :]) if index else (file, key)
        if key.startswith(("proxy.", "network.node_cidrs")):
            rest = "proxy"
        for name in _TOGETHER if index and rest in _TOGETHER else [rest]:
            _remove(holder, name)
    return repr(file) != before


def _remove(holder: Document, key: str) -> None:
    name = max((name for name in holder if re.match(rf"{re.escape(name)}($|[.[])", key)), key=len, default="")
    inner, rest = holder.get(name), key[len(name) + 1 :]
    if isinstance(inner, dict) and rest and name not in _WHOLE_OR_NOT:
        _remove(inner, rest)
    if name and not (isinstance(inner, dict) and inner and rest and name not in _WHOLE_OR_NOT):
        del holder[name]


def _pinned(export: Export, endpoints: Endpoints, pin: Callable[[Spec], list[str]]) -> Export:
    """`pin` writes the overrides into the file, and returns the live settings that it still does not describe."""
    plain = {**export.file, "pools": [dict(pool) for pool in export.file["pools"]]}
    rest = pin(parse(plain, whole=False))
    # A key that cannot say the live value exactly gives way to its override.
    if keys := overruled_keys(export.file, endpoints):
        export.file = plain
        remove_keys(plain, keys)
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
        export.notes.append(PINS)
    return export
