"""An RKE2 or K3s cluster as a cluster file, from which the same cluster can be made.

Each setting is first tried under its key. What our payload for that file then lacks goes to `config` and
`chart_values`, and whatever still differs to the overrides. A key that cannot say the live value exactly gives way.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from dataclasses import replace

from ..._cloud_config.boot_report.probe import FIRST_LINE
from ..._cloud_config.node_settings.first_boot import file_keys
from ..._cloud_config.node_settings.functions import VARIABLE
from ..._cloud_config.node_settings.loader import has_loader
from ..._cluster.adoption import needless_fields
from ..._cluster.credentials import registry_secrets
from ..._cluster.payloads import cluster_dns, reverse
from ..._cluster.payloads.cluster import MACHINE_CONFIG_KIND, References, machine_pool, provisioned_cluster
from ..._cluster.payloads.node_config import ALL, POOL, SELECTED, audience
from ..._core.compare import Difference, differences, restoring, same, without_pod_security
from ..._core.documents import Document, dig, filled, overlay
from ..._core.errors import InputError, Refused
from ..._core.wording import listed
from ..._preflight.rules.overrides.overruled import clashes
from ..._preflight.rules.overrides.rancher_fields import CONFIG_KEYS, misspelling_of
from ..._rancher.clusters import config_refs, distribution_of, machine_pools, rke_config, variables_of
from ..._rancher.marks import Mark
from ..._rancher.server import Server
from ..._reconcile.settings.fixed import network_of
from ..._spec.model import DEFAULT_WORKSPACE, Spec
from ..._spec.parse import parse
from ..._spec.readers.manifests import SEPARATOR, manifest
from ..._vsphere.driver import unused_fields
from . import live_keys
from .cloud_configs import own_cloud_configs
from .cluster_file import PINS, Export, driver_overrides, endpoints_of, gaps, overruled_keys, remove_keys
from .live_settings import CREDENTIAL, GLOBAL, chosen_settings, in_our_places

# These bring more than their one field, so they stay only if they cost no override.
_DOUBTFUL = ("vsphere.cloud_provider", "network.encryption", "network.mtu", "network.interface")
_ORDER = "name distribution kubernetes_version labels annotations rancher members proxy ca_certs hosts network guest"
_LAST = ("chart_values", "manifests", "pools", "rancher_overrides")
_MANIFEST = "additionalManifest"


def export_provisioned(server: Server, cluster: Document, configs: dict[str, Document]) -> Export:
    return _Exporter(server, cluster, configs).export()


class _Exporter:
    def __init__(self, server: Server, cluster: Document, configs: dict[str, Document]) -> None:
        self._server, self._cluster, self._name = server, cluster, server.clusters.name(cluster)
        self._distribution, self._mark = distribution_of(cluster), server.clusters.mark(cluster) or Mark("", "")
        self._drivers = {pool: configs.get(name, {}) for pool, name in config_refs(cluster).items()}
        for name, pool in machine_pools(cluster).items():
            if dig(pool, "machineConfigRef", "kind") != MACHINE_CONFIG_KIND or not self._drivers[name]:
                raise InputError(f"The pool {name} has no vSphere machine config that this token can read.")
        self._notes: list[str] = []
        self._version = cluster["spec"]["kubernetesVersion"]
        release = server.release(self._distribution, self._version)
        self._arguments = {**dig(release, "serverArgs", default={}), **dig(release, "agentArgs", default={})}
        self._for_workers = dig(release, "agentArgs", default={})
        self._settings = chosen_settings(cluster)
        self._credential = self._settings["spec"].get(CREDENTIAL) or ""
        self._endpoints, self._vcenter = endpoints_of(server, self._credential)
        if not self._drivers:
            provider = rke_config(cluster, "chartValues", "rancher-vsphere-cpi", "vCenter", default={})
            self._vcenter = replace(self._vcenter, host=provider.get("host", ""), port=provider.get("port", 443))
        self._pools, self._groups = ([], {}) if self._drivers else live_keys.custom_pools(server, cluster)
        self._logins = live_keys.registry_logins(server, cluster)

    def export(self) -> Export:
        self._drop_ineffective_arguments()
        moved = in_our_places(self._settings)
        file = self._described(moved) if moved else None
        if file is None or rke_config(file.get("rancher_overrides"), SELECTED) is not None:
            file = self._described(self._settings, selectors=False)
        members = live_keys.members(self._server, self._name, dig(self._cluster, "status", "clusterName"), self._notes)
        file = self._with_cloud_configs(file) | ({"members": members} if members else {})
        file = reverse.with_shared_placement(file) if self._drivers else file
        self._notes += [*self._other_notes(), *gaps(file), *([PINS] if "rancher_overrides" in file else ())]
        order = [*_ORDER.split(), *(key for key in file if key not in _LAST), *_LAST]
        return Export({key: file[key] for key in order if key in file}, self._notes, self._groups)

    def _drop_ineffective_arguments(self) -> None:
        """Those that our checks would refuse. One that a later Rancher may know is kept where it can be."""
        gone, names = [], CONFIG_KEYS[self._distribution]
        entries = rke_config(self._settings, SELECTED, default=[])
        # A null or a number in a later entry takes the argument from the nodes.
        stored = rke_config(self._cluster, SELECTED, default=[])
        last = {
            name: value
            for each in stored
            if audience(each) == (ALL, "")
            for name, value in dig(each, "config", default={}).items()
        }
        for entry in (None, *entries):
            config = rke_config(self._settings, GLOBAL) if entry is None else entry.get("config", {})
            winners = last if audience(entry) == (ALL, "") else {}
            for name, value in list(config.items()):
                is_misspelt = name not in (*names, *self._arguments) and misspelling_of(name, names)
                if is_misspelt or not isinstance(winners.get(name, value), (str, bool, list)):
                    gone.append(name)
                    del config[name]
        if gone:
            self._notes.append(f"Left out, since Rancher never hands them to a node: {listed(sorted(set(gone)), 400)}.")

    def _described(self, live: Document, selectors: bool = True) -> Document:
        keys = self._keys(live, selectors)
        best = self._completed(keys, live)
        for key in _DOUBTFUL:
            if dig(keys, *key.split(".")) and "rancher_overrides" in best:
                without = copy.deepcopy(keys)
                remove_keys(without, [key])
                trial = self._completed(without, live)
                if _size(trial.get("rancher_overrides")) < _size(best["rancher_overrides"]):
                    keys, best = without, trial
        return best

    def _keys(self, live: Document, selectors: bool) -> Document:
        server, holds = self._server, self._mark.holds
        network = network_of(live, self._distribution)
        network["network.cni"] = network["network.cni"].rpartition(",")[2]  # Multus comes first, and stays in config
        is_foreign = self._credential and not server.credentials.owned_by(
            self._name, server.credentials.get(self._credential)
        )
        rancher = {
            "credential": is_foreign and self._drivers and self._credential,
            "workspace": server.workspace != DEFAULT_WORKSPACE and server.workspace,
        }
        file = {"name": self._name, "distribution": self._distribution.name, "kubernetes_version": self._version}
        parts = [
            reverse.network_keys(network, variables_of(live["spec"])),
            reverse.provisioned_keys(live),
            filled({"rancher": rancher, "registries": {"auth": self._logins}}),
            reverse.held_keys(holds, with_node_settings=not self._drivers),
        ]
        for part in parts:
            file = overlay(file, part)
        if dig(file, "etcd", "s3"):
            file["etcd"]["s3"] |= live_keys.s3_login(server, self._cluster)
        file = _with_settings(file, file_keys(variables_of(self._cluster["spec"]).get(VARIABLE, "")))
        pools = (reverse.provisioned_pool_keys(pool, self._drivers[name]) for name, pool in machine_pools(live).items())
        file["pools"] = copy.deepcopy(self._pools) or list(pools)
        if dig(file, "vsphere", "cloud_provider") and not self._drivers:
            file["vsphere"]["datacenter"] = rke_config(
                live, "chartValues", "rancher-vsphere-cpi", "vCenter", "datacenters"
            )
        for entry in rke_config(live, SELECTED, default=[]) if selectors else ():
            kind, name = audience(entry) or ("", "")
            config = {
                key: without_pod_security(value) if isinstance(value, list) else value
                for key, value in entry["config"].items()
            }
            is_for_workers = name == "worker" or any(
                pool["name"] == name and pool["roles"] == ["worker"] for pool in file["pools"]
            )
            known = self._for_workers if is_for_workers else self._arguments
            config = {key: value for key, value in config.items() if key in known or not known}
            if kind != POOL:
                file.setdefault("role_config", {})[name] = config
            for pool in (pool for pool in file["pools"] if (kind, name) == (POOL, pool["name"])):
                pool["config"] = config
        return file

    def _completed(self, keys: Document, live: Document) -> Document:
        keys = copy.deepcopy(keys)
        rejected: set[str] = set()
        while True:
            try:
                file = self._with_the_rest(keys, live, rejected)
                faulty = overruled_keys(file, self._endpoints)
                faulty += [clash.override for clash in clashes(parse(file, whole=False), self._endpoints)]
            except Refused as mistakes:
                faulty = [finding.where for finding in mistakes.findings]
            if not faulty:
                return file
            if not (remove_keys(keys, faulty) or set(faulty) - rejected):
                raise InputError(f"No cluster file can describe {self._name}, because of {listed(faulty, 200)}.")
            rejected.update(faulty)

    def _with_the_rest(self, keys: Document, live: Document, rejected: set[str]) -> Document:
        """`rejected` are the places that have proved unable to hold their value."""
        spec = parse(keys, whole=False)
        text = rke_config(live, _MANIFEST, default="")
        if spec.hosts and not spec.distribution.charts:
            text = text.removeprefix(cluster_dns.k3s_manifest(spec).strip()).removeprefix(SEPARATOR)
        free: Document = {}
        charts = ("spec", "rkeConfig", "chartValues")
        empty: list[Difference] = [
            ((*charts, *path), {}, None) for path in _paths_to({}, dig(live, *charts, default={}))
        ]
        for path, old, new in (*differences(live, self._payload(spec)), *empty):
            place = self._free_place(path, old, new)
            if place and not any(f"{'.'.join(place)}.".startswith(f"{each}.") for each in rejected):
                free = overlay(free, restoring([(place, old, None)]))
        pieces = () if any(each.startswith("manifests") for each in rejected) else _pieces(text)
        file = overlay(keys, free | ({"manifests": pieces} if pieces else {}))
        spec = parse(file, whole=False)
        payload = self._payload(spec)
        if pieces and not same(rke_config(payload, _MANIFEST), rke_config(live, _MANIFEST)):
            return self._with_the_rest(keys, live, {*rejected, "manifests"})
        needless = dict(needless_fields(spec, payload, live))
        changed = [
            (path, text if path[-1] == _MANIFEST else old, new)
            for path, old, new in differences(live, payload)
            if path[0] in live and path not in needless and (self._credential or path[-1] != CREDENTIAL)
        ]
        for entry, pool in zip(file["pools"], spec.pools if self._drivers else ()):
            overrides = driver_overrides(pool, self._drivers[pool.name], self._vcenter.port)
            del overrides["cloudConfig"]
            entry |= {"machine_overrides": overrides} if overrides else {}
        return dict(file | ({"rancher_overrides": restoring(changed)} if changed else {}))

    def _free_place(self, path: tuple[str, ...], old: object, new: object) -> tuple[str, ...]:
        """The key for a live value that ours lacks, or may give way to."""
        if old is None:
            return ()
        if path[1:2] == ("agentEnvVars",) and path[3:] == ("value",) and new is None:
            return "rancher", "agent_env", path[2]
        if path[2:3] == (GLOBAL,) and (path[3] in self._arguments or not self._arguments):
            return "config", path[3]
        return ("chart_values", *path[3:]) if path[2:3] == ("chartValues",) and path[4:] else ()

    def _payload(self, spec: Spec) -> Document:
        cluster = self._cluster
        secrets = {host: name for host, name in registry_secrets(cluster).items() if host in spec.registries.auth}
        s3 = rke_config(cluster, "etcd", "s3", default={})
        references = References(
            *(self._version, self._endpoints, self._vcenter, self._credential),
            *(s3.get("cloudCredentialName", ""), secrets, bool(s3.get("retention"))),
        )
        names = config_refs(cluster)
        pools = [machine_pool(pool, names[pool.name], pool.count or 0) for pool in spec.pools if pool.name in names]
        return provisioned_cluster(spec, references, pools)

    def _with_cloud_configs(self, file: Document) -> Document:
        texts = {pool: driver.get("cloudConfig") or "" for pool, driver in self._drivers.items()}
        if any(has_loader(text) and FIRST_LINE not in text for text in texts.values()):
            file = overlay(file, {"guest": {"boot_report": False}})
        is_linux = all(driver.get("os", "linux") == "linux" for driver in self._drivers.values())
        owns = own_cloud_configs(parse(file, whole=False), self._endpoints, texts) if is_linux else None
        if owns is None:
            for pool in file["pools"]:
                pool["machine_overrides"] = {
                    "cloudConfig": texts[pool["name"]] or None,
                    **pool.get("machine_overrides", {}),
                }
            self._notes.append(
                "machine_overrides pin each pool's cloud-config, which cloud_config could not give as it is. Until "
                "the pins go, which replaces the VMs, a new hosts entry, CA, SSH key or time server may be refused."
            )
            return file
        first = next(iter(owns.values()), None)
        if all(own == first for own in owns.values()):
            return dict(overlay(file, {"guest": {"cloud_config": first}})) if first else file
        for pool in file["pools"]:
            pool |= {"cloud_config": own} if (own := owns[pool["name"]]) else {}
        return file

    def _other_notes(self) -> Iterator[str]:
        unused = {field for driver in self._drivers.values() for field in unused_fields(driver) if driver.get(field)}
        if unused := unused - {"boot2dockerUrl"}:
            yield f"Left out, since the driver does not read them for these VMs: {listed(sorted(unused))}."
        for host in sorted(set(registry_secrets(self._cluster)) - set(self._logins)):
            yield f"The file lacks the secret of registries.auth for {host}: an override names its Secret in Rancher."
        if nulls := list(map(".".join, _paths_to(None, rke_config(self._cluster, "chartValues", default={})))):
            yield f"Left out, since null in the file means unset: the charts' {listed(nulls, 400)}."
        logins = [(driver.get("vcenter"), driver.get("username")) for driver in self._drivers.values()]
        if self._credential and any(user or host not in (None, "", self._vcenter.host) for host, user in logins):
            yield "A machine config names a vCenter or a login of its own. New VMs will use the credential's."
        if self._drivers and not self._credential:
            yield "The cluster has no cloud credential of its own. Adoption gives it one, with your vCenter login."
        if dig(self._cluster, "metadata", "annotations", "meta.helm.sh/release-name"):
            yield "Helm made this cluster. Its next upgrade would undo your edits, and an uninstall delete the cluster."
        if self._groups:
            yield "Add the hosts' SSH login to the inventory. create prepares each host, as the role node describes."
        if self._groups and (self._mark.nodes.get("vms") or "ca_certs" in self._mark.holds):
            yield "Rancher does not know the vms, guest and ca_certs of own nodes. Copy them from the cluster's file."


def _with_settings(body: Document, settings: Document) -> Document:
    """`settings` are the keys as the nodes were given them, which beat what NO_PROXY lets one guess."""
    if not settings or "proxy" not in body:
        return dict(overlay(body, {key: value for key, value in settings.items() if key not in ("proxy", "network")}))
    proxy = {key: value for key, value in body["proxy"].items() if key != "no_proxy"}
    return dict(overlay({**body, "proxy": proxy}, settings))


def _paths_to(wanted: object, values: Document) -> Iterator[tuple[str, ...]]:
    """For the values that a comparison takes for absent."""
    for key, value in values.items():
        if value == wanted:
            yield (key,)
        elif isinstance(value, dict):
            yield from ((key, *path) for path in _paths_to(wanted, value))


def _pieces(text: str) -> list[str]:
    """One for each object if the text parts so, or else one for all. None if we could not send it as it is."""
    bare = text.removeprefix("---\n") if text.startswith("---\n{") else text
    # The last line end belongs to a text that ends its object. JSON, as we write it, has none.
    for pieces in (re.split(r"(?<=^})\n---\n|(?<=\n)---\n", bare, flags=re.MULTILINE), [bare]) if text.strip() else ():
        try:
            if list(map(manifest, pieces)) == pieces:
                return pieces
        except InputError:
            continue
    return []


def _size(overrides: Document | None) -> int:
    return sum(_size(value) if isinstance(value, dict) else 1 for value in (overrides or {}).values())
