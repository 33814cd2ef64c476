#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_agent
short_description: Start Rancher's agent on a host, with the token kept out of process lists
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Does what Rancher's registration command does, within a time limit, and with the installer's download verified.
  - Like that command, it acts on every run. M(drover.rancher.node_register) calls it only for a host that needs it.
attributes:
  check_mode:
    description: Can run in check mode and predict its result without changing anything.
    support: full
  diff_mode:
    description: Shows what changed, or would change, in diff mode.
    support: none
options:
  server_url:
    description: Rancher's C(server-url).
    type: str
    required: true
  token:
    description: The cluster's registration token.
    type: str
    required: true
  ca_certs:
    description: Rancher's setting C(cacerts). The server must prove itself by it, or by a CA that the host trusts.
    type: str
    default: ""
  roles:
    description: The node's roles.
    type: list
    elements: str
    choices: [etcd, controlplane, worker]
    required: true
  labels:
    description: The node's labels.
    type: dict
  taints:
    description: The node's taints, as C(key=value:NoSchedule).
    type: list
    elements: str
    default: []
  address:
    description: The node's address for cluster traffic.
    type: str
    default: ""
  variables:
    description: The cluster's C(agentEnvVars) by name, such as the proxy.
    type: dict
  image:
    description: For RKE1, the agent's image. It is run with Docker, in place of the installer.
    type: str
  cluster_id:
    description: For RKE1, the cluster's id. An agent that was started for it earlier is replaced.
    type: str
    default: ""
  registry_username:
    description: For RKE1, the login for pulling O(image). It is not kept on the host.
    type: str
  registry_password:
    description: Its password.
    type: str
  timeout:
    description: Seconds after which the installer is ended, and its last errors are returned.
    type: float
    default: 600
"""

EXAMPLES = r"""
- name: Start the agent with a token from elsewhere
  become: true
  drover.rancher.node_agent:
    server_url: https://rancher.example.com
    token: "{{ vault_registration_token }}"
    roles: [worker]
"""

RETURN = r"""
findings:
  description: Why it failed, with C(id), C(severity), C(where), C(message), C(fix) and C(evidence).
  returned: failure
  type: list
  elements: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._node.agent_install import install_agent


def main() -> None:
    options = {
        "server_url": {"type": "str", "required": True},
        "token": {"type": "str", "required": True, "no_log": True},
        "ca_certs": {"type": "str", "default": ""},
        "roles": {"type": "list", "elements": "str", "choices": ["etcd", "controlplane", "worker"], "required": True},
        "labels": {"type": "dict"},
        "taints": {"type": "list", "elements": "str", "default": []},
        "address": {"type": "str", "default": ""},
        "variables": {"type": "dict", "no_log": True},
        "image": {"type": "str"},
        "cluster_id": {"type": "str", "default": ""},
        "registry_username": {"type": "str"},
        "registry_password": {"type": "str", "no_log": True},
        "timeout": {"type": "float", "default": 600},
    }
    run(install_agent, options)


if __name__ == "__main__":
    main()
