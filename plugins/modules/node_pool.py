#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_pool
short_description: Manage the node pools of an RKE1 cluster
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Needs Rancher 2.11 or older.
  - Refuses to change a pool's roles, and to remove etcd members if that could lose quorum.
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._rancher
  - drover.rancher._rancher.request
  - drover.rancher._rancher.object
options:
  cluster:
    description: The cluster's name or id.
    type: str
    required: true
  name:
    description: The pool's name. Needed unless O(each) is given.
    type: str
  node_template:
    description: The name or id of the template for its nodes.
    type: str
  roles:
    description: Some of V(etcd), V(controlplane) and V(worker).
    type: list
    elements: str
  count:
    description: The number of nodes.
    type: int
  hostname_prefix:
    description: The start of its nodes' names; C(<cluster>-<name>-) if not given.
    type: str
  labels:
    description: Labels for its nodes.
    type: dict
  taints:
    description: Taints for its nodes, as C(key=value:Effect) or as mappings of C(key), C(value) and C(effect).
    type: list
    elements: raw
  drain:
    description: Whether to drain a node before deleting it; V(true) if not given.
    type: bool
  each:
    description: Several pools in one task. An entry takes the options from O(name) to O(drain), which are its defaults.
    type: list
    elements: dict
  allow_delete:
    description: Allow removing or emptying a pool that has nodes, and shrinking a count that someone else raised.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Add two pools
  drover.rancher.node_pool:
    cluster: legacy
    node_template: small
    each:
      - {name: cp, roles: [etcd, controlplane], count: 3}
      - {name: work, roles: [worker], count: 5, node_template: large}
"""

RETURN = r"""
id:
  description: The id of the first object, or a placeholder in check mode if it is still to be created.
  returned: success
  type: str
ids:
  description: The id of each object, by name.
  returned: success
  type: dict
plan:
  description: The changes, each with C(kind), C(name), C(action), C(effect), C(nodes) and C(fields).
  returned: once a plan was made
  type: list
  elements: dict
findings:
  description: Errors, warnings and notes, worst first, each with C(id), C(severity), C(where), C(message) and C(fix).
  returned: always, once the options were read
  type: list
  elements: dict
"""

from ..module_utils._reconcile.single_objects import manage
from ..module_utils._rke1.node_pools import sync_node_pools


def main() -> None:
    options = {
        "cluster": {"type": "str", "required": True},
        "name": {"type": "str"},
        "node_template": {"type": "str"},
        "roles": {"type": "list", "elements": "str"},
        "count": {"type": "int"},
        "hostname_prefix": {"type": "str"},
        "labels": {"type": "dict"},
        "taints": {"type": "list", "elements": "raw"},
        "drain": {"type": "bool"},
        "each": {"type": "list", "elements": "dict"},
        "allow_delete": {"type": "bool", "default": False},
    }
    manage(sync_node_pools, options)


if __name__ == "__main__":
    main()
