"""What the role `node` does for a host, for the VMs that Rancher makes and that no role ever reaches."""

from __future__ import annotations

import json

from ..._core.documents import Document
from ..._node import system_files
from ..._node.system import DEBIAN, SUSE
from ..._spec.model import Spec
from ..shell import with_input
from . import proxy_login

# Of every CNI and role, because a running node never gets another cloud-config.
_PORTS = {
    "tcp": "80 443 2379-2381 4240 5473 6443 9098-9099 9345 10250 30000-32767",
    "udp": "4789 8472 30000-32767 51820-51821 51871",
}
# Docker's own port, Calico with BGP and IP in IP, and Weave with ESP.
_RKE1_PORTS = {"tcp": "179 2376 6783", "udp": "6783-6784"}
_RKE1_PROTOCOLS = (4, 50)
_INSTALLER = "/var/lib/cloud/instance/drover-programs.sh"


def prepare_node(spec: Spec, own: Document, *, login_follows: bool) -> str:
    if spec.has_own_nodes:
        return ""
    # On RKE1, Rancher is installing Docker by now, which holds the package manager's lock and brings iptables.
    programs = "" if spec.distribution.docker else _programs(spec, login_follows)
    firewall = "" if "firewall" in json.dumps(own) else _firewalld(spec)
    return _kernel(spec) + _cloud_setup() + firewall + programs


def _kernel(spec: Spec) -> str:
    files = system_files.kernel_files(
        system_files.MODULES, system_files.SYSCTLS | system_files.more_sysctls(spec.network.pod_cidr)
    )
    return (
        "mkdir -p /etc/modules-load.d /etc/sysctl.d\n"
        + "".join(with_input(f"cat > {path}", text) for path, text in files.items())
        + f"modprobe -a {' '.join(system_files.MODULES)}\nsysctl -qep {system_files.SYSCTL_PATH}\n"
    )


def _cloud_setup() -> str:
    return f"""\
for unit in {" ".join(system_files.CLOUD_SETUP_UNITS)}; do
  if systemctl is-enabled --quiet $unit 2> /dev/null; then systemctl disable --now $unit; fi
done
"""


def _firewalld(spec: Spec) -> str:
    """One that names the kubelet's port or trusts a source was set up for the cluster by the template's owner."""
    on_rke1 = spec.distribution.docker
    options = [
        f"--add-port={ports}/{protocol}"
        for table in (_PORTS, _RKE1_PORTS if on_rke1 else {})
        for protocol, listed in table.items()
        for ports in listed.split()
    ]
    options += [f"--add-protocol={number}" for number in (_RKE1_PROTOCOLS if on_rke1 else ())]
    # The offline command needs no D-Bus, which SELinux may deny to cloud-init.
    return f"""\
if systemctl is-active --quiet firewalld &&
  ! grep -rqsE '10250|"kube(let|-worker|-control-plane)' /etc/firewalld &&
  ! grep -qs '<source' /etc/firewalld/zones/trusted.xml; then
  firewall-offline-cmd -q {" ".join(options)}
  firewall-offline-cmd -q --zone=trusted --add-source={spec.network.pod_cidr} --add-source={spec.network.service_cidr}
  systemctl reload firewalld
fi
"""


def _programs(spec: Spec, login_follows: bool) -> str:
    installs = "".join(
        f"elif has {manager}; then\n"
        + (f"  timeout 120 {' '.join(system_files.APT_UPDATE)}\n" if manager == "apt-get" else "")
        + f"  timeout 600 {' '.join(command)} $missing\n"
        for manager, command in system_files.INSTALLERS.items()
    )
    script = f"""\
has() {{ command -v "$1" > /dev/null; }}
missing='' parser={system_files.APPARMOR_PACKAGES[DEBIAN]}
if has zypper; then parser={system_files.APPARMOR_PACKAGES[SUSE]}; fi
for program in {" ".join(spec.distribution.programs)}; do has $program || missing="$missing $program"; done
if grep -qs ^Y {system_files.APPARMOR_SWITCH} && [ ! -e /run/systemd/container ]; then
  has apparmor_parser || missing="$missing $parser"
fi
if grep -qsx DRIVER=vmxnet3 /sys/class/net/*/device/uevent; then has ethtool || missing="$missing ethtool"; fi
[ -z "$missing" ] || echo "drover.rancher: the template lacks$missing" >&2
export DEBIAN_FRONTEND=noninteractive
[ ! -f /etc/environment ] || export no_proxy="$(sed -n 's/^no_proxy="\\(.*\\)"$/\\1/p' /etc/environment | tail -n 1)"
if [ -z "$missing" ]; then
  exit
{installs}fi
"""
    again = proxy_login.afterwards(f"/bin/sh {_INSTALLER}") if login_follows else ""
    return f"{with_input(f'cat > {_INSTALLER}', script)}{again}sh {_INSTALLER}\n"
