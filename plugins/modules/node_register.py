#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_register
short_description: Register a host with a custom Rancher cluster, or drain and remove it
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Reads a fresh registration token on the controller, and starts Rancher's agent on the host with it. The token is in
    no variable, no result and no process's arguments.
  - A host that is a node of the cluster is left alone. One of another cluster is refused, and so is a change of roles.
  - Only the controller needs Rancher's API. The host needs root, and C(curl) or, for RKE1, Docker.
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._rancher
  - drover.rancher._rancher.request
  - drover.rancher._rancher.wait
options:
  cluster:
    description: The cluster file. Only C(name) is required.
    type: dict
    required: true
  site:
    description: Settings in the same shape that lie beneath O(cluster).
    type: dict
  state:
    description:
      - V(absent) drains the node and removes it from Rancher. V(drained) only drains it, as before a restart.
      - Both wait until no other node is leaving, refuse what would cost etcd its quorum, and never connect to the
        host. Use them with C(throttle=1).
    type: str
    choices: [present, drained, absent]
    default: present
  name:
    description: The name under which Rancher remembers the host. Defaults to C(inventory_hostname).
    type: str
  pool:
    description: The host's pool. By default, the one whose C(group) is among O(groups), or whose C(vms) name it.
    type: str
  groups:
    description: The host's groups. Defaults to those of the inventory.
    type: list
    elements: str
    default: []
  roles:
    description: Some of V(etcd), V(controlplane) and V(worker), in place of the pool's. With no pools, all three.
    type: list
    elements: str
  labels:
    description: Labels on top of the pool's. Like taints, they apply only when the node joins.
    type: dict
  taints:
    description: Taints, as C(key=value:NoSchedule), in place of the pool's.
    type: list
    elements: raw
  address:
    description:
      - The address for cluster traffic. By default that of O(interface), else that of the default route, else one in
        C(network.node_cidrs).
    type: str
  interface:
    description: The interface for cluster traffic. Defaults to C(network.interface).
    type: str
  vm:
    description: The instance UUID of a VM that M(drover.rancher.vsphere_vms) cloned, to recognise its node by.
    type: str
  delete:
    description: Hosts that are to go, as C(cluster/host). One named here is not registered, and gets RV(leaving).
    type: list
    elements: str
    default: []
  skip:
    description: Ids or areas of warnings and notes to leave out. It lifts no refusal.
    type: list
    elements: str
    default: []
  uncordon:
    description: Let a drained node take pods again.
    type: bool
    default: false
  wait:
    description:
      - Wait until the node is healthy. At the limit, the task fails with the agent's last errors.
      - Rancher starts no node before each role has one. So register all hosts first, and wait in a second task.
    type: bool
    default: true
  since:
    description: The RV(started) of an earlier task, from which O(timeout) is counted.
    type: float
  install_timeout:
    description: Seconds for the agent to be installed and to call Rancher; at most O(timeout).
    type: float
    default: 600
"""

EXAMPLES = r"""
- name: Add a worker to a running cluster
  become: true
  drover.rancher.node_register:
    cluster: {name: prod}
    roles: [worker]
    labels: {zone: b}

- name: Drain and remove it
  throttle: 1
  drover.rancher.node_register:
    cluster: {name: prod}
    state: absent
"""

RETURN = r"""
id:
  description: The name of the node's machine or, for RKE1, its id.
  returned: once Rancher knows the host
  type: str
  sample: custom-5e1f0c9a77b2
ready:
  description: Whether the node has joined and is healthy.
  returned: success
  type: bool
leaving:
  description: Whether the host is named in O(delete).
  returned: success
  type: bool
started:
  description: When the task began, in seconds of the controller's clock.
  returned: unless the host is leaving
  type: float
findings:
  description: Errors, warnings and notes, worst first, each with C(id), C(severity), C(where), C(message) and C(fix).
  returned: unless the host is leaving
  type: list
  elements: dict
progress:
  description: The last progress lines.
  returned: unless the host is leaving
  type: list
  elements: str
"""
