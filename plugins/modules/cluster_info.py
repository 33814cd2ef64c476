#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_info
short_description: Read the state of a Rancher cluster
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Returns a cluster's version, pools and nodes, whoever made it.
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
  - drover.rancher._rancher
options:
  name:
    description: The cluster's name.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Look at a cluster
  drover.rancher.cluster_info:
    name: prod
  register: prod
"""

RETURN = r"""
exists:
  description: Whether the token sees a cluster of this name.
  returned: success
  type: bool
cluster:
  description:
    - Its C(name), C(id), C(distribution), C(kubernetes_version), C(ready) and C(message), and whether it is C(ours).
    - Its C(pools), each with C(name), C(count) and the number of C(healthy) nodes.
    - Its C(nodes), each with C(name), C(pool), C(address), C(healthy), C(current), C(message) and C(error).
  returned: when the cluster exists
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.runner import run
from ..module_utils._flows.cluster_info import cluster_info
from ..module_utils._flows.connection import RANCHER_OPTIONS


def main() -> None:
    options = {
        **RANCHER_OPTIONS,
        "name": {"type": "str", "required": True},
    }
    module = AnsibleModule(argument_spec=options, supports_check_mode=True)
    run(module, cluster_info)


if __name__ == "__main__":
    main()
