#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_template
short_description: Manage RKE1 node templates for vSphere
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Needs Rancher 2.11 or older.
  - A changed template applies to new nodes only.
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._rancher
  - drover.rancher._rancher.request
  - drover.rancher._rancher.object
  - drover.rancher._rancher.machine
options:
  cloud_credential:
    description: The name or id of the vSphere credential. Needed for O(state=present).
    type: str
  cloud_config_url:
    description: Where a VM that boots from C(vsphere.iso_url) fetches its cloud-config.
    type: str
"""

EXAMPLES = r"""
- name: Make a small and a large template
  drover.rancher.node_template:
    cloud_credential: vcenter
    vsphere: {datacenter: DC0, datastore: LocalDS_0, network: VM Network, template: ubuntu-24.04}
    each:
      - {name: small}
      - {name: large, cpus: 8, memory_mb: 32768}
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

from ..module_utils._operations.machine_objects import MACHINE_OPTIONS, sync_node_templates
from ..module_utils._reconcile.single_objects import manage


def main() -> None:
    options = {
        **MACHINE_OPTIONS,
        "cloud_credential": {"type": "str"},
        "cloud_config_url": {"type": "str", "no_log": True},
    }
    manage(sync_node_templates, options, required_if=[("state", "present", ["cloud_credential"])])


if __name__ == "__main__":
    main()
