"""Which fields of Rancher's objects each key of the file sets, so that no override can silently overrule it."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .._core.documents import dig
from .costs import TIERS
from .distributions import EKS_CONFIG, RKE_CONFIG
from .model import Spec

_FRAME = ("spec", "rkeConfig", RKE_CONFIG, EKS_CONFIG)
_GLOBAL, _CHARTS = "machineGlobalConfig", "chartValues"
_RKE1_S3, _RKE1_VSPHERE = "services/etcd/backupConfig/s3BackupConfig", "cloudProvider/vsphereCloudProvider"
DRAIN_FIELDS = {
    "drain": "enabled",
    "drain_timeout": "timeout",
    "drain_force": "force",
    "drain_grace_period": "gracePeriod",
}
# By key, the fields that it sets, below the cluster's rkeConfig or its like. A * stays within one step.
CLUSTER_FIELDS = {
    "rancher.credential": "cloudCredentialSecretName amazonCredentialSecret",
    "labels": "metadata/labels labels",
    "annotations": "metadata/annotations annotations",
    "rancher.auth_endpoint": "localClusterAuthEndpoint",
    "rancher.agent_tolerations": "*AgentDeploymentCustomization/appendTolerations",
    "hardened": f"{_GLOBAL}/profile {_GLOBAL}/protect-kernel-defaults",
    "pod_security": "defaultPodSecurityAdmissionConfigurationTemplateName",
    "audit_policy": f"{_GLOBAL}/audit-policy-file",
    "network.project_isolation": "enableNetworkPolicy",
    "network.cni": f"{_GLOBAL}/cni network/plugin",
    "network.pod_cidr": f"{_GLOBAL}/cluster-cidr services/*/clusterCidr",
    "network.service_cidr": f"{_GLOBAL}/service-cidr services/*/serviceClusterIpRange",
    "network.cluster_domain": f"{_GLOBAL}/cluster-domain services/*/clusterDomain",
    "network.encryption": f"""{_GLOBAL}/flannel-backend {_CHARTS}/rke2-canal/flannel/backend
        {_CHARTS}/rke2-calico/felixConfiguration/wireguardEnabled* {_CHARTS}/rke2-cilium/encryption/enabled""",
    "network.weave_password": "network/weaveNetworkProvider",
    "network.mtu": f"""{_GLOBAL}/flannel-conf {_CHARTS}/*/flannel/mtu {_CHARTS}/*/calico/vethuMTU {_CHARTS}/*/MTU
        {_CHARTS}/*/installation/calicoNetwork/mtu network/mtu""",
    "network.interface": f"""{_GLOBAL}/flannel-iface {_CHARTS}/*/flannel/iface {_CHARTS}/*/flannel/args
        {_CHARTS}/*/devices {_CHARTS}/*/installation/calicoNetwork/nodeAddress* network/options/*_iface""",
    "vsphere.cloud_provider": f"{_GLOBAL}/cloud-provider-name cloudProvider/name",
    "vsphere.cloud_provider.username": f"{_CHARTS}/*/vCenter/username {_RKE1_VSPHERE}/virtualCenter/*/user",
    "vsphere.cloud_provider.password": f"{_CHARTS}/*/vCenter/password {_RKE1_VSPHERE}/virtualCenter/*/password",
    "vsphere.cloud_provider.validate_certs": f"{_CHARTS}/*/vCenter/insecureFlag {_RKE1_VSPHERE}/global/insecure-flag",
    "vsphere.cloud_provider.storage_policy": f"{_CHARTS}/*/storageClass/storagePolicyName",
    "vsphere.cloud_provider.datastore_url": f"{_CHARTS}/*/storageClass/datastoreURL",
    "registries.default": f"{_GLOBAL}/system-default-registry privateRegistries",
    "registries.mirrors": "registries/mirrors/*/endpoint",
    "registries.rewrites": "registries/mirrors/*/rewrite",
    "registries.auth": "registries/configs/*/authConfigSecretName privateRegistries",
    "registries.ca_certs": "registries/configs/*/caBundle",
    "etcd.snapshots": "etcd/disableSnapshots services/etcd/backupConfig/enabled",
    "etcd.schedule": "etcd/snapshotScheduleCron services/etcd/backupConfig/intervalHours",
    "etcd.retention": "etcd/snapshotRetention services/etcd/backupConfig/retention",
    "etcd.s3.endpoint": f"etcd/s3/endpoint {_RKE1_S3}/endpoint",
    "etcd.s3.bucket": f"etcd/s3/bucket {_RKE1_S3}/bucketName",
    "etcd.s3.region": f"etcd/s3/region {_RKE1_S3}/region",
    "etcd.s3.folder": f"etcd/s3/folder {_RKE1_S3}/folder",
    "etcd.s3.access_key": f"etcd/s3/cloudCredentialName {_RKE1_S3}/accessKey",
    "etcd.s3.credential": "etcd/s3/cloudCredentialName",
    "etcd.s3.secret_key": f"{_RKE1_S3}/secretKey",
    "etcd.s3.ca_certs": f"etcd/s3/endpointCA {_RKE1_S3}/customCa",
    "etcd.s3.validate_certs": "etcd/s3/skipSSLVerify",
    **{f"upgrade.{key}.concurrency": f"upgradeStrategy/{tier}Concurrency" for key, tier in TIERS.items()},
    **{
        f"upgrade.{section}.{key}": f"upgradeStrategy/{tier}DrainOptions/{field}"
        for section, tier in TIERS.items()
        for key, field in DRAIN_FIELDS.items()
    },
    "eks.region": "region",
    "eks.subnets": "subnets",
    "eks.security_groups": "securityGroups",
    "eks.service_role": "serviceRole",
    "eks.public_access": "publicAccess",
    "eks.private_access": "privateAccess",
    "eks.public_access_sources": "publicAccessSources",
    "eks.ebs_csi_driver": "ebsCSIDriver",
    "eks.kms_key": "kmsKey secretsEncryption",
    "eks.logging": "loggingTypes",
    "eks.tags": "tags",
}
# Those that follow from a key, and that an override may still replace.
DERIVED_FIELDS = {
    "hosts": f"{_CHARTS}/rke2-coredns/servers",
    "network.service_cidr": f"{CLUSTER_FIELDS['network.service_cidr']} {_GLOBAL}/cluster-dns",
}
# Those of a machine pool, a node template or a node group. {} stands for the pool.
POOL_FIELDS = {
    "{}.labels": "labels",
    "{}.taints": "taints",
    "{}.drain": "drainBeforeDelete",
    "{}.min": "minSize autoscalingMinSize machineDeploymentAnnotations/*-min-size",
    "{}.max": "maxSize autoscalingMaxSize machineDeploymentAnnotations/*-max-size",
    "{}.health_check": "unhealthyNodeTimeout nodeStartupTimeout maxUnhealthy",
    "{}.spot": "requestSpotInstances",
    "{}.instance_type": "instanceType spotInstanceTypes",
    "{}.disk_gb": "diskSize",
    "{}.subnets": "subnets",
    "{}.revision": "resourceTags",
    "eks.node_role": "nodeRole",
    "registries.mirrors": "engineRegistryMirror",
}
# We leave a feature out of the payload to keep it off.
SWITCHES = (
    "network.encryption",
    "network.project_isolation",
    "rancher.auth_endpoint",
    "etcd.s3.validate_certs",
    "eks.ebs_csi_driver",
)


def within_frame(path: tuple[str, ...]) -> tuple[str, ...]:
    """A path in a cluster object, as these tables begin it."""
    return path[next((index for index, step in enumerate(path) if step not in _FRAME), 0) :]


def keys_setting(table: dict[str, str], field: tuple[str, ...]) -> list[str]:
    patterns = ((key, pattern.split("/")) for key, text in table.items() for pattern in text.split())
    return [key for key, steps in patterns if len(steps) <= len(field) and all(map(fnmatchcase, field, steps))]


def free_form_key(spec: Spec, field: tuple[str, ...]) -> str:
    """The key that gives this field under Rancher's own name, with that name; or ""."""
    keys = {_GLOBAL: "config", _CHARTS: "chart_values", "agentEnvVars": "rancher.agent_env"}
    given = {_GLOBAL: spec.config, _CHARTS: spec.chart_values, "agentEnvVars": spec.rancher.agent_env}
    names = field[1:2] if field[0] == "agentEnvVars" else field[1:]
    return ".".join((keys[field[0]], *names)) if names and dig(given, field[0], *names) is not None else ""
