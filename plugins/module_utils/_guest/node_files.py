"""Files that cloud-config gives a new VM and node_system an existing host.

Their text is part of the rendered cloud-config, so a changed byte replaces VMs.
"""

from __future__ import annotations

from .proxy_files import DEBIAN, RHEL, SUSE

# The folder for local CAs, and the program that builds the system's bundle from it.
TRUST_STORES = {
    DEBIAN: ("/usr/local/share/ca-certificates", "update-ca-certificates"),
    RHEL: ("/etc/pki/ca-trust/source/anchors", "update-ca-trust"),
    SUSE: ("/etc/pki/trust/anchors", "update-ca-certificates"),
}

TUNNEL_OFFLOADS = ("tx-udp_tnl-segmentation", "tx-udp_tnl-csum-segmentation")
NO_TUNNEL_OFFLOAD = " ".join(f"{feature} off" for feature in TUNNEL_OFFLOADS)
OFFLOAD_PATH = "/etc/udev/rules.d/90-drover-vmxnet3.rules"
OFFLOAD_RULE = f"""\
# vmxnet3 corrupts the overlay network's packets when it offloads their tunnel.
ACTION=="add", SUBSYSTEM=="net", DRIVERS=="vmxnet3", RUN+="/usr/sbin/ethtool -K $name {NO_TUNNEL_OFFLOAD}"
"""

# Of every CNI, so that the text does not depend on the choice.
CNI_INTERFACES = (
    *("flannel*", "cni0", "cali*", "tunl*", "vxlan.calico", "vxlan-v6.calico", "wireguard.cali", "wg-v6.cali"),
    *("cilium_*", "lxc*", "weave", "vethwe*", "datapath", "vxlan-6784"),
)
UNMANAGED_PATH = "/etc/NetworkManager/conf.d/drover-cni.conf"
UNMANAGED = "[keyfile]\nunmanaged-devices+=" + ";".join(f"interface-name:{name}" for name in CNI_INTERFACES) + "\n"
