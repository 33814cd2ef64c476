#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_system
short_description: Prepare a host's operating system for Kubernetes
description:
  - Sets up CAs, time sync, swap, kernel modules, sysctls, NetworkManager and vmxnet3's offload on the Debian, RHEL and
    SUSE families, both now and for the next boot.
  - Other people's lines are kept. One that would win over ours becomes a marked comment until O(state=absent).
  - It restarts nothing on a host where Kubernetes runs. Such restarts are noted for M(drover.rancher.node_services).
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._node_guard
options:
  parts:
    description: What to manage. The other parts stay as they are.
    type: list
    elements: str
    choices: [ca_certs, packages, time, swap, kernel, network_manager, offload]
    default: [ca_certs, packages, time, swap, kernel, network_manager, offload]
  ca_certs:
    description: PEM texts of the CAs to trust. Those of earlier runs, or of our cloud-config, that are not listed go.
    type: list
    elements: str
    default: []
  ntp_servers:
    description:
      - The servers for chrony, ntpd or systemd-timesyncd, whichever the host has. If none, chrony is installed.
      - Without servers, the daemon keeps its own and is only switched on.
    type: list
    elements: str
    default: []
  kernel_modules:
    description: Modules to load besides C(overlay) and C(br_netfilter).
    type: list
    elements: str
    default: []
  sysctls:
    description: Settings besides IPv4 forwarding and C(bridge-nf-call-iptables). An empty value drops one of ours.
    type: dict
    default: {}
  programs:
    description: Programs that must be there. A missing one is installed from the package of its name.
    type: list
    elements: str
    default: []
  state:
    description:
      - V(absent) puts files and services back. Packages stay, and until a boot so does the running kernel's state.
    type: str
    choices: [present, absent]
    default: present
  root:
    description: The folder to treat as C(/), such as a mounted image. Under another root no command is run.
    type: path
    default: /
notes:
  - Needs root, and only Python 3.9 and its standard library on the node.
  - In a container the clock, swap, modules and kernel-wide sysctls are its host's, and only their files are written.
"""

EXAMPLES = r"""
- name: Prepare the system
  drover.rancher.node_system:
    ca_certs: ["{{ lookup('ansible.builtin.file', 'corp-ca.pem') }}"]
    ntp_servers: [ntp.example.com]
    sysctls:
      fs.inotify.max_user_instances: 8192
  become: true
"""

RETURN = r"""
files:
  description: The files that were changed, made or deleted, as paths within O(root).
  returned: success
  type: list
  elements: str
actions:
  description: What else was done, or in check mode would be.
  returned: success
  type: list
  elements: str
restart_owed:
  description: The restarts that are noted on the node for M(drover.rancher.node_services), also by earlier runs.
  returned: success
  type: list
  elements: str
addresses:
  description: Each C(address) of the host, with its C(interface) and whether that has a C(default) route.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._node.guard import GUARD_OPTION
from ..module_utils._node.prepare.operating_system import PARTS, ensure_system


def main() -> None:
    options = {
        "parts": {"type": "list", "elements": "str", "choices": list(PARTS), "default": list(PARTS)},
        "ca_certs": {"type": "list", "elements": "str", "default": []},
        "ntp_servers": {"type": "list", "elements": "str", "default": []},
        "kernel_modules": {"type": "list", "elements": "str", "default": []},
        "sysctls": {"type": "dict", "default": {}},
        "programs": {"type": "list", "elements": "str", "default": []},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "root": {"type": "path", "default": "/"},
        **GUARD_OPTION,
    }
    run(ensure_system, options)


if __name__ == "__main__":
    main()
