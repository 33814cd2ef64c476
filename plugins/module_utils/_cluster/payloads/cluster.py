"""The Cluster object of RKE2 and K3s. Empty values are left out, as Rancher's controllers would drop them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.compare import with_overrides
from ..._core.documents import Document, filled, overlay
from ..._rancher.clusters import rke_config
from ..._rancher.logins import Vcenter, encoded
from ..._spec.costs import TIERS
from ..._spec.model import Endpoints, Network, Pool, Spec
from ..._spec.no_proxy import proxy_environment
from ..._spec.readers.manifests import joined
from . import cluster_dns, cni
from .node_config import SELECTED, merged_entries, security_config, selected_configs
from .tolerations import if_tainted, taint_keys

MACHINE_CONFIG_KIND = "VmwarevsphereConfig"
POOLS_PATH = ("spec", "rkeConfig", "machinePools")
ROLE_FIELDS = {"etcd": "etcdRole", "controlplane": "controlPlaneRole", "worker": "workerRole"}
HEALTH_FIELDS = {"unhealthy_after": "unhealthyNodeTimeout", "startup_timeout": "nodeStartupTimeout"}
# The first is for the rancher provider of Kubernetes' cluster-autoscaler, and the second for Rancher's own.
SIZE_ANNOTATIONS = {key: f"cluster.provisioning.cattle.io/autoscaler-{key}-size" for key in ("min", "max")}
SIZE_FIELDS = {"min": "autoscalingMinSize", "max": "autoscalingMaxSize"}
AGENTS = ("clusterAgentDeploymentCustomization", "fleetAgentDeploymentCustomization")
POD_SECURITY = "defaultPodSecurityAdmissionConfigurationTemplateName"
_DURATION = re.compile(r"(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9})s)?|0")


@dataclass(frozen=True)
class References:
    """What the Cluster points to, known only once Rancher has been asked."""

    kubernetes_version: str
    endpoints: Endpoints
    vcenter: Vcenter
    credential: str
    s3_credential: str
    registry_secrets: Mapping[str, str]
    s3_retention: bool = False  # whether to name it apart from the nodes' own
    variables: Mapping[str, str] | None = None  # for the agents, if they are more than the file's proxy


def machine_config(name: str, fields: Document) -> Document:
    head = {"apiVersion": "rke-machine-config.cattle.io/v1", "kind": MACHINE_CONFIG_KIND, "metadata": {"name": name}}
    return {**head, **fields}


def taints(pool: Pool) -> list[Document]:
    return [filled({"key": taint.key, "value": taint.value, "effect": taint.effect}) for taint in pool.taints]


def machine_pool(pool: Pool, config_name: str, quantity: int) -> Document:
    settings = {
        **{field: role in pool.roles for role, field in ROLE_FIELDS.items()},
        "machineConfigRef": {"kind": MACHINE_CONFIG_KIND, "name": config_name},
        "taints": taints(pool),
        "maxUnhealthy": pool.health_check.max_unhealthy,
        **{
            field: f"{seconds}s" for key, field in HEALTH_FIELDS.items() if (seconds := getattr(pool.health_check, key))
        },
    }
    labels = {"labels": dict(pool.labels)} if pool.labels else {}
    fixed = {"name": pool.name, "quantity": quantity, "drainBeforeDelete": pool.drain}
    return {**fixed, **filled(settings), **labels, **_size_limits(pool)}


def _size_limits(pool: Pool) -> Document:
    if pool.max is None:
        return {}
    if pool.autoscaler == "rancher":
        return {field: getattr(pool, key) for key, field in SIZE_FIELDS.items()}
    return {"machineDeploymentAnnotations": {name: str(getattr(pool, key)) for key, name in SIZE_ANNOTATIONS.items()}}


def marks(spec: Spec) -> Document:
    """The cluster's own labels and annotations, of which one may be empty."""
    return {key: dict(given) for key in ("labels", "annotations") if (given := getattr(spec, key))}


def agent_variables(spec: Spec, endpoints: Endpoints) -> list[Document]:
    return _listed(proxy_environment(spec, endpoints))


def _listed(variables: Mapping[str, str]) -> list[Document]:
    return [{"name": name, "value": value} for name, value in variables.items()]


