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
  - drover.rancher._rancher.request
options:
  name:
    description: The cluster's name.
    type: str
    required: true
  as_file:
    description: Also return the cluster as a cluster file, with which it can be adopted without changing it.
    type: bool
    default: false
  rke2_name:
    description: With O(as_file) and an RKE1 cluster, return a first file for a new RKE2 cluster of this name instead.
    type: str
  reveal:
    description: Leave secrets in the file unmasked. Set C(no_log) on such a task.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Look at a cluster
  drover.rancher.cluster_info:
    name: prod
  register: prod

- name: Describe a cluster that was built in the UI
  drover.rancher.cluster_info:
    name: prod
    as_file: true
    reveal: true
  register: prod
  no_log: true

- name: Save its cluster file
  ansible.builtin.copy:
    content: "{{ prod.cluster_file_text }}"
    dest: prod.yml
    mode: "0600"
  no_log: true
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
    - Its etcd C(snapshots), the newest first, as M(drover.rancher.snapshot) describes them.
  returned: when the cluster exists
  type: dict
cluster_file:
  description: The value for C(rancher_cluster).
  returned: with O(as_file)
  type: dict
cluster_file_text:
  description: The same as the text of a vars file.
  returned: with O(as_file)
  type: str
notes:
  description: What did not translate, is pinned, or must be filled in by hand.
  returned: with O(as_file)
  type: list
  elements: str
rke1_objects:
  description: The C(kind), C(id) and C(name) of each object in the token's reach that stops Rancher 2.12 from starting.
  returned: with O(rke2_name)
  type: list
  elements: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._operations.cluster_info import cluster_info
from ..module_utils._rancher.connection import RANCHER_OPTIONS


def main() -> None:
    options = {
        **RANCHER_OPTIONS,
        "name": {"type": "str", "required": True},
        "as_file": {"type": "bool", "default": False},
        "rke2_name": {"type": "str"},
        "reveal": {"type": "bool", "default": False},
    }
    run(cluster_info, options, verbatim=("cluster_file", "cluster_file_text"))


if __name__ == "__main__":
    main()
