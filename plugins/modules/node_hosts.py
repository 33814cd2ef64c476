#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_hosts
short_description: Keep names in a node's hosts file
version_added: 1.0.0
description:
  - Keeps entries in one marked block of C(/etc/hosts), so that each name resolves to the given address and no other.
  - Where another line gives one of the names another address, the name is taken off that line. The line's other
    names stay, and O(state=absent) puts it back as it was.
  - Where cloud-init writes the file anew at every boot (C(manage_etc_hosts)), its template gets the entries too.
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._node_guard
options:
  entries:
    description:
      - A mapping of each name to its IPv4 or IPv6 address, or to a list of them. Letter case does not count.
      - With O(state=absent), the names to remove, whatever their address. Leave it out to remove all of ours.
    type: dict
  exclusive:
    description:
      - Remove the entries of earlier runs that O(entries) no longer lists. Other people's lines are never removed.
      - Set it to V(false) to add entries from several tasks or in a loop.
    type: bool
    default: true
  state:
    description: Whether the entries are there.
    type: str
    choices: [present, absent]
    default: present
  path:
    description: The hosts file, within O(root). It may be a symbolic link or a bind mount.
    type: path
    default: /etc/hosts
  root:
    description: The folder to treat as C(/), such as a mounted image. Symbolic links are followed within it.
    type: path
    default: /
notes:
  - Needs only Python 3.9 and its standard library on the node.
  - Pods ask the cluster's DNS and do not see the node's hosts file.
seealso:
  - module: drover.rancher.node_proxy
"""

EXAMPLES = r"""
- name: Name Rancher and the registry
  drover.rancher.node_hosts:
    entries:
      rancher.example.com: 172.16.1.245
      registry.example.com: [172.16.1.10, "fd00::10"]
  become: true

- name: Undo it
  drover.rancher.node_hosts:
    state: absent
  become: true
"""

RETURN = r"""
files:
  description: The files that were changed, made or deleted, as paths within O(root).
  returned: success
  type: list
  elements: str
  sample: [/etc/hosts, /etc/cloud/templates/hosts.debian.tmpl]
removed:
  description: The names of earlier runs that are gone now.
  returned: success
  type: list
  elements: str
restart_services:
  description: Installed services that read the hosts file only when they start. Most notice a change by themselves.
  returned: success
  type: list
  elements: str
  sample: [dnsmasq]
daemon_reload:
  description: Always V(false), so that one handler can serve this module and M(drover.rancher.node_proxy).
  returned: success
  type: bool
"""

from ..module_utils._core.runner import run
from ..module_utils._node.guard import GUARD_OPTION
from ..module_utils._node.hosts import ensure_hosts


def main() -> None:
    options = {
        "entries": {"type": "dict"},
        "exclusive": {"type": "bool", "default": True},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "path": {"type": "path", "default": "/etc/hosts"},
        "root": {"type": "path", "default": "/"},
        **GUARD_OPTION,
    }
    run(ensure_hosts, options, required_if=[("state", "present", ["entries"])])


if __name__ == "__main__":
    main()
