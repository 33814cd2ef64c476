#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: registration_info
short_description: Read the command that joins a host to a cluster
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Reads the cluster's present registration token. Rancher rotates it, so do not store the result.
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
  - drover.rancher._rancher
  - drover.rancher._rancher.request
  - drover.rancher._rancher.wait
options:
  name:
    description: The cluster's name.
    type: str
    required: true
  reveal:
    description: Return the token and the command unmasked. Set C(no_log) on such a task.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read the command
  drover.rancher.registration_info:
    name: prod
    reveal: true
  register: join
  no_log: true
"""

RETURN = r"""
id:
  description: Rancher's id of the cluster.
  returned: success
  type: str
server_url:
  description: The address at which nodes reach Rancher.
  returned: success
  type: str
ca_checksum:
  description: The SHA-256 of Rancher's CA as the agent checks it; empty if Rancher has a public certificate.
  returned: success
  type: str
registration:
  description: The C(token) and the C(node_command), masked unless O(reveal) is set.
  returned: success
  type: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._own_nodes.registration import registration_info
from ..module_utils._rancher.connection import RANCHER_OPTIONS, WAIT_OPTIONS


def main() -> None:
    options = {
        **RANCHER_OPTIONS,
        **WAIT_OPTIONS,
        "name": {"type": "str", "required": True},
        "reveal": {"type": "bool", "default": False},
    }
    run(registration_info, options, verbatim=("id", "server_url", "ca_checksum", "registration"))


if __name__ == "__main__":
    main()
