#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vsphere_guestinfo
short_description: Set user-data, metadata and other guestinfo on many vSphere VMs
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Delivers configuration to cloud-init, RancherOS or Ignition through a VM's advanced settings, with one login.
  - Documents are compared after decoding, and only changed keys are written.
    A document that the guest has redacted is written again only when it differs.
  - Every VM and every value is checked before the first write.
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._vcenter
  - drover.rancher._vcenter.login
requirements:
  - PyYAML
notes:
  - Needs the privilege C(VirtualMachine.Config.AdvancedConfig).
  - Keys written while a VM is on can vanish when it is powered off.
  - Any user of the guest, and anyone who can see the VM in vCenter, can read guestinfo.
  - A value above 64 KiB gets a warning. More than 1 MiB on one VM is an error.
seealso:
  - module: drover.rancher.vsphere_guestinfo_info
options:
  state:
    description:
      - V(absent) removes the keys that each entry would set.
        For an entry that sets nothing, it removes all keys of the entry's flavor.
    type: str
    choices: [present, absent]
    default: present
  vms:
    description: The VMs. Keys that an entry does not mention are left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The VM's name, as the vSphere Client shows it.
        type: str
        required: true
      folder:
        description: Tells VMs of one name apart. The VM's own folder, as C(/DC0/vm/web) or just C(web).
        type: str
      uuid:
        description: Tells VMs of one name apart. The instance UUID or the BIOS UUID.
        type: str
      moid:
        description: Tells VMs of one name apart. The managed object id, such as C(vm-42).
        type: str
      flavor:
        description: What reads the configuration in the guest. Each reads keys of its own.
        type: str
        choices: [cloud-init, rancheros, ignition]
        default: cloud-init
      userdata:
        description:
          - Plain text, or a mapping, which becomes a C(#cloud-config) or Ignition's JSON.
          - A byte order mark is dropped, and line ends become LF.
        type: raw
      metadata:
        description:
          - A mapping, or JSON or YAML text. Only for cloud-init.
          - The options for host name, network and redaction add to it. Together they replace the VM's metadata whole.
        type: raw
      vendordata:
        description: Like O(vms[].userdata). Only for cloud-init.
        type: raw
      url:
        description: Where RancherOS fetches its cloud-config, in place of O(vms[].userdata).
        type: str
      encoding:
        description: How to encode a document that must be written. V(auto) compresses one that would exceed 64 KiB.
        type: str
        choices: [auto, base64, gzip+base64]
        default: auto
      redact:
        description: The documents that cloud-init erases from guestinfo once it has read them.
        type: list
        elements: str
        choices: [userdata, vendordata]
      hostname:
        description: The guest's host name. Not for Ignition.
        type: str
      address:
        description: Static addresses of the first adapter, such as C(172.16.2.11/21). Not for Ignition.
        type: list
        elements: str
      nics:
        description: In place of O(vms[].address), one item for each adapter, in the VM's order.
        type: list
        elements: dict
        suboptions:
          address:
            description: Static addresses with their prefix length. Without any, the adapter uses DHCP.
            type: list
            elements: str
          mac:
            description: Picks the adapter by its MAC address, not by its position.
            type: str
          name:
            description: Picks the adapter by the guest's name for it, such as C(ens192).
            type: str
      gateway:
        description: The default gateway, at most one for IPv4 and one for IPv6. It goes to the adapter on its subnet.
        type: list
        elements: str
      dns:
        description: Addresses of name servers.
        type: list
        elements: str
      search_domains:
        description: DNS search domains.
        type: list
        elements: str
      settings:
        description:
          - Further advanced settings by their full key, such as C(guestinfo.role) or C(disk.EnableUUID).
          - A value is text, an integer or a boolean, which is written as C(TRUE) or C(FALSE).
            Null or empty text removes the key.
          - The diff hides long values, and those whose key sounds secret.
        type: dict
"""

EXAMPLES = r"""
- name: Give two clones their configuration
  drover.rancher.vsphere_guestinfo:
    vms:
      - name: db-1
        userdata: "{{ lookup('ansible.builtin.file', 'db.yml') }}"
        hostname: db-1
        address: 172.16.2.11/21
        gateway: 172.16.0.1
        dns: [172.16.0.2]
        redact: [userdata]
      - name: db-2
        metadata:
          local-hostname: db-2
        settings:
          disk.EnableUUID: true
          guestinfo.obsolete: null

- name: Point RancherOS at a hosted cloud-config
  drover.rancher.vsphere_guestinfo:
    vms:
      - name: node-1
        flavor: rancheros
        url: http://files.example.com/node.yml

- name: Remove all of cloud-init's keys
  drover.rancher.vsphere_guestinfo:
    state: absent
    vms:
      - name: db-1
"""

RETURN = r"""
vms:
  description: One item for each entry, in order.
  returned: unless it fails before the first write
  type: list
  elements: dict
  contains:
    name:
      description: The VM's name.
      type: str
    moid:
      description: Its managed object id.
      type: str
    power_state:
      description: V(poweredOn), V(poweredOff) or V(suspended).
      type: str
    changed:
      description: Whether it changed.
      type: bool
    changed_keys:
      description: The keys that were set or removed, apart from this module's digests.
      type: list
      elements: str
changed_vms:
  description: The names of the VMs that changed.
  returned: unless it fails before the first write
  type: list
  elements: str
failed_vms:
  description: The names of the VMs that needed a change and did not get it.
  returned: when a write fails
  type: list
  elements: str
unconfirmed_vms:
  description: The names of the VMs whose write was sent, but not seen to end.
  returned: when a write fails
  type: list
  elements: str
errors:
  description: The cause for each failed or unconfirmed VM.
  returned: when a write fails
  type: list
  elements: str
findings:
  description: Every reason for a refusal, each with C(id), C(severity), C(where), C(message) and C(fix).
  returned: when a VM or a value is refused
  type: list
  elements: dict
"""

from ..module_utils._core.runner import run
from ..module_utils._guestinfo.run import ENSURE_OPTIONS, VERBATIM, ensure


def main() -> None:
    run(ensure, ENSURE_OPTIONS, VERBATIM)


if __name__ == "__main__":
    main()
