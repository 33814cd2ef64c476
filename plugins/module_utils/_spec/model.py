"""The cluster file as typed data. Each field is one key: its reader and its default."""

from __future__ import annotations

import ipaddress
import json
from dataclasses import dataclass, field
from typing import Any

from .._core.errors import naming
from .._core.text import unix_lines
from .distributions import DISTRIBUTIONS, RKE2, Distribution
from .readers import cluster_values, eks_values, pool_values, values
from .readers.cluster_values import Toleration
from .readers.manifests import audit_policy, manifest
from .readers.no_proxy_entries import NoProxy, NoProxyReader
from .readers.pool_values import Taint
from .readers.proxy_url import ProxyUrl, parse_proxy_url
from .readers.reading import ListOf, MapOf, Record, mapping, section, setting
from .readers.schedule import cron

CLOUD_INIT, RANCHEROS = "cloud-init", "rancheros"
DEFAULT_WORKSPACE = "fleet-default"
MAX_POOLS = 200
LONGEST_DRAIN = 10_800  # seconds, as Rancher allows for one node

_node_count = values.integer(0, 5000)
_subnets = ListOf(eks_values.subnet, split=True, limit=100)
_addresses = ListOf(values.address, split=True)
_arguments = MapOf(cluster_values.argument_name, cluster_values.argument)
_certificates = ListOf(values.certificates)
_seconds = values.integer(1, 7 * 86_400)


def _server_entries(value: Any) -> tuple[str, ...]:
    """Parted as Rancher does, at commas alone. They are not normalised: it is the server's own spelling that counts."""
    line = values.text(" ".join(value.splitlines()) if isinstance(value, str) else value)
    return tuple(filter(None, map(values.trimmed, line.split(","))))


def _distribution(value: Any) -> Distribution:
    return DISTRIBUTIONS[values.choice(*DISTRIBUTIONS)(value)]


def _text_or_mapping(value: Any) -> str | dict[str, Any]:
    return unix_lines(value) if isinstance(value, str) else mapping(value)


@dataclass(frozen=True)
class Proxy:
    """After parsing, `https` has its default and both addresses carry the login."""

    http: ProxyUrl | None = setting(parse_proxy_url)
    https: ProxyUrl | None = setting(parse_proxy_url)
    username: str = setting(values.exact_text, "")
    password: str = setting(values.password, "", secret=True)
    no_proxy: NoProxy = setting(NoProxyReader(), NoProxy)

    @property
    def urls(self) -> tuple[ProxyUrl, ...]:
        return tuple(url for url in (self.http, self.https) if url)


@dataclass(frozen=True)
class AuthEndpoint:
    """After parsing, a name has turned it on."""

    enabled: bool = setting(values.boolean, False)
    fqdn: str = setting(values.registry, "")
    ca_certs: tuple[str, ...] = setting(_certificates, ())


@dataclass(frozen=True)
class Rancher:
    via_proxy: bool = setting(values.boolean, False)
    server_no_proxy: tuple[str, ...] | None = setting(ListOf(_server_entries))
    credential: str = setting(values.text, "")
    workspace: str = setting(values.object_name, DEFAULT_WORKSPACE)
    auth_endpoint: AuthEndpoint = section(AuthEndpoint)
    agent_env: dict[str, str] = setting(
        MapOf(cluster_values.variable_name, cluster_values.variable_value), dict, secret=True
    )
    agent_tolerations: tuple[Toleration, ...] = setting(ListOf(cluster_values.toleration), ())


@dataclass(frozen=True)
class Network:
    node_cidrs: tuple[str, ...] = setting(ListOf(values.cidr, split=True), ())
    pod_cidr: str = setting(values.cidr, "10.42.0.0/16")
    service_cidr: str = setting(values.service_range, "10.43.0.0/16")
    cluster_domain: str = setting(values.host_name, "cluster.local")
    cni: str = setting(values.choice("canal", "calico", "cilium", "flannel", "weave"), "")
    encryption: bool = setting(values.boolean, False)
    weave_password: str = setting(values.password, "", secret=True)
    mtu: int | None = setting(values.integer(1000, 9216))
    interface: str = setting(
        values.matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,14}", "an interface is named like ens192"), ""
    )
    gateway: str = setting(values.address, "")
    dns: tuple[str, ...] = setting(_addresses, ())
    project_isolation: bool = setting(values.boolean, False)

    @property
    def cluster_dns_address(self) -> str:
        """The tenth service address, by Kubernetes' convention. RKE1 does not move it along with the range."""
        return str(ipaddress.ip_network(self.service_cidr).network_address + 10)


