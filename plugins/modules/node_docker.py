#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_docker
short_description: Give an RKE1 node a Docker that RKE supports
description:
  - Installs the newest supported Docker that the host's repositories offer, or else runs Rancher's script for it.
  - A Docker that is installed is never replaced; one that is not known to be supported gives a warning.
  - Starts it, and restarts it for new settings if it runs no container. Run M(drover.rancher.node_proxy) first.
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
options:
  kubernetes_version:
    description: The cluster's, as in V(v1.30). Without it, the releases of Docker for v1.27 and later count.
    type: raw
  version:
    description: The release of Docker to install and accept instead, in quotes, as in V("28.1").
    type: raw
  install_url:
    description: The folder that holds Rancher's scripts, such as C(27.2.sh). The default is Rancher's own.
    type: str
  users:
    description: Users to add to the group C(docker), which is as good as root on the node.
    type: list
    elements: str
    default: []
  state:
    description: V(absent) takes the users that were added out of the group. Docker stays, with its containers.
    type: str
    choices: [present, absent]
    default: present
  root:
    description: The folder to treat as C(/). Under another root nothing is done.
    type: path
    default: /
notes:
  - Needs root and systemd, and only Python 3.9 and its standard library on the node.
  - With apt, the package that was installed is put on hold.
"""

EXAMPLES = r"""
- name: Install Docker
  drover.rancher.node_docker:
    kubernetes_version: v1.30
    users: [ubuntu]
  become: true
"""

RETURN = r"""
files:
  description: The files that were changed, made or deleted, as paths within O(root).
  returned: success
  type: list
  elements: str
actions:
  description: What else was done, or in check mode would be.
  returned: success
  type: list
  elements: str
restart_owed:
  description: The restarts that are noted on the node for M(drover.rancher.node_services), also by earlier runs.
  returned: success
  type: list
  elements: str
version:
  description: The version of Docker's daemon; empty if there is none yet.
  returned: success
  type: str
"""

from ..module_utils._core.runner import run
from ..module_utils._node.prepare.docker import ensure_docker


def main() -> None:
    options = {
        "kubernetes_version": {"type": "raw"},
        "version": {"type": "raw"},
        "install_url": {"type": "str", "no_log": True},
        "users": {"type": "list", "elements": "str", "default": []},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "root": {"type": "path", "default": "/"},
    }
    run(ensure_docker, options)


if __name__ == "__main__":
    main()
