"""Which fields of Rancher's objects each key of the file sets, so that no override can silently overrule it."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .costs import TIERS
from .distributions import EKS_CONFIG, RKE_CONFIG

_FRAME = ("spec", "rkeConfig", RKE_CONFIG, EKS_CONFIG)
_GLOBAL, _CHARTS = "machineGlobalConfig", "chartValues"
_RKE1_S3, _RKE1_VSPHERE = "services/etcd/backupConfig/s3BackupConfig", "cloudProvider/vsphereCloudProvider"
# By key, the fields that it sets, below the cluster's rkeConfig or its like. A * stays within one step.
CLUSTER_FIELDS = {
    "rancher.credential": "cloudCredentialSecretName amazonCredentialSecret",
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
    "registries.mirrors": "registries/mirrors",
    "registries.auth": "registries/configs privateRegistries",
    "etcd.snapshots": "etcd/disableSnapshots services/etcd/backupConfig/enabled",
    "etcd.schedule": "etcd/snapshotScheduleCron services/etcd/backupConfig/intervalHours",
    "etcd.retention": "etcd/snapshotRetention services/etcd/backupConfig/retention",
    "etcd.s3.endpoint": f"etcd/s3/endpoint {_RKE1_S3}/endpoint",
    "etcd.s3.bucket": f"etcd/s3/bucket {_RKE1_S3}/bucketName",
    "etcd.s3.region": f"etcd/s3/region {_RKE1_S3}/region",
    "etcd.s3.folder": f"etcd/s3/folder {_RKE1_S3}/folder",
    "etcd.s3.access_key": f"etcd/s3/cloudCredentialName {_RKE1_S3}/accessKey",
    "etcd.s3.secret_key": f"{_RKE1_S3}/secretKey",
    "etcd.s3.ca_certs": f"etcd/s3/endpointCA {_RKE1_S3}/customCa",
    "etcd.s3.validate_certs": "etcd/s3/skipSSLVerify",
    **{f"upgrade.{key}.concurrency": f"upgradeStrategy/{tier}Concurrency" for key, tier in TIERS.items()},
    **{f"upgrade.{key}.drain": f"upgradeStrategy/{tier}DrainOptions/enabled" for key, tier in TIERS.items()},
    **{f"upgrade.{key}.drain_timeout": f"upgradeStrategy/{tier}DrainOptions/timeout" for key, tier in TIERS.items()},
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
# Those of a machine pool, a node template or a node group. {} stands for the pool.
POOL_FIELDS = {
    "{}.labels": "labels",
    "{}.taints": "taints",
    "{}.drain": "drainBeforeDelete",
    "{}.min": "minSize",
    "{}.max": "maxSize",
    "{}.spot": "requestSpotInstances",
    "{}.instance_type": "instanceType spotInstanceTypes",
    "{}.disk_gb": "diskSize",
    "{}.subnets": "subnets",
    "{}.revision": "resourceTags",
    "eks.node_role": "nodeRole",
    "registries.mirrors": "engineRegistryMirror",
}
# We leave a feature out of the payload to keep it off.
SWITCHES = ("network.encryption", "etcd.s3.validate_certs", "eks.ebs_csi_driver")


def within_frame(path: tuple[str, ...]) -> tuple[str, ...]:
    """A path in a cluster object, as these tables begin it."""
    return path[next((index for index, step in enumerate(path) if step not in _FRAME), 0) :]


def keys_setting(table: dict[str, str], field: tuple[str, ...]) -> list[str]:
    patterns = ((key, pattern.split("/")) for key, text in table.items() for pattern in text.split())
    return [key for key, steps in patterns if len(steps) <= len(field) and all(map(fnmatchcase, field, steps))]
