"""Each CNI's encryption, MTU and interface, in the spelling of each distribution."""

from __future__ import annotations

import json

from ..._core.documents import Document, filled
from ..._spec.model import Network, Spec
from .tolerations import NO_NETWORK, OF_A_NEW_NODE, if_tainted, taint_keys, tolerating

_ETHERNET_MTU = 1500
_VXLAN, _IPIP, _CALICO_WIREGUARD, _FLANNEL_WIREGUARD, _WEAVE = 50, 20, 60, 80, 87
_IPV6_EXTRA = 20


def _pod_mtu(network: Network, overhead: int) -> int:
    ipv6 = ":" in network.pod_cidr and overhead != _FLANNEL_WIREGUARD  # flannel's figure already allows for IPv6
    return (network.mtu or _ETHERNET_MTU) - overhead - (_IPV6_EXTRA if ipv6 else 0)


def rke2_chart_values(spec: Spec) -> Document:
    """flannel and Cilium take the link's MTU and subtract their own overhead; Calico takes the pods' MTU.

    Only Calico's operator restarts pods for a changed setting. The others read a ConfigMap once, so with each setting
    goes a value that changes the pod template.
    """
    network = spec.network
    # Workers join only once the network is up, so its controllers must run on the control plane.
    server_taints = taint_keys(spec.pools, "controlplane")
    if network.cni == "canal":
        values = _canal(network)
    elif network.cni == "calico":
        values = _calico(network, server_taints)
    elif network.cni == "cilium":
        values = _cilium(network, server_taints)
    else:
        values = _flannel(network)
    return filled({f"rke2-{network.cni}": values})


def _canal(network: Network) -> Document:
    # The chart fixes the pods' MTU at 1450, which is too much under WireGuard and IPv6.
    pod_mtu = _pod_mtu(network, _FLANNEL_WIREGUARD if network.encryption else _VXLAN)
    adjusted = network.encryption or network.mtu or ":" in network.pod_cidr
    # The chart has no annotations, and its arguments differ by release. clusterType is a list of free words.
    words = [f"{key}-{value}" for key, value in (("mtu", network.mtu), ("iface", network.interface)) if value]
    return {
        "flannel": {"backend": network.encryption and "wireguard", "iface": network.interface, "mtu": network.mtu},
        "calico": {"vethuMTU": adjusted and pod_mtu, "clusterType": words and ",".join(["k8s", "canal", *words])},
    }


def _calico(network: Network, server_taints: list[str]) -> Document:
    ipv6, encrypted = ":" in network.pod_cidr, network.encryption
    # Calico takes a pattern: bare, eth1 would match eth10 and eth1.100 as well.
    pattern = network.interface and "^" + network.interface.replace(".", r"\.") + "$"
    calico_network = {
        "mtu": _pod_mtu(network, _CALICO_WIREGUARD if encrypted else _VXLAN) if encrypted or network.mtu else None,
        f"nodeAddressAutodetectionV{6 if ipv6 else 4}": {"interface": pattern},
    }
    return {
        "felixConfiguration": {"wireguardEnabledV6" if ipv6 else "wireguardEnabled": encrypted},
        "installation": {
            "calicoNetwork": calico_network,
            "controlPlaneTolerations": if_tainted(server_taints, NO_NETWORK),
        },
    }


def _cilium(network: Network, server_taints: list[str]) -> Document:
    rolls = bool(network.encryption or network.mtu or network.interface)
    # Always named: the first charts of 1.18 leave out etcd's taint.
    tolerations = tolerating(*OF_A_NEW_NODE, NO_NETWORK, "node.cilium.io/agent-not-ready", *server_taints)
    return {
        # The default type needs a secret.
        "encryption": {"enabled": network.encryption, "type": network.encryption and "wireguard"},
        "MTU": network.mtu,
        "devices": network.interface,
        "rollOutCiliumPods": rolls,
        "operator": {"rollOutPods": rolls, "tolerations": tolerations},
    }


def _flannel(network: Network) -> Document:
    arguments = network.interface and ["--ip-masq", "--kube-subnet-mgr", f"--iface={network.interface}"]
    # Any taint, as with the other CNIs: a node keeps one that has left the file. The MTU's matches none.
    tolerations = [{"operator": "Exists"}, *(tolerating(f"drover.rancher/mtu-{network.mtu}") if network.mtu else ())]
    return {"flannel": {"mtu": network.mtu, "args": arguments, "tolerations": tolerations}}


def k3s_config(network: Network) -> Document:
    config: Document = {
        "flannel-backend": "wireguard-native" if network.encryption else None,
        "flannel-iface": network.interface or None,
        "flannel-ipv6-masq": ":" in network.pod_cidr,  # else nothing outside the cluster can answer a pod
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