@dataclass(frozen=True)
class Guest:
    flavor: str = setting(values.choice(CLOUD_INIT, RANCHEROS), CLOUD_INIT)
    ssh_authorized_keys: tuple[str, ...] = setting(ListOf(values.ssh_keys), ())
    ssh_user: str = setting(values.matching(r"[A-Za-z_][A-Za-z0-9_.-]{0,31}", "this is not a Linux user name"), "")
    ntp: tuple[str, ...] = setting(ListOf(values.host, split=True), ())
    cloud_config: str | dict[str, Any] = setting(_text_or_mapping, dict, secret=True)
    cloud_config_file: str = setting(values.text, "")
    boot_report: bool = setting(values.boolean, True)
    proxy_login: str = setting(values.choice("auto", "always", "never"), "auto")
    server: str = setting(values.text, "")
    base_url: str = setting(values.url, "")


@dataclass(frozen=True)
class CloudProvider:
    username: str = setting(values.exact_text, "")
    password: str = setting(values.password, "", secret=True)
    validate_certs: bool = setting(values.boolean, True)
    storage_policy: str = setting(values.text, "")
    datastore_url: str = setting(values.text, "")


@dataclass(frozen=True)
class Placement:
    datacenter: str = setting(values.text, "")
    resource_pool: str = setting(values.text, "")
    host: str = setting(values.text, "")
    datastore: str = setting(values.text, "")
    datastore_cluster: str = setting(values.text, "")
    folder: str = setting(values.text, "")
    network: tuple[str, ...] = setting(ListOf(values.text, limit=10, repeats=True), ())
    template: str = setting(values.text, "")
    content_library: str = setting(values.text, "")
    iso_url: str = setting(values.url, "")


@dataclass(frozen=True)
class Vsphere(Placement):
    cloud_provider: CloudProvider = section(CloudProvider)


@dataclass(frozen=True)
class Login:
    username: str = setting(values.exact_text, "")
    password: str = setting(values.password, "", secret=True)


def _mirror_endpoint(value: Any) -> str:
    return values.url(value if "://" in str(value) else f"https://{values.text(value)}")


@dataclass(frozen=True)
class Registries:
    default: str = setting(values.registry, "")
    mirrors: dict[str, tuple[str, ...]] = setting(
        MapOf(values.mirrored_registry, ListOf(_mirror_endpoint, split=True)), dict
    )
    auth: dict[str, Login] = setting(MapOf(values.registry, Record(Login)), dict)
    rewrites: dict[str, dict[str, str]] = setting(
        MapOf(values.mirrored_registry, MapOf(cluster_values.rewrite_pattern, values.text)), dict
    )
    ca_certs: dict[str, tuple[str, ...]] = setting(MapOf(values.mirrored_registry, _certificates), dict)


@dataclass(frozen=True)
class S3:
    endpoint: str = setting(values.registry, "s3.amazonaws.com")
    bucket: str = setting(values.exact_text, "")
    region: str = setting(values.text, "")
    folder: str = setting(values.exact_text, "")
    access_key: str = setting(values.exact_text, "")
    secret_key: str = setting(values.password, "", secret=True)
    credential: str = setting(values.text, "")
    ca_certs: tuple[str, ...] = setting(_certificates, ())
    validate_certs: bool = setting(values.boolean, True)


@dataclass(frozen=True)
class Etcd:
    snapshots: bool = setting(values.boolean, True)
    schedule: str = setting(cron, "0 */5 * * *", aliases=("snapshot_schedule",))
    retention: int = setting(values.integer(1, 10_000), 5, aliases=("snapshot_retention",))
    s3: S3 = section(S3)


@dataclass(frozen=True)
class Rollout:
    concurrency: str = setting(values.matching(r"[1-9]\d{0,3}|([1-9]\d?|100)%", "give nodes as in 2, or 10%"), "1")
    drain: bool = setting(values.boolean, True)
    drain_timeout: int = setting(values.integer(0, LONGEST_DRAIN), 600)
    drain_force: bool = setting(values.boolean, False)
    drain_grace_period: int = setting(values.integer(-1, LONGEST_DRAIN), -1)


@dataclass(frozen=True)
class Upgrade:
    control_plane: Rollout = section(Rollout)
    workers: Rollout = section(Rollout)


