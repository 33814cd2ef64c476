"""Each CNI's encryption, MTU and interface, in the spelling of each distribution."""

from __future__ import annotations

import json

from .._core.documents import Document, filled
from .._spec.model import K3S, RKE1, RKE2, Network

PLUGINS = {
    RKE2: ("canal", "calico", "cilium", "flannel"),
    K3S: ("flannel",),
    RKE1: ("canal", "calico", "flannel", "weave"),
}
ENCRYPTING = {RKE2: ("canal", "calico", "cilium"), K3S: ("flannel",), RKE1: ("weave",)}

_ETHERNET_MTU = 1500
_VXLAN, _IPIP, _CALICO_WIREGUARD, _FLANNEL_WIREGUARD, _WEAVE = 50, 20, 60, 80, 87
_IPV6_EXTRA = 20


def _pod_mtu(network: Network, overhead: int) -> int:
    ipv6 = ":" in network.pod_cidr and overhead != _FLANNEL_WIREGUARD  # flannel's figure already allows for IPv6
    return (network.mtu or _ETHERNET_MTU) - overhead - (_IPV6_EXTRA if ipv6 else 0)


def rke2_chart_values(network: Network) -> Document:
    """flannel and Cilium take the link's MTU and subtract their own overhead; Calico takes the pods' MTU."""
    encrypted, interface = network.encryption or None, network.interface or None
    values: Document
    if network.cni == "canal":
        # The chart fixes the pods' MTU at 1450, which is too much under WireGuard and IPv6.
        pod_mtu = _pod_mtu(network, _FLANNEL_WIREGUARD if encrypted else _VXLAN)
        adjusted = encrypted or network.mtu or ":" in network.pod_cidr
        values = {
            "flannel": {"backend": encrypted and "wireguard", "iface": interface, "mtu": network.mtu},
            "calico": {"vethuMTU": pod_mtu if adjusted else None},
        }
    elif network.cni == "calico":
        ipv6 = ":" in network.pod_cidr
        # Calico takes a pattern: bare, eth1 would match eth10 and eth1.100 as well.
        pattern = interface and "^" + interface.replace(".", r"\.") + "$"
        calico_network = {
            "mtu": _pod_mtu(network, _CALICO_WIREGUARD if encrypted else _VXLAN) if encrypted or network.mtu else None,
            f"nodeAddressAutodetectionV{6 if ipv6 else 4}": {"interface": pattern},
        }
        values = {
            "felixConfiguration": {"wireguardEnabledV6" if ipv6 else "wireguardEnabled": encrypted},
            "installation": {"calicoNetwork": calico_network},
        }
    elif network.cni == "cilium":
        encryption = {"enabled": encrypted, "type": encrypted and "wireguard"}  # the default type needs a secret
        values = {"encryption": encryption, "MTU": network.mtu, "devices": interface}
    else:
        arguments = interface and ["--ip-masq", "--kube-subnet-mgr", f"--iface={interface}"]
        values = {"flannel": {"mtu": network.mtu, "args": arguments}}
    return filled({f"rke2-{network.cni}": values})


def k3s_config(network: Network) -> Document:
    config: Document = {
        "flannel-backend": "wireguard-native" if network.encryption else None,
        "flannel-iface": network.interface or None,
    }
    if network.mtu not in (None, _ETHERNET_MTU):
        # K3s has no MTU option. Rancher writes this value to a file on each node and passes its path.
        backend = {"Type": "wireguard", "PersistentKeepaliveInterval": 25} if network.encryption else {"Type": "vxlan"}
        ipv6 = {"EnableIPv4": False, "EnableIPv6": True, "IPv6Network": network.pod_cidr}
        ranges = ipv6 if ":" in network.pod_cidr else {"Network": network.pod_cidr}
        config["flannel-conf"] = json.dumps({**ranges, "Backend": {**backend, "MTU": network.mtu}})
    return filled(config)


def rke1_network(network: Network) -> Document:
    """`plugin` and `weaveNetworkProvider` sit beside `options`; inside it they are ignored."""
    overhead = {"canal": _VXLAN, "calico": _IPIP, "weave": _WEAVE}.get(network.cni)
    mtu = _pod_mtu(network, overhead) if network.mtu and overhead else None
    has_interface_option = network.interface and network.cni in ("canal", "flannel")
    return filled(
        {
            "plugin": network.cni,
            "mtu": mtu - mtu % 4 if mtu and network.cni == "weave" else mtu,
            "options": {f"{network.cni}_iface": network.interface} if has_interface_option else None,
            "weaveNetworkProvider": {"password": network.weave_password or None},
        }
    )
