#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_agent_info
short_description: Read what a host shows of Rancher's agent
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Tells whether the host has registered with a cluster, under which id, and what its agent last complained of.
  - Needs root. It returns no credential.
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
options:
  docker:
    description: Look for RKE1's agent among Docker's containers.
    type: bool
    default: false
  errors:
    description: Read the logs of the agent and of RKE2 or K3s.
    type: bool
    default: false
  since:
    description: With O(errors), read only what was logged after this RV(now) of an earlier call.
    type: float
"""

EXAMPLES = r"""
- name: Read the agent's last errors
  become: true
  drover.rancher.node_agent_info:
    errors: true
  register: agent
"""

RETURN = r"""
hostname:
  description: The host's name, in lower case.
  returned: success
  type: str
agent_id:
  description: The agent's C(cattle-id), or empty.
  returned: success
  type: str
connected:
  description: Whether a Rancher server has taken the host in.
  returned: success
  type: bool
server:
  description: That server's host, if it is known.
  returned: success
  type: str
installed:
  description: Whether the agent's service is enabled as well.
  returned: success
  type: bool
traces:
  description: Which of V(rke2), V(k3s), V(rke1) and V(kubeadm) have run here.
  returned: success
  type: list
  elements: str
containers:
  description: RKE1's agents, each with C(id) and, if this collection started it, the id of its C(cluster).
  returned: success
  type: list
  elements: dict
addresses:
  description: The host's addresses, each with C(interface), C(address) and whether the C(default) route leaves there.
  returned: success
  type: list
  elements: dict
errors:
  description: With O(errors), the last five distinct errors, oldest first.
  returned: success
  type: list
  elements: str
boot_report:
  description: With O(errors) and without O(since), the boot report that the host has posted to guestinfo, if any.
  returned: success
  type: str
now:
  description: The host's time, in seconds since 1970.
  returned: success
  type: float
"""

from ..module_utils._core.runner import run
from ..module_utils._node.agent_state import agent_state


def main() -> None:
    options = {
        "docker": {"type": "bool", "default": False},
        "errors": {"type": "bool", "default": False},
        "since": {"type": "float"},
    }
    run(agent_state, options)


if __name__ == "__main__":
    main()