def provisioned_cluster(spec: Spec, references: References, pools: list[Document]) -> Document:
    hosts = [cluster_dns.k3s_manifest(spec)] if spec.hosts and not spec.distribution.charts else []
    settings = {
        "machineGlobalConfig": _global_config(spec) | security_config(spec),
        "chartValues": _chart_values(spec, references.vcenter) if spec.distribution.charts else {},
        "additionalManifest": joined([*hosts, *spec.manifests]),
        "registries": _registries(spec, references.registry_secrets),
        "etcd": _etcd(spec, references),
        # Rancher probes a node's services at the loopback address of this family.
        "networking": {"stackPreference": "ipv6" if ":" in spec.network.pod_cidr else ""},
    }
    variables = proxy_environment(spec, references.endpoints) if references.variables is None else references.variables
    payload: Document = {
        "apiVersion": "provisioning.cattle.io/v1",
        "kind": "Cluster",
        "metadata": {"name": spec.name, **marks(spec)},
        "spec": {
            "kubernetesVersion": references.kubernetes_version,
            "cloudCredentialSecretName": references.credential,
            **filled({"agentEnvVars": _listed({**variables, **spec.rancher.agent_env}), **_access(spec)}),
            "rkeConfig": {**filled(settings), "upgradeStrategy": _upgrade_strategy(spec), "machinePools": pools},
        },
    }
    if spec.distribution.charts and spec.vsphere.cloud_provider.username:
        # Set apart from the rest, because here false is not the chart's default.
        insecure = not spec.vsphere.cloud_provider.validate_certs
        rke_config(payload, "chartValues", "rancher-vsphere-cpi", "vCenter")["insecureFlag"] = insecure
    # Named even when false, so that snapshots which someone has turned off are turned on again.
    rke_config(payload, "etcd")["disableSnapshots"] = not spec.etcd.snapshots
    # After `filled`, since false counts in these.
    if "network.project_isolation" in spec.named:
        payload["spec"]["enableNetworkPolicy"] = spec.network.project_isolation
    if "rancher.auth_endpoint.enabled" in spec.named:
        payload["spec"].setdefault("localClusterAuthEndpoint", {})["enabled"] = spec.rancher.auth_endpoint.enabled
    free_form = {"machineGlobalConfig": spec.config, "chartValues": spec.chart_values}
    for field, given in free_form.items():
        rke_config(payload).update({field: overlay(rke_config(payload, field), given)} if given else {})
    merged = _overridden(payload, spec.rancher_overrides)
    if selected := selected_configs(spec):
        rke_config(merged)[SELECTED] = merged_entries(rke_config(merged, SELECTED, default=[]), selected)
    if spec.has_own_nodes:  # with no pools, Rancher waits for hosts to register
        del merged["spec"]["rkeConfig"]["machinePools"]
        merged["spec"].pop("cloudCredentialSecretName", None)
    return merged


def _access(spec: Spec) -> Document:
    endpoint = spec.rancher.auth_endpoint
    tolerations = [filled(vars(toleration)) for toleration in spec.rancher.agent_tolerations]
    return {
        "localClusterAuthEndpoint": {
            "enabled": endpoint.enabled,
            "fqdn": endpoint.fqdn,
            "caCerts": "".join(endpoint.ca_certs),
        },
        "enableNetworkPolicy": spec.network.project_isolation,
        POD_SECURITY: spec.pod_security,
        **{agent: {"appendTolerations": tolerations} for agent in AGENTS},
    }


def _overridden(payload: Document, overrides: Document) -> Document:
    """The user's manifest joins ours, and an override for a pool that is not there adds none."""
    merged = with_overrides(payload, overrides)
    ours, config = payload["spec"]["rkeConfig"], merged["spec"]["rkeConfig"]
    names = {pool["name"] for pool in ours["machinePools"]}
    config["machinePools"] = [pool for pool in config["machinePools"] if pool["name"] in names]
    for pool in config["machinePools"]:
        pool.update({key: _go_duration(value) for key, value in pool.items() if key.endswith("Timeout")})
    theirs = rke_config(overrides, "additionalManifest")
    if theirs and ours.get("additionalManifest"):
        config["additionalManifest"] = f"{ours['additionalManifest']}\n---\n{theirs}"
    return merged


def seconds_in(duration: Any) -> int | None:
    parts = _DURATION.fullmatch(duration) if isinstance(duration, str) and duration else None
    return sum(int(number or 0) * unit for number, unit in zip(parts.groups(), (3600, 60, 1))) if parts else None