@dataclass(frozen=True)
class Eks:
    region: str = setting(eks_values.region, "")
    subnets: tuple[str, ...] = setting(_subnets, ())
    security_groups: tuple[str, ...] = setting(ListOf(eks_values.security_group, split=True, limit=5), ())
    service_role: str = setting(eks_values.role_name, "")
    node_role: str = setting(eks_values.role_arn, "")
    public_access: bool = setting(values.boolean, True)
    private_access: bool = setting(values.boolean, False)
    public_access_sources: tuple[str, ...] = setting(ListOf(values.cidr, split=True, limit=40), ())
    ebs_csi_driver: bool = setting(values.boolean, False)
    kms_key: str = setting(eks_values.key_arn, "")
    logging: tuple[str, ...] = setting(ListOf(values.choice(*eks_values.LOG_TYPES), split=True), ())
    tags: dict[str, str] = setting(MapOf(eks_values.tag_key, eks_values.tag_value, blank="", limit=50), dict)
    policy: tuple[str | dict[str, Any], ...] = setting(eks_values.policies, ())


@dataclass(frozen=True)
class Nic:
    address: str = setting(values.interface_address, "")
    gateway: str = setting(values.address, "")


@dataclass(frozen=True)
class Vm:
    name: str = setting(values.host_name, "")
    address: str = setting(values.interface_address, "")
    nics: tuple[Nic, ...] = setting(ListOf(Record(Nic, "address"), limit=10), ())


@dataclass(frozen=True)
class Vapp:
    properties: dict[str, str] = setting(
        MapOf(cluster_values.vapp_key, cluster_values.free_text, blank=""), dict, secret=True
    )
    ip_allocation: str = setting(values.choice("dhcp", "fixed", "transient", "fixedAllocated"), "")
    ip_protocol: str = setting(values.choice("IPv4", "IPv6"), "")
    transport: str = setting(values.choice("com.vmware.guestInfo", "iso"), "com.vmware.guestInfo")


@dataclass(frozen=True)
class HealthCheck:
    unhealthy_after: int | None = setting(_seconds)
    startup_timeout: int | None = setting(_seconds)
    max_unhealthy: str = setting(cluster_values.percent_or_count, "")


@dataclass(frozen=True)
class Pool:
    """After parsing, `vsphere` is the cluster's placement under the pool's own, and `disk_gb` holds `disk_mb`."""

    name: str = setting(values.object_name, "")
    roles: tuple[str, ...] = setting(ListOf(pool_values.roles), ())
    count: int | None = setting(_node_count)
    vms: tuple[Vm, ...] | None = setting(ListOf(Record(Vm, "name")))
    group: str = setting(values.text, "")
    cpus: int = setting(values.integer(1, 768), 2)
    memory_mb: int = setting(values.integer(256, 2**24), 4096)
    disk_gb: int = setting(values.integer(1, 62 * 1024), 40)
    disk_mb: int | None = setting(values.integer(1024, 62 * 2**20))
    extra_disks_gb: tuple[int, ...] = setting(ListOf(values.integer(1, 62 * 1024), repeats=True, limit=10), ())
    labels: dict[str, str] = setting(MapOf(pool_values.label_key, pool_values.label_value, blank=""), dict)
    taints: tuple[Taint, ...] = setting(ListOf(pool_values.taint), ())
    revision: str = setting(values.text, "")
    drain: bool = setting(values.boolean, True)
    gateway: str = setting(values.address, "")
    dns: tuple[str, ...] = setting(_addresses, ())
    vsphere: Placement = section(Placement)
    tags: tuple[str, ...] = setting(ListOf(values.text), ())
    vapp: Vapp = section(Vapp)
    cloud_config: str | dict[str, Any] = setting(_text_or_mapping, dict, secret=True)
    cloud_config_file: str = setting(values.text, "")
    config: dict[str, Any] = setting(_arguments, dict, secret=True)
    health_check: HealthCheck = section(HealthCheck)
    min: int | None = setting(_node_count)
    max: int | None = setting(values.integer(1, 5000))
    autoscaler: str = setting(values.choice("external", "rancher"), "external")
    instance_type: str = setting(eks_values.instance_type, "t3.large", eks_only=True)
    spot: bool = setting(values.boolean, False, eks_only=True)
    subnets: tuple[str, ...] = setting(_subnets, (), eks_only=True)
    machine_overrides: dict[str, Any] = setting(mapping, dict, secret=True)


