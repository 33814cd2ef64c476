#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: machine_config
short_description: Manage vSphere machine configs for RKE2 and K3s
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - A config that a cluster refers to is never changed or deleted, because saving it would replace every VM of the pool.
  - Rancher deletes, once a day, configs older than an hour that no cluster uses.
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._rancher
  - drover.rancher._rancher.request
  - drover.rancher._rancher.object
  - drover.rancher._rancher.machine
options: {}
"""

EXAMPLES = r"""
- name: Make a machine config
  drover.rancher.machine_config:
    name: prod-work-2
    cpus: 4
    vsphere: {datacenter: DC0, datastore: LocalDS_0, network: VM Network, template: ubuntu-24.04}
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

from ..module_utils._operations.machine_objects import MACHINE_OPTIONS, sync_machine_configs
from ..module_utils._reconcile.single_objects import manage


def main() -> None:
    manage(sync_machine_configs, MACHINE_OPTIONS)


if __name__ == "__main__":
    main()
