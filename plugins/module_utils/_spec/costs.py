"""What changing each key of the cluster file costs, and what leaving it out takes away.

The plan, the consent check and docs/costs.md all come from this table. Fields are dotted paths in Rancher's objects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .._cloud_config.own.config import own_settings
from .._core.documents import filled
from .._reconcile.changes import IN_PLACE, NEW_NODES, RESTARTS
from .._reconcile.settings import live
from .._reconcile.settings.live import BACKUPS, CONFIG, switch, values
from .._vsphere.vm_mark import short_digest
from .distributions import EKS_CONFIG, RKE_CONFIG
from .model import Etcd, Spec

NOTHING, FIXED, UNUSED = "nothing", "refused", ""
POOL_VMS, EVERY_VM, NODES = "replaces the pool's VMs", "replaces every VM", "adds or deletes nodes"
# When a setting counts as taken away.
ANY_ENTRY = "it goes, or any part of it"
THE_LIST = "the last entry goes, several go at once, or one is left empty"
LEFT_OUT = "it is left out"
FAR_FEWER = "it is left out, or falls by more than a third"

_CHARTS, _GLOBAL = f"{CONFIG}.chartValues", f"{CONFIG}.machineGlobalConfig"
_VARIABLES = "spec.agentEnvVars.*"


@dataclass(frozen=True)
class Guard:
    """Something that a live cluster depends on. It goes only if rancher_delete names the key."""

    what: str
    when: str = ANY_ENTRY
    stored: live.Reader | None = None  # without one, the mark's `holds` tell
    also_held: bool = False  # they tell beside it, because it does not see every kind of cluster
    in_cloud_config: str = ""  # a pattern for its entries there
    within: str = ""  # the key whose loss includes this one


@dataclass(frozen=True)
class Cost:
    keys: str  # consent names the first; a section stands for its keys
    provisioned: str  # on RKE2 and K3s, for pools with a count
    rke1: str
    own: str  # for pools of a group or of vms
    eks: str = UNUSED
    fields: str = ""
    driver: str = ""  # the fields of the vSphere driver that it sets
    held: Callable[[Spec], Iterable[object]] | None = None  # what the mark keeps of it, unless that is the default
    defaults: str = ""  # fields that get our default at creation only
    guard: Guard | None = None
    note: str = ""

    @property
    def key(self) -> str:
        return self.keys.split()[0]


def _for_vms(spec: Spec, *entries: object) -> Iterable[object]:
    """A group's hosts take no cloud-config."""
    return entries if any(not pool.group for pool in spec.pools) else ()


def _addresses(spec: Spec) -> Iterable[object]:
    return [url.without_login().url for url in spec.proxy.urls]


def _https_proxy(spec: Spec) -> Iterable[object]:
    return list(dict.fromkeys(_addresses(spec)))[1:]


def _ssh_keys(spec: Spec) -> Iterable[object]:
    return _for_vms(spec, *(short_digest(key.split()[:2]) for key in spec.guest.ssh_authorized_keys))


def _s3(field: str, rke1_field: str) -> str:
    return f"{CONFIG}.etcd.s3.{field} {BACKUPS}.s3BackupConfig.{rke1_field}"


_IN_GUEST = (EVERY_VM, NEW_NODES, IN_PLACE)
_AT_FIRST_BOOT = (EVERY_VM, NEW_NODES, NEW_NODES)
_PROXY = (EVERY_VM, NEW_NODES, RESTARTS, IN_PLACE)
_RESTARTS = (RESTARTS, RESTARTS, RESTARTS)
_FIXED = (FIXED, FIXED, FIXED)
_ON_EKS = (UNUSED, UNUSED, UNUSED)
_ON_VMS = (UNUSED, UNUSED, POOL_VMS)

