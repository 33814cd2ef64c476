"""What each distribution and CNI sends between nodes. The firewall opens it, and the path check tries it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from .distributions import K3S, RKE2, Distribution
from .model import Spec
from .readers.pool_values import ROLES

TCP, UDP, ICMP, IPIP, ESP = "tcp", "udp", "icmp", "ipip", "esp"
PROTOCOL_NUMBERS = {ICMP: 1, IPIP: 4, TCP: 6, UDP: 17, ESP: 50}

_ALL = frozenset(ROLES)
_ETCD, _CONTROL_PLANE, _WORKERS = frozenset({"etcd"}), frozenset({"controlplane"}), frozenset({"worker"})
_SERVERS = _ETCD | _CONTROL_PLANE


@dataclass(frozen=True)
class Traffic:
    """Packets that nodes with a role in `sources` send to nodes with a role in `targets`."""

    protocol: str
    ports: range  # empty for a protocol that has none. ICMP means echo requests
    purpose: str  # completes "it carries ..."
    sources: frozenset[str] = _ALL
    targets: frozenset[str] = _ALL
    public: bool = False  # also called from outside the cluster, so open to any address
    essential: bool = True  # False if the cluster comes up without it
    overlay: bool = False  # carries the pods' packets

    @property
    def label(self) -> str:
        """As in "UDP 8472", "TCP 30000-32767" and "ESP (IP protocol 50)"."""
        if not self.ports:
            return f"{self.protocol.upper()} (IP protocol {PROTOCOL_NUMBERS[self.protocol]})"
        last = f"-{self.ports[-1]}" if len(self.ports) > 1 else ""
        return f"{self.protocol.upper()} {self.ports[0]}{last}"


def needed(spec: Spec) -> tuple[Traffic, ...]:
    return (*_kubernetes(spec.distribution), *_cni(spec), *_workloads())


def inbound(spec: Spec, roles: Collection[str]) -> tuple[Traffic, ...]:
    """What a node with these roles must let in."""
    return tuple(traffic for traffic in needed(spec) if not traffic.targets.isdisjoint(roles))


def _port(number: int) -> range:
    return range(number, number + 1)


def _kubernetes(distribution: Distribution) -> Iterator[Traffic]:
    if distribution is K3S:  # also an etcd-only server answers here, and the others join through it
        yield Traffic(TCP, _port(6443), "the Kubernetes API and K3s's supervisor", targets=_SERVERS, public=True)
    else:
        yield Traffic(TCP, _port(6443), "the Kubernetes API", targets=_CONTROL_PLANE, public=True)
    if distribution is RKE2:
        yield Traffic(TCP, _port(9345), "RKE2's supervisor API, through which nodes join", targets=_SERVERS)
    yield Traffic(TCP, _port(2379), "etcd's client requests", _SERVERS, _ETCD)
    yield Traffic(TCP, _port(2380), "etcd's replication", _ETCD, _ETCD)
    if distribution is RKE2:
        yield Traffic(TCP, _port(2381), "etcd's metrics", _SERVERS, _ETCD, essential=False)
    yield Traffic(TCP, _port(10250), "the kubelet's API (logs, exec, metrics)")


def _cni(spec: Spec) -> Iterator[Traffic]:
    network, distribution = spec.network, spec.distribution
    cni = network.cni
    wireguard = _port(51821 if ":" in network.pod_cidr else 51820)
    if cni == "weave":
        yield Traffic(TCP, _port(6783), "Weave's control connections")
        yield Traffic(UDP, _port(6783), "Weave's pod traffic (sleeve)", overlay=True)
        yield Traffic(UDP, _port(6784), "Weave's pod traffic (fast datapath)", overlay=True)
        if network.encryption or network.weave_password:
            yield Traffic(ESP, range(0), "Weave's encrypted pod traffic", overlay=True)
    elif cni == "calico" and distribution.calico_bgp:
        yield Traffic(TCP, _port(179), "Calico's routes (BGP)")
        yield Traffic(IPIP, range(0), "Calico's pod traffic", overlay=True)
    elif cni == "calico":
        yield Traffic(UDP, _port(4789), "Calico's pod traffic (VXLAN)", overlay=True)
        if network.encryption:
            yield Traffic(UDP, wireguard, "Calico's encrypted pod traffic (WireGuard)", overlay=True)
        yield Traffic(TCP, _port(5473), "Calico's configuration (Typha)")
        yield Traffic(TCP, _port(9098), "Typha's health checks", essential=False)
    elif cni == "cilium":
        yield Traffic(UDP, _port(8472), "Cilium's pod traffic (VXLAN)", overlay=True)
        if network.encryption:
            yield Traffic(UDP, _port(51871), "Cilium's encrypted pod traffic (WireGuard)", overlay=True)
        yield Traffic(TCP, _port(4240), "Cilium's health checks", essential=False)
        yield Traffic(ICMP, range(0), "Cilium's health checks", essential=False)
    elif network.encryption:  # flannel, alone or inside canal: WireGuard takes the place of VXLAN
        yield Traffic(UDP, wireguard, f"{cni}'s encrypted pod traffic (WireGuard)", overlay=True)
    else:
        vxlan = distribution.flannel_port if cni == "flannel" else 8472
        yield Traffic(UDP, _port(vxlan), f"{cni}'s pod traffic (VXLAN)", overlay=True)
    if distribution is RKE2 and cni in ("canal", "calico"):
        yield Traffic(TCP, _port(9099), f"{cni}'s health checks", essential=False)


def _workloads() -> Iterator[Traffic]:
    for protocol in (TCP, UDP):
        yield Traffic(protocol, range(30000, 32768), "NodePort services", public=True, essential=False)
    for port, scheme in ((80, "HTTP"), (443, "HTTPS")):
        yield Traffic(TCP, _port(port), f"ingress ({scheme})", targets=_WORKERS, public=True, essential=False)