@dataclass(frozen=True)
class RoleConfig:
    etcd: dict[str, Any] = setting(_arguments, dict, secret=True)
    controlplane: dict[str, Any] = setting(_arguments, dict, secret=True)
    worker: dict[str, Any] = setting(_arguments, dict, secret=True)


@dataclass(frozen=True)
class ClusterMember:
    user: str = setting(values.text, "")
    group: str = setting(values.text, "")
    roles: tuple[str, ...] = setting(ListOf(values.text, limit=50), ("cluster-member",), aliases=("role",))


@dataclass(frozen=True)
class ManifestFile:
    """One that has been read has its text."""

    name: str = ""
    text: str = field(default="", repr=False)


def _manifest_file(value: Any) -> ManifestFile:
    if isinstance(value, dict) and set(value) == {"text"}:
        return ManifestFile(text=manifest(value["text"]))
    return ManifestFile(values.text(value))


@dataclass(frozen=True)
class Spec:
    """After parsing, `manifests` ends with those of the files, and `pod_security` has its default."""

    name: str = setting(values.object_name, "")
    distribution: Distribution = setting(_distribution, RKE2)
    kubernetes_version: str = setting(values.kubernetes_version, "")
    labels: dict[str, str] = setting(MapOf(cluster_values.mark_key, pool_values.label_value, blank=""), dict)
    annotations: dict[str, str] = setting(MapOf(cluster_values.mark_key, cluster_values.annotation, blank=""), dict)
    members: tuple[ClusterMember, ...] = setting(ListOf(Record(ClusterMember, "user"), limit=200), ())
    proxy: Proxy = section(Proxy, shorthand="http")
    ca_certs: tuple[str, ...] = setting(ListOf(values.certificates, limit=200), ())
    hosts: dict[str, str] = setting(MapOf(values.host_name, values.address), dict)
    rancher: Rancher = section(Rancher)
    network: Network = section(Network)
    guest: Guest = section(Guest)
    vsphere: Vsphere = section(Vsphere)
    eks: Eks = section(Eks)
    registries: Registries = section(Registries)
    etcd: Etcd = section(Etcd)
    upgrade: Upgrade = section(Upgrade)
    config: dict[str, Any] = setting(_arguments, dict, secret=True)
    role_config: RoleConfig = section(RoleConfig)
    chart_values: dict[str, dict[str, Any]] = setting(MapOf(cluster_values.chart_name, mapping), dict, secret=True)
    manifests: tuple[str, ...] = setting(ListOf(manifest), (), secret=True)
    manifest_files: tuple[ManifestFile, ...] = setting(ListOf(_manifest_file), ())
    hardened: bool = setting(values.boolean, False)
    pod_security: str = setting(values.object_name, "")
    audit_policy: str = setting(audit_policy, "")
    pools: tuple[Pool, ...] = setting(ListOf(Record(Pool), limit=MAX_POOLS), ())
    rancher_overrides: dict[str, Any] = setting(mapping, dict, secret=True)
    named: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # the rest are defaults
    emptied: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # keys with an empty entry

    @property
    def has_own_nodes(self) -> bool:
        """Whether the nodes are hosts that register themselves, and not VMs that Rancher makes."""
        return any(pool.group or pool.vms is not None for pool in self.pools)

    @property
    def free_form_text(self) -> str:
        """All that reaches Rancher under its own names, for a rule that asks whether the user has set something."""
        configs = (self.config, *vars(self.role_config).values(), *(pool.config for pool in self.pools))
        return json.dumps([self.rancher_overrides, *configs])

    @property
    def uses_vcenter(self) -> bool:
        only_groups = bool(self.pools) and all(pool.group for pool in self.pools)
        return not self.distribution.hosted and (not only_groups or bool(self.vsphere.cloud_provider.username))


@dataclass(frozen=True)
class Endpoints:
    """What the nodes must reach that the file does not name: the hosts of Rancher and vCenter, or "" if unknown."""

    rancher: str = ""
    vcenter: str = ""
    rancher_url: str = field(default="", compare=False)  # with scheme and port

    @classmethod
    def from_urls(cls, rancher: str | None, vcenter: str | None) -> Endpoints:
        host = host_of("Rancher", rancher)
        return cls(host, host_of("vCenter", vcenter), values.origin(str(rancher)) if host else "")


def host_of(server: str, url: str | None) -> str:
    with naming(f"The address of {server} cannot be used."):
        return "" if values.is_blank(url) else values.host_and_port(url)[0]
