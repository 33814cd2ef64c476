"""What a node needs of its operating system. Cloud-config gives it to a new VM, and node_system to a host."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .files.markers import Markers
from .system import DEBIAN, RHEL, SUSE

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
# They add a routing table that takes the pods' packets. The timer goes first, or it would start the service again.
CLOUD_SETUP_UNITS = ("nm-cloud-setup.timer", "nm-cloud-setup.service")

KERNEL_MARKERS = Markers("kernel")
MODULES_PATH = "/etc/modules-load.d/drover.conf"
# Named to be read last: hardening guides and YaST switch forwarding off in numbered files.
SYSCTL_PATH = "/etc/sysctl.d/zz-drover.conf"
MODULES = ("overlay", "br_netfilter")
SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.conf.all.forwarding": "1",  # Wicked goes by this name
    "net.bridge.bridge-nf-call-iptables": "1",
    "net.bridge.bridge-nf-call-ip6tables": "1",
}

# containerd starts no container on a kernel with AppArmor if it cannot load a profile.
APPARMOR_SWITCH = "/sys/module/apparmor/parameters/enabled"
APPARMOR_PACKAGES = {DEBIAN: "apparmor", SUSE: "apparmor-parser"}

_APT = ("apt-get", "-q", "-o", "DPkg::Lock::Timeout=300")
APT_UPDATE = (*_APT, "update")
INSTALLERS = {
    "apt-get": (*_APT, "install", "-y", "--no-install-recommends"),
    "dnf": ("dnf", "install", "-y"),
    "zypper": ("zypper", "--non-interactive", "install", "--no-recommends"),
    "yum": ("yum", "install", "-y"),
}


def kernel_files(modules: Iterable[str], sysctls: Mapping[str, object]) -> dict[str, str]:
    settings = (f"{key} = {value}" for key, value in sysctls.items())
    return {MODULES_PATH: KERNEL_MARKERS.block(modules), SYSCTL_PATH: KERNEL_MARKERS.block(settings)}


def more_sysctls(pod_cidr: str) -> dict[str, int]:
    return {"net.ipv6.conf.all.forwarding": 1} if ":" in pod_cidr else {}
