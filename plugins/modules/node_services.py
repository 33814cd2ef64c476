#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_services
short_description: Make the restarts that are pending on a node, one node at a time
description:
  - The other node modules note on the node which services need a restart. This one restarts those that still run on
    their old settings, and waits until each is back. A service that is stopped stays so.
  - Hosts with the same O(cluster) take turns, under any strategy. After one has failed, no other restarts anything
    for the rest of the run. Nodes are not drained.
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
options:
  restart:
    description:
      - V(owed) makes every restart that is due, and V(none) only names them.
      - V(down) tries only the services that did not come back from an earlier restart. Run it on all hosts first, so
        that no second node is taken down beside such a one.
    type: str
    choices: [owed, down, none]
    default: owed
  cluster:
    description: The name under which hosts take turns.
    type: str
    default: ""
  timeout:
    description: Seconds that one service may take to come back.
    type: int
    default: 600
  settle:
    description: Seconds for which it must then stay up.
    type: int
    default: 10
  predicted:
    description: For check mode, in which the other modules note nothing, the services that they returned.
    type: list
    elements: str
    default: []
notes:
  - Needs root, and only Python 3.9 and its standard library on the node.
  - After a restart of Docker or containerd, RKE1's Kubernetes containers must be running again too.
"""

EXAMPLES = r"""
- name: Restart what has new settings
  drover.rancher.node_services:
    cluster: prod
  become: true
"""

RETURN = r"""
restarted:
  description: The services that were restarted.
  returned: success
  type: list
  elements: str
restart_owed:
  description: The services that still need a restart.
  returned: success
  type: list
  elements: str
down:
  description: Those of them that did not come back from a restart.
  returned: success, and when a restart fails
  type: list
  elements: str
"""

from ..module_utils._core.runner import run
from ..module_utils._node.prepare.restarts import ensure_restarts


def main() -> None:
    options = {
        "restart": {"type": "str", "choices": ["owed", "down", "none"], "default": "owed"},
        "cluster": {"type": "str", "default": ""},
        "timeout": {"type": "int", "default": 600},
        "settle": {"type": "int", "default": 10},
        "predicted": {"type": "list", "elements": "str", "default": []},
    }
    run(ensure_restarts, options)


if __name__ == "__main__":
    main()
