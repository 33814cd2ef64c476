# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    LOGIN = r"""
requirements:
  - pyvmomi >= 8
  - vSphere 6.5 or later
options:
  hostname:
    description:
      - The vCenter or ESXi server, as a name, an address, C(host:port) or a URL. HTTPS is always used.
      - Required, here or in E(VMWARE_HOST).
    type: str
  username:
    description: The account. Required, here or in E(VMWARE_USER).
    type: str
    aliases: [admin, user]
  password:
    description: Its password. Required, here or in E(VMWARE_PASSWORD).
    type: str
    aliases: [pass, pwd]
  port:
    description: The HTTPS port, unless O(hostname) has one. Falls back to E(VMWARE_PORT).
    type: int
    default: 443
  validate_certs:
    description: Whether to verify the server's certificate. Falls back to E(VMWARE_VALIDATE_CERTS).
    type: bool
    default: true
  ca_path:
    description: A PEM file of CAs to trust in place of the system's. Falls back to E(VMWARE_CA_PATH).
    type: path
  proxy_host:
    description:
      - An HTTP proxy, without a login, through which to reach the server. Falls back to E(VMWARE_PROXY_HOST).
      - E(HTTPS_PROXY) is not read.
    type: str
  proxy_port:
    description: The proxy's port, unless O(proxy_host) has one. Falls back to E(VMWARE_PROXY_PORT), then to 80.
    type: int
"""

    DOCUMENTATION = r"""
options:
  datacenter:
    description: Look for VMs only in this datacenter, given as a name or a path.
    type: str
    aliases: [datacenter_name]
  timeout:
    description:
      - Seconds to wait for all vSphere tasks together.
      - A request fails after 60 seconds of silence, or after this many if that is less.
    type: int
    default: 600
"""
