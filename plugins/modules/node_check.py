#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_check
short_description: Run one step of the node_check role
version_added: 1.0.0
description:
  - Use the role C(drover.rancher.node_check). Its steps read each other's results on all hosts of a cluster, under
    the names C(__node_check_STEP) that the role registers.
  - The cluster file stays on the controller. A node gets only its addresses, proxy, hosts entries and CAs.
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
options:
  step:
    description: What to do. V(survey), V(plan) and V(judge) take every option, and the others only O(timeout).
    type: str
    required: true
    choices: [survey, plan, listen, send, stop, judge, conclude]
  parts:
    description: The node checks, the path check, or both.
    type: list
    elements: str
    choices: [node, path]
    default: [node, path]
  cluster:
    description: The cluster file.
    type: raw
  site:
    description: Settings beneath it.
    type: raw
  pool:
    description: This host's pool.
    type: str
  hosts:
    description: The inventory names of all the cluster's nodes.
    type: list
    elements: str
  members:
    description: The names and addresses of the nodes that Rancher lists for the cluster.
    type: raw
  rancher_url:
    description: Rancher's address as nodes dial it.
    type: str
  vcenter:
    description: The host of vCenter, for NO_PROXY.
    type: str
  cacerts:
    description: Rancher's setting of that name.
    type: str
  kubernetes_version:
    description: The version that the cluster will run.
    type: str
  skip:
    description: Ids and areas to leave out.
    type: list
    elements: str
  offline:
    description: Call neither Rancher, a registry nor DNS.
    type: bool
    default: false
  prepared:
    description: The role C(drover.rancher.node) runs between the two parts.
    type: bool
    default: false
  timeout:
    description: Seconds to wait for any one answer.
    type: float
    default: 5
seealso:
  - module: drover.rancher.node_survey_info
  - module: drover.rancher.node_path
"""

EXAMPLES = r"""
- name: Check the nodes and the paths between them
  ansible.builtin.import_role:
    name: drover.rancher.node_check
  become: true
"""

RETURN = r"""
findings:
  description: What is wrong with the cluster's nodes, worst first.
  returned: from O(step=conclude), also when it fails
  type: list
  elements: dict
checks:
  description: The ids that C(passed) and were C(skipped), and under C(not_run) the reason for each other.
  returned: from O(step=conclude), also when it fails
  type: dict
address:
  description: This node's address in the cluster.
  returned: from O(step=conclude), also when it fails
  type: str
"""