def _go_duration(value: Any) -> Any:
    """As Go prints it. Rancher rewrites any other spelling, which would show as a change on every run."""
    total = seconds_in(value)
    if total is None:
        return value
    hours, minutes, seconds = total // 3600, total // 60 % 60, total % 60
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if total >= 60 else "") + f"{seconds}s"


def _upgrade_strategy(spec: Spec) -> Document:
    strategy: Document = {}
    for section, tier in TIERS.items():
        rollout = getattr(spec.upgrade, section)
        # Rancher's own zeros would give pods no time to end, and stop at the first with an emptyDir.
        drain: Document = {"deleteEmptyDirData": True, "gracePeriod": rollout.drain_grace_period}
        drain["timeout"] = rollout.drain_timeout
        # Unnamed, it stays as the UI has it.
        drain |= {"force": rollout.drain_force} if f"upgrade.{section}.drain_force" in spec.named else {}
        strategy[f"{tier}Concurrency"] = rollout.concurrency
        strategy[f"{tier}DrainOptions"] = {"enabled": rollout.drain, **(drain if rollout.drain else {})}
    return strategy


def _global_config(spec: Spec) -> Document:
    network, default = spec.network, Network()
    moved_services = network.service_cidr != default.service_cidr
    return {
        # Always named: left out, Rancher picks calico.
        **({"cni": network.cni} if spec.distribution.charts else cni.k3s_config(network)),
        "cluster-cidr": network.pod_cidr,
        "service-cidr": network.service_cidr,
        "cluster-dns": network.cluster_dns_address if moved_services else "",
        "cluster-domain": network.cluster_domain if network.cluster_domain != default.cluster_domain else "",
        "system-default-registry": spec.registries.default,
        "cloud-provider-name": "rancher-vsphere" if spec.vsphere.cloud_provider.username else "",
    }


def _chart_values(spec: Spec, vcenter: Vcenter) -> Document:
    values = {**cni.rke2_chart_values(spec), **cluster_dns.rke2_chart_values(spec)}
    provider = spec.vsphere.cloud_provider
    if provider.username:
        datacenters = sorted({pool.vsphere.datacenter.strip("/") for pool in spec.pools})
        login = {
            "host": vcenter.host,
            "port": vcenter.port,
            "datacenters": ",".join(datacenters),
            "username": provider.username,
            "password": provider.password,
        }
        # The charts tolerate only the taints of roles. Without the CPI no node starts, without CSI no volume.
        controllers = {"tolerations": if_tainted(taint_keys(spec.pools, "controlplane"))}
        # By default the CSI controller asks the nodes' name servers, which do not know `hosts`.
        dns_policy = "ClusterFirst" if vcenter.host.lower() in spec.hosts else ""
        values["rancher-vsphere-cpi"] = {"vCenter": login, "cloudControllerManager": controllers}
        values["rancher-vsphere-csi"] = {
            "vCenter": {**login, "insecureFlag": "0" if provider.validate_certs else "1"},
            "storageClass": {"storagePolicyName": provider.storage_policy, "datastoreURL": provider.datastore_url},
            "csiController": {**controllers, "dnsPolicy": dns_policy},
            "csiNode": {"tolerations": if_tainted(taint_keys(spec.pools))},
        }
    return values


def _registries(spec: Spec, secret_names: Mapping[str, str]) -> Document:
    registries = spec.registries
    return {
        "mirrors": {
            name: {"endpoint": list(endpoints), "rewrite": registries.rewrites.get(name)}
            for name, endpoints in registries.mirrors.items()
        },
        "configs": {
            name: {
                "authConfigSecretName": secret_names.get(name),
                "caBundle": encoded("".join(registries.ca_certs.get(name, ()))),
            }
            for name in sorted({*secret_names, *registries.ca_certs})
        },
    }


def _etcd(spec: Spec, references: References) -> Document:
    etcd, s3 = spec.etcd, spec.etcd.s3
    if not etcd.snapshots:
        return {"disableSnapshots": True}
    target = {
        "endpoint": s3.endpoint,
        "bucket": s3.bucket,
        "region": s3.region,
        "folder": s3.folder,
        "endpointCA": "".join(s3.ca_certs),
        "skipSSLVerify": not s3.validate_certs,
        "cloudCredentialName": references.s3_credential,
        "retention": etcd.retention if references.s3_retention else None,
    }
    return {
        "snapshotScheduleCron": etcd.schedule,
        "snapshotRetention": etcd.retention,
        "s3": target if s3.bucket else {},
    }
