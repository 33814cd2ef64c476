#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vsphere_guestinfo_info
short_description: Read the guestinfo of many vSphere VMs
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Returns advanced settings, and the state of the documents for cloud-init, RancherOS and Ignition, with one login.
  - Documents, long values and values whose key sounds secret are hidden unless O(reveal=true).
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
  - drover.rancher._vcenter
  - drover.rancher._vcenter.login
seealso:
  - module: drover.rancher.vsphere_guestinfo
options:
  vms:
    description:
      - Names, or mappings with C(name) and, to tell VMs of one name apart, C(folder), C(uuid) or C(moid).
      - Other keys are ignored, so the list given to M(drover.rancher.vsphere_guestinfo) works here too.
    type: list
    elements: raw
    required: true
  patterns:
    description: Shell-style patterns for the keys to return in RV(vms[].settings), in any letter case.
    type: list
    elements: str
    default: ["guestinfo.*"]
  reveal:
    description: Return every value and document in clear. Set C(no_log) on the task as well.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: See whether the guests have redacted their user-data
  drover.rancher.vsphere_guestinfo_info:
    vms: [db-1, db-2]
  register: guestinfo

- name: Read the documents of one of two VMs of the same name
  drover.rancher.vsphere_guestinfo_info:
    vms:
      - name: db-1
        folder: /DC0/vm/staging
    reveal: true
  register: guestinfo
  no_log: true
"""

RETURN = r"""
vms:
  description: One item for each VM, in the order asked.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The VM's name.
      type: str
    moid:
      description: Its managed object id.
      type: str
    uuid:
      description: Its instance UUID.
      type: str
    power_state:
      description: V(poweredOn), V(poweredOff) or V(suspended).
      type: str
    settings:
      description: The values of the keys that match O(patterns), as stored.
      type: dict
    documents:
      description: The documents that the VM has.
      type: list
      elements: dict
      contains:
        name:
          description: V(userdata), V(metadata) or V(vendordata).
          type: str
        flavor:
          description: V(cloud-init), V(rancheros) or V(ignition).
          type: str
        key:
          description: The key that holds it.
          type: str
        state:
          description: V(present), V(redacted) by the guest, or V(unreadable) under its encoding key.
          type: str
        size:
          description: Its size in bytes, decoded.
          returned: when present
          type: int
        content:
          description: Its text, decoded.
          returned: when present and O(reveal=true)
          type: str
findings:
  description: Every reason for a refusal, each with C(id), C(severity), C(where), C(message) and C(fix).
  returned: when a name is missing, ambiguous or listed twice
  type: list
  elements: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._guestinfo.run import gather
from ..module_utils._vsphere.options import vcenter_options


def main() -> None:
    options = {
        "vms": {"type": "list", "elements": "raw", "required": True, "no_log": True},
        "patterns": {"type": "list", "elements": "str", "default": ["guestinfo.*"]},
        "reveal": {"type": "bool", "default": False},
    }
    run(gather, vcenter_options() | options, verbatim=("vms",))


if __name__ == "__main__":
    main()
