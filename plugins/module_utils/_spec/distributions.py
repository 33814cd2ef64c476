"""What differs between the distributions. A rule about one of them names it; all other code asks for a trait."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

# The fields of a /v3 cluster that hold its settings.
RKE_CONFIG, EKS_CONFIG = "rancherKubernetesEngineConfig", "eksConfig"
GLOBAL_CONFIG = ("spec", "rkeConfig", "machineGlobalConfig")
_GLOBAL_FIELDS = {
    "network.pod_cidr": (*GLOBAL_CONFIG, "cluster-cidr"),
    "network.service_cidr": (*GLOBAL_CONFIG, "service-cidr"),
}


@dataclass(frozen=True, eq=False)
class Distribution:
    name: str
    provisioned: bool = False  # a Cluster of provisioning.cattle.io, whose nodes run rancher-system-agent
    docker: bool = False  # runs in Docker, which Rancher installs over SSH and which mirrors only Docker Hub
    hosted: bool = False  # a cloud runs the control plane and makes the nodes
    charts: bool = False  # its CNI, CoreDNS and cloud provider are Helm charts that take values
    release_mark: str = ""  # in the name of each release
    default_cni: str = "canal"
    cnis: tuple[str, ...] = ()
    encrypting_cnis: tuple[str, ...] = ()
    cnis_by_override: tuple[str, ...] = ()
    flannel_port: int = 8472
    calico_bgp: bool = False  # else VXLAN
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by key of the file, in the cluster object
    services: tuple[str, ...] = ()  # that need the proxy
    programs: tuple[str, ...] = ("curl",)  # that a node must have; the agent's installer calls curl
    # In MB: below the first figure Kubernetes does not come up, and below the second it has no room to work.
    server_memory: tuple[int, int] = (0, 0)
    worker_memory: tuple[int, int] = (768, 2048)
    uninstall: str = ""

    def __str__(self) -> str:
        return self.name


RKE2 = Distribution(
    "rke2",
    provisioned=True,
    charts=True,
    release_mark="+rke2",
    cnis=("canal", "calico", "cilium", "flannel"),
    encrypting_cnis=("canal", "calico", "cilium"),
    cnis_by_override=("none", "multus"),
    flannel_port=4789,
    fields={**_GLOBAL_FIELDS, "network.cni": (*GLOBAL_CONFIG, "cni")},
    services=("rke2", "rancher-system-agent"),
    programs=("curl", "iptables"),  # for its CNIs' host ports; K3s and Docker bring their own
    server_memory=(1280, 2048),
    uninstall="run rke2-uninstall.sh",
)
K3S = Distribution(
    "k3s",
    provisioned=True,
    release_mark="+k3s",
    default_cni="flannel",
    cnis=("flannel",),
    encrypting_cnis=("flannel",),
    fields=_GLOBAL_FIELDS,
    services=("k3s", "rancher-system-agent"),
    server_memory=(768, 2048),
    worker_memory=(384, 1024),
    uninstall="run k3s-uninstall.sh or k3s-agent-uninstall.sh",
)
RKE1 = Distribution(
    "rke1",
    docker=True,
    release_mark="-rancher",
    cnis=("canal", "calico", "flannel", "weave"),
    encrypting_cnis=("weave",),
    cnis_by_override=("none", "aci"),
    calico_bgp=True,
    fields={
        "network.cni": (RKE_CONFIG, "network", "plugin"),
        "network.pod_cidr": (RKE_CONFIG, "services", "kubeController", "clusterCidr"),
        "network.service_cidr": (RKE_CONFIG, "services", "kubeApi", "serviceClusterIpRange"),
    },
    services=("docker", "containerd"),
    server_memory=(1024, 2048),
    uninstall="remove its containers and those folders",
)
EKS = Distribution("eks", hosted=True)
DISTRIBUTIONS = {distribution.name: distribution for distribution in (RKE2, K3S, RKE1, EKS)}
