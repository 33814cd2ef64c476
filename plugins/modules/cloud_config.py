#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cloud_config
short_description: Render the cloud-config of a cluster's nodes
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Renders the cloud-config for cloud-init or RancherOS from a cluster file, with the proxy, CAs, hosts entries,
    SSH keys, NTP and network fixes. Equal settings give equal bytes.
  - The user's own cloud-config is linted and then merged in. The module fails on any error in it.
  - It contacts neither Rancher nor vCenter.
extends_documentation_fragment:
  - drover.rancher._attributes
requirements:
  - PyYAML
options:
  cluster:
    description: The cluster file's C(rancher_cluster). Its name, pools and placement may be missing.
    type: dict
    required: true
  site:
    description: Settings of the same shape, merged beneath O(cluster).
    type: dict
  dest:
    description:
      - A file to hold the text with its secrets. It is replaced in one step, and missing folders are made.
      - Without it the module changes nothing.
    type: path
  mode:
    description: The octal mode of O(dest), in quotes.
    type: raw
    default: "0600"
  rancher_url:
    description: Rancher's address, only for NO_PROXY. Falls back to E(RANCHER_URL).
    type: str
  vcenter:
    description: vCenter's host, only for NO_PROXY. Falls back to E(VMWARE_HOST).
    type: str
  proxy_login:
    description:
      - Put the proxy's user name and password into the text.
      - Without them, an RKE2 or K3s node takes the login from the cluster's C(agentEnvVars).
    type: bool
    default: true
seealso:
  - module: drover.rancher.cloud_config_lint
"""

EXAMPLES = r"""
- name: Write the cloud-config of a cluster
  drover.rancher.cloud_config:
    cluster: "{{ rancher_cluster }}"
    rancher_url: https://rancher.example.com
    dest: user-data.yml

- name: Preview the cloud-config of RancherOS behind a proxy
  drover.rancher.cloud_config:
    cluster:
      proxy:
        http: http://proxy.example.com:8080
      network:
        node_cidrs: [172.16.0.0/21]
      hosts:
        rancher.example.com: 172.16.1.245
      guest:
        flavor: rancheros
    rancher_url: https://rancher.example.com
  register: preview
"""

RETURN = r"""
content:
  description: The text with its secrets masked. Use O(dest) for the text that a node can boot from.
  returned: success
  type: str
findings:
  description:
    - What is wrong with the cluster file or the user's own cloud-config, worst first.
    - Each has C(id), C(severity), C(where), C(message), C(fix) and C(evidence).
  returned: on success, and when either of the two is refused
  type: list
  elements: dict
no_proxy:
  description: The derived NO_PROXY.
  returned: success
  type: str
  sample: localhost,127.0.0.1,127.0.0.0/8,172.16.0.0/21,10.42.0.0/16,10.43.0.0/16,10.43.0.1,.svc,.cluster.local
dest:
  description: The absolute path of the file.
  returned: when O(dest) is given
  type: str
"""

from ..module_utils._cloud_config.run import VERBATIM, render_cloud_config
from ..module_utils._core.runner import from_env, run


def main() -> None:
    options = {
        "cluster": {"type": "dict", "required": True, "no_log": True},
        "site": {"type": "dict", "no_log": True},
        "dest": {"type": "path"},
        "mode": {"type": "raw", "default": "0600"},
        "rancher_url": {"type": "str", "fallback": (from_env, ["RANCHER_URL"])},
        "vcenter": {"type": "str", "fallback": (from_env, ["VMWARE_HOST"])},
        "proxy_login": {"type": "bool", "default": True},
    }
    run(render_cloud_config, options, VERBATIM)


if __name__ == "__main__":
    main()
