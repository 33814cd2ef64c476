# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  _input:
    description: The cluster file. Its name and pools may be missing.
    type: dict
    required: true
  site:
    description: Settings that lie beneath it. Defaults to the variable C(rancher_site).
    type: dict
  rancher_url:
    description: Rancher's address. Defaults to the variable C(rancher_url), then to E(RANCHER_URL).
    type: str
  vcenter:
    description: vCenter's address. Defaults to the variable C(vmware_host), then to E(VMWARE_HOST).
    type: str
"""
