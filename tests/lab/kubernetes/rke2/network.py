"""In place of the CNI's pods: a bridge on each node, and VXLAN between them on the port that the chosen CNI uses."""

import ipaddress
import subprocess
from pathlib import Path

from .config import ip, listed, write

LINK, OVERHEAD = "overlay", 50


def _sh(command):
    subprocess.run(command, shell=True, check=True)


def _mac(address):
    return "0a:58:" + ipaddress.ip_address(address).packed.hex(":")


def _ends(node):
    """Its pods' range, and its own address."""
    addresses = {item["type"]: item["address"] for item in node["status"].get("addresses", [])}
    return node["spec"].get("podCIDR"), addresses.get("InternalIP")


def _gateway(pods):
    return ipaddress.ip_network(pods).network_address


def _plug_in(config, pods):
    address, cluster = config["node-ip"], config["cluster-cidr"]
    device = next(link for link in ip("address") if any(item["local"] == address for item in link["addr_info"]))
    port, mtu = 4789 if "calico" in listed(config, "cni") else 8472, device["mtu"] - OVERHEAD
    tunnel = f"type vxlan id 1 local {address} dev {device['ifname']} dstport {port} nolearning"
    _sh(f"ip link add {LINK} address {_mac(address)} mtu {mtu} up {tunnel}")
    _sh(f"ip address add {_gateway(pods)}/32 dev {LINK}")
    _sh(f"iptables -t nat -A POSTROUTING -s {pods} ! -d {cluster} -j MASQUERADE")
    _sh(f"iptables -A FORWARD -s {cluster} -j ACCEPT && iptables -A FORWARD -d {cluster} -j ACCEPT")
    ipam = {"type": "host-local", "subnet": pods, "dataDir": "/run/cni"}
    bridge = {"type": "bridge", "isDefaultGateway": True, "hairpinMode": True, "mtu": mtu, "ipam": ipam}
    write(Path("/etc/cni/net.d/10-lab.conflist"), {"cniVersion": "0.4.0", "name": "lab", "plugins": [bridge]})


def connect(config, nodes):
    ends = {name: _ends(node) for name, node in nodes.items() if all(_ends(node))}
    if not (own := ends.pop(config["node-name"], None)):
        return
    if not Path(f"/sys/class/net/{LINK}").exists():
        _plug_in(config, own[0])
    routed = {route["dst"] for route in ip("route", "show", "dev", LINK)}
    for pods, address in ends.values():
        if pods not in routed:
            _sh(f"bridge fdb replace {_mac(address)} dev {LINK} dst {address}")
            _sh(f"ip neighbour replace {_gateway(pods)} lladdr {_mac(address)} dev {LINK}")
            _sh(f"ip route add {pods} via {_gateway(pods)} dev {LINK} onlink")
    for pods in routed - {pods for pods, _ in ends.values()}:
        _sh(f"ip route delete {pods}")