COSTS = (
    Cost("name", NOTHING, NOTHING, NOTHING, NOTHING, note="Another name is another cluster."),
    Cost("distribution", *_FIXED, FIXED),
    Cost(
        "kubernetes_version",
        *_RESTARTS,
        POOL_VMS,
        fields=f"spec.kubernetesVersion {RKE_CONFIG}.kubernetesVersion",
        note="A snapshot is taken first. Left out, the version stays.",
    ),
    Cost("proxy proxy.http", *_PROXY, held=_addresses, guard=Guard("the proxy", stored=live.proxies)),
    Cost("proxy.https", *_PROXY, held=_https_proxy, guard=Guard("the proxy for HTTPS", LEFT_OUT, within="proxy")),
    Cost(
        "proxy.password proxy.username",
        *(RESTARTS, NEW_NODES, RESTARTS, IN_PLACE),
        fields=_VARIABLES,
        guard=Guard("the proxy's login", stored=live.proxy_login, within="proxy"),
        note="It replaces every VM where the first boot needs it.",
    ),
    Cost(
        "proxy.no_proxy",
        *_PROXY,
        held=lambda spec: spec.proxy.no_proxy if spec.proxy.urls else (),
        guard=Guard("the exceptions to the proxy", THE_LIST, within="proxy"),
    ),
    Cost(
        "rancher.via_proxy",
        *_PROXY,
        held=lambda spec: [spec.rancher.via_proxy],
        guard=Guard("the way to Rancher through the proxy", LEFT_OUT, within="proxy"),
    ),
    Cost(
        "network.node_cidrs",
        *_PROXY,
        held=lambda spec: spec.network.node_cidrs if spec.proxy.urls else (),
        note="Only with a proxy, as do Rancher's `server-url` and the vCenter host.",
    ),
    Cost(
        "ca_certs",
        *_IN_GUEST,
        held=lambda spec: map(short_digest, spec.ca_certs),
        guard=Guard("the trusted CAs", THE_LIST, in_cloud_config=r"-BEGIN CERTIFICATE-+([^-]+)"),
    ),
    Cost(
        "hosts",
        *_IN_GUEST,
        held=lambda spec: (f"{name}={address}" for name, address in spec.hosts.items()),
        guard=Guard("the hosts entries", THE_LIST, live.hosts, also_held=True),
    ),
    Cost("guest.ntp", *_IN_GUEST, held=lambda spec: spec.guest.ntp, guard=Guard("the time servers", THE_LIST)),
    Cost(
        "guest.ssh_authorized_keys",
        *_AT_FIRST_BOOT,
        held=_ssh_keys,
        guard=Guard("the SSH keys", THE_LIST, in_cloud_config=r"(?:ssh-|ecdsa-)[\w@.-]+ (AAAA\S+)"),
    ),
    Cost(
        "guest.ssh_user",
        *_AT_FIRST_BOOT,
        held=lambda spec: _for_vms(spec, spec.guest.ssh_authorized_keys and spec.guest.ssh_user),
        guard=Guard("the login user", LEFT_OUT, within="guest.ssh_authorized_keys"),
    ),
    Cost(
        "guest.cloud_config guest.cloud_config_file",
        *_AT_FIRST_BOOT,
        held=lambda spec: _for_vms(spec, *filled(own_settings(spec.guest))),
        guard=Guard("your own cloud-config", THE_LIST),
    ),
    Cost("guest.flavor guest.proxy_login guest.server guest.base_url", *_AT_FIRST_BOOT),
    Cost("guest.boot_report", NEW_NODES, NEW_NODES, NEW_NODES),
    Cost("rancher.credential", IN_PLACE, IN_PLACE, UNUSED, IN_PLACE, note="It must lead to the same vCenter."),
    Cost("rancher.server_no_proxy eks.policy", NOTHING, NOTHING, NOTHING, NOTHING, note="Only checked."),
    Cost("network.cni", *_FIXED, note="Running pods would lose their network."),
    Cost("network.pod_cidr", *_FIXED, note="Each node keeps the part of the range that it was given."),
    Cost("network.service_cidr", *_FIXED, note="Services and certificates keep their addresses."),
    Cost("network.cluster_domain", *_FIXED, note="Certificates and running pods keep the old domain."),
    Cost(
        "network.encryption",
        *(IN_PLACE, RESTARTS, IN_PLACE),
        guard=Guard("the encryption between nodes", stored=live.encryption),
        note="Refused for canal and K3s. It restarts the CNI's pods.",
    ),
    Cost(
        "network.weave_password",
        *(UNUSED, RESTARTS, RESTARTS),
        held=lambda spec: [bool(spec.network.weave_password)],
        guard=Guard("Weave's encryption"),
    ),
    Cost(
        "network.mtu",
        *(IN_PLACE, RESTARTS, IN_PLACE),
        fields=f"{RKE_CONFIG}.network.*",
        held=lambda spec: [spec.network.mtu],
        guard=Guard(
            "the MTU",
            LEFT_OUT,
            values(f"{_CHARTS}.*.flannel.mtu {_CHARTS}.*.MTU {RKE_CONFIG}.network.mtu"),
            also_held=True,
        ),
        note="It restarts the CNI's pods, or K3s. Refused for RKE1's canal and Calico.",
    ),
    Cost(
        "network.interface",
        *(IN_PLACE, RESTARTS, IN_PLACE),
        held=lambda spec: [spec.network.interface],
        guard=Guard(
            "the CNI's interface", LEFT_OUT, values(f"{_CHARTS}.*.flannel.iface {_CHARTS}.*.devices"), also_held=True
        ),
        note="It restarts the CNI's pods. Refused for K3s and RKE1's canal.",
    ),
    Cost("network.gateway network.dns pools[].gateway pools[].dns", *_ON_VMS),
    Cost("vsphere.template", POOL_VMS, NEW_NODES, POOL_VMS, driver="cloneFrom creationType"),
    Cost("vsphere.network", POOL_VMS, NEW_NODES, POOL_VMS, driver="network"),
    Cost("vsphere.content_library", POOL_VMS, NEW_NODES, UNUSED, driver="contentLibrary"),
    Cost("vsphere.iso_url", UNUSED, NEW_NODES, UNUSED, driver="boot2dockerUrl"),
    Cost("vsphere.datacenter", POOL_VMS, NEW_NODES, NEW_NODES, driver="datacenter"),
    Cost("vsphere.resource_pool", POOL_VMS, NEW_NODES, NEW_NODES, driver="pool"),
    Cost("vsphere.host", POOL_VMS, NEW_NODES, NEW_NODES, driver="hostsystem"),
    Cost("vsphere.datastore", POOL_VMS, NEW_NODES, NEW_NODES, driver="datastore"),
    Cost("vsphere.datastore_cluster", POOL_VMS, NEW_NODES, UNUSED, driver="datastoreCluster"),
    Cost("vsphere.folder", POOL_VMS, NEW_NODES, NEW_NODES, driver="folder"),
    Cost(
        "vsphere.cloud_provider vsphere.cloud_provider.username vsphere.cloud_provider.password",
        *(IN_PLACE, RESTARTS, IN_PLACE),
        fields=f"{RKE_CONFIG}.cloudProvider.*",
        guard=Guard("the cloud provider, without which no volume can be attached", stored=live.cloud_provider),
        note="It cannot be added to a running cluster.",
    ),
    Cost("vsphere.cloud_provider.validate_certs", IN_PLACE, RESTARTS, IN_PLACE),
    *(
        Cost(
            f"vsphere.cloud_provider.{key}",
            *(IN_PLACE, UNUSED, IN_PLACE),
            guard=Guard(what, LEFT_OUT, values(f"{_CHARTS}.*.storageClass.{field}"), within="vsphere.cloud_provider"),
        )
        for key, field, what in (
            ("storage_policy", "storagePolicyName", "the storage policy of new volumes"),
            ("datastore_url", "datastoreURL", "the datastore of new volumes"),
        )
    ),
    Cost("registries.default", *_RESTARTS, guard=Guard("the system images' registry", LEFT_OUT, live.default_registry)),
    Cost(
        "registries.mirrors",
        *(RESTARTS, NEW_NODES, RESTARTS),
        held=lambda spec: filled(spec.registries.mirrors),
        guard=Guard("the registry mirrors", stored=live.mirrors, also_held=True),
    ),
    Cost(
        "registries.auth registries.auth.*.username registries.auth.*.password",
        *_RESTARTS,
        fields=f"{CONFIG}.registries.* {RKE_CONFIG}.privateRegistries*",
        guard=Guard("the login of a registry", stored=live.registry_logins),
    ),
    Cost(
        "etcd.snapshots",
        *_RESTARTS,
        fields=f"{CONFIG}.etcd.* {RKE_CONFIG}.services.*",
        held=lambda spec: [not spec.etcd.snapshots and "off"],
        defaults=f"{CONFIG}.etcd.disableSnapshots {BACKUPS}.enabled",
        guard=Guard("etcd's snapshots", stored=live.snapshots),
    ),
    Cost(
        "etcd.schedule",
        *_RESTARTS,
        held=lambda spec: {spec.etcd.schedule} - {Etcd().schedule},
        defaults=f"{CONFIG}.etcd.snapshotScheduleCron {BACKUPS}.intervalHours",
        guard=Guard("the schedule of the snapshots", LEFT_OUT, within="etcd.snapshots"),
    ),
    Cost(
        "etcd.retention",
        *_RESTARTS,
        held=lambda spec: {spec.etcd.retention} - {Etcd().retention},
        defaults=f"{CONFIG}.etcd.snapshotRetention {CONFIG}.etcd.s3.retention {BACKUPS}.retention",
        guard=Guard("the older snapshots", FAR_FEWER, live.retention, within="etcd.snapshots"),
    ),
    Cost(
        "etcd.s3 etcd.s3.bucket etcd.s3.access_key etcd.s3.secret_key",
        *_RESTARTS,
        guard=Guard("the snapshots in S3", stored=switch(_s3("bucket", "bucketName")), within="etcd.snapshots"),
    ),
    *(
        Cost(f"etcd.s3.{key}", *_RESTARTS, guard=Guard(f"the bucket's {what}", LEFT_OUT, stored, within="etcd.s3"))
        for key, what, stored in (
            ("endpoint", "endpoint", values(_s3("endpoint", "endpoint"), Etcd().s3.endpoint)),
            ("region", "region", values(_s3("region", "region"))),
            ("folder", "folder", values(_s3("folder", "folder"))),
            ("ca_certs", "CAs", switch(_s3("endpointCA", "customCa"))),
        )
    ),
    Cost("etcd.s3.validate_certs", RESTARTS, UNUSED, RESTARTS),
    Cost(
        "pools[].name pools[].count",
        NODES,
        NODES,
        NODES,
        NODES,
        note="A renamed pool is another pool.",
    ),
    Cost(
        "pools[].group pools[].vms[].name",
        *(UNUSED, UNUSED, NODES),
        note="A host that has left its group stays a node until it is named.",
    ),
    Cost("pools[].vms[].address pools[].vms[].nics[].address pools[].vms[].nics[].gateway", *_ON_VMS),
    Cost("pools[].roles", *_FIXED),
    Cost("pools[].cpus", POOL_VMS, NEW_NODES, RESTARTS, driver="cpuCount"),
    Cost("pools[].memory_mb", POOL_VMS, NEW_NODES, RESTARTS, driver="memorySize"),
    Cost("pools[].disk_gb", POOL_VMS, NEW_NODES, IN_PLACE, POOL_VMS, driver="diskSize"),
    Cost("pools[].revision", POOL_VMS, NEW_NODES, POOL_VMS, POOL_VMS, driver="cfgparam"),
    Cost("pools[].vsphere", POOL_VMS, NEW_NODES, NEW_NODES, note="As the cluster's `vsphere`."),
    Cost("pools[].machine_overrides", POOL_VMS, NEW_NODES, UNUSED, POOL_VMS),
    Cost(
        "pools[].labels pools[].taints",
        *(RESTARTS, NEW_NODES, NEW_NODES, IN_PLACE),
        fields=f"{CONFIG}.machinePools.*.labels.* {CONFIG}.machinePools.*.taints",
        note="Taints, and the removal of a label, reach new nodes only.",
    ),
    Cost(
        "pools[].drain",
        IN_PLACE,
        IN_PLACE,
        IN_PLACE,
        held=lambda spec: (pool.name for pool in spec.pools if not pool.drain),
    ),
    Cost("pools[].instance_type", *_ON_EKS, POOL_VMS),
    Cost("pools[].min pools[].max eks.tags", *_ON_EKS, IN_PLACE),
    Cost("pools[].spot pools[].subnets eks.node_role", *_ON_EKS, FIXED),
    *(
        Cost(f"eks.{key}", *_ON_EKS, FIXED, fields=f"{EKS_CONFIG}.{field}")
        for key, field in (
            *(("region", "region"), ("subnets", "subnets"), ("security_groups", "securityGroups")),
            *(("service_role", "serviceRole"), ("kms_key", "kmsKey")),
        )
    ),
    Cost(
        "eks.public_access",
        *(*_ON_EKS, IN_PLACE),
        held=lambda spec: [not spec.eks.public_access and "off"],
        defaults=f"{EKS_CONFIG}.publicAccess",
        guard=Guard("the API's isolation from the internet", LEFT_OUT, live.closed_api),
    ),
    Cost(
        "eks.private_access",
        *(*_ON_EKS, IN_PLACE),
        held=lambda spec: [spec.eks.private_access],
        defaults=f"{EKS_CONFIG}.privateAccess",
        guard=Guard("the API's endpoint in the VPC", LEFT_OUT, switch(f"{EKS_CONFIG}.privateAccess")),
    ),
    *(
        Cost(f"eks.{key}", *_ON_EKS, IN_PLACE, guard=Guard(what, when, values(f"{EKS_CONFIG}.{field}", "0.0.0.0/0")))
        for key, field, what, when in (
            ("public_access_sources", "publicAccessSources", "the limit on who may reach the API", LEFT_OUT),
            ("logging", "loggingTypes", "the control plane's logs", THE_LIST),
            ("ebs_csi_driver", "ebsCSIDriver", "the EBS CSI driver", ANY_ENTRY),
        )
    ),
    Cost(
        "rancher_overrides",
        *_RESTARTS,
        IN_PLACE,
        fields=f"""{_GLOBAL}.* {CONFIG}.machineSelector* {CONFIG}.networking.* {CONFIG}.provisionGeneration
            {CONFIG}.rotate* spec.localClusterAuthEndpoint.* spec.defaultPodSecurityAdmission*""",
        defaults=f"{CONFIG}.upgradeStrategy.controlPlaneConcurrency {CONFIG}.upgradeStrategy.workerConcurrency",
        guard=Guard("the manifests or the hardening that overrides set", stored=live.hardening),
        note="In place, unless it changes what a node is configured with.",
    ),
)
BY_KEY = {key: cost for cost in COSTS for key in cost.keys.split()}
BY_DRIVER_FIELD = {field: cost for cost in COSTS for field in cost.driver.split()}
