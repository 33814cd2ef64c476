#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_proxy
short_description: Set the proxy for everything on a node that needs one
version_added: 1.0.0
description:
  - Sets the proxy for logins, the package manager, Docker, containerd, RKE2, K3s and rancher-system-agent, on the
    Debian, RHEL and SUSE families. A service gets its file even before it is installed.
  - Other people's lines are kept. A proxy setting that would win over ours is turned into a marked comment, and
    O(state=absent) puts every file back as it was.
  - It restarts nothing, and returns which services need a restart.
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
  - drover.rancher._node_guard
options:
  http:
    description:
      - The proxy for HTTP, as in V(http://proxy.example.com:8080). The scheme may be left out. It may hold a login.
      - O(state=present) needs this or O(https).
    type: str
  https:
    description: The proxy for HTTPS. The default is O(http).
    type: str
  username:
    description: The user name at the proxy, as typed, for an address that holds none.
    type: str
  password:
    description: The password at the proxy, as typed, for an address that holds none. The module escapes it.
    type: raw
  no_proxy:
    description:
      - Domains, hosts, addresses and CIDR ranges to reach directly, as a list or a comma-separated string.
      - Stars, schemes and ports are dropped, because clients disagree on them. Only V(localhost) and V(127.0.0.1)
        are added.
    type: raw
  consumers:
    description:
      - With O(state=present), exactly these get the proxy, and our settings are removed from the others. The default
        is all, with the package manager of the family that C(os-release) names.
      - With O(state=absent), only these lose it. The default is all.
      - V(dnf) covers yum. V(sysconfig) is C(/etc/sysconfig/proxy), which zypper reads. V(curl) is the login in
        C(/root/.curlrc).
      - A password is kept out of the files of V(environment) and V(sysconfig). With one, both bring V(curl) along, and
        V(environment) also V(profile).
    type: list
    elements: str
    choices: [environment, profile, curl, apt, dnf, sysconfig, docker, containerd, rke2, k3s, rancher-system-agent]
  state:
    description: Whether our settings are there.
    type: str
    choices: [present, absent]
    default: present
  root:
    description: The folder to treat as C(/), such as a mounted image. Symbolic links are followed within it.
    type: path
    default: /
notes:
  - Needs only Python 3.9 and its standard library on the node.
  - A password is only in files of mode 0600. Other users than root get the proxy's address without the login.
  - The environment files that Rancher's and K3s's installers write win over ours; see RV(overridden_by).
  - A proxy that is removed is also taken out of the file of Rancher's agent, if that holds the same one.
seealso:
  - module: drover.rancher.node_hosts
"""

EXAMPLES = r"""
- name: Set the proxy
  drover.rancher.node_proxy:
    http: http://proxy.example.com:8080
    username: svc-k8s
    password: "{{ vault_proxy_password }}"
    no_proxy: [example.com, 172.16.0.0/21]
  become: true
  register: proxy

- name: Restart what is installed and has new settings
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: restarted
    daemon_reload: "{{ proxy.daemon_reload }}"
  loop: "{{ proxy.restart_installed | intersect(['docker', 'containerd']) }}"
  become: true

- name: Undo it
  drover.rancher.node_proxy:
    state: absent
  become: true
"""

RETURN = r"""
files:
  description: The files that were changed, made or deleted, as paths within O(root).
  returned: success
  type: list
  elements: str
  sample: [/etc/environment]
consumers:
  description: The consumers that were given the proxy; empty with O(state=absent).
  returned: success
  type: list
  elements: str
no_proxy:
  description: The list as it was written.
  returned: success
  type: str
  sample: localhost,127.0.0.1,example.com
restart_services:
  description: The services whose settings changed. Each needs a restart if it is running.
  returned: success
  type: list
  elements: str
  sample: [docker, rke2-server, rke2-agent]
restart_installed:
  description: Those of RV(restart_services) that have a unit file on the node.
  returned: success
  type: list
  elements: str
  sample: [docker]
restart_owed:
  description: The restarts that are noted on the node for M(drover.rancher.node_services), also by earlier runs.
  returned: success
  type: list
  elements: str
daemon_reload:
  description: Whether systemd must reload its units before a restart.
  returned: success
  type: bool
overridden_by:
  description: Files that this module does not edit and that win with another value. Each also gives a warning.
  returned: success
  type: list
  elements: str
  sample: [/etc/systemd/system/rancher-system-agent.env]
"""

from ..module_utils._core.runner import run
from ..module_utils._node.guard import GUARD_OPTION
from ..module_utils._node.proxy.apply import VERBATIM, ensure_proxy
from ..module_utils._node.proxy.files import CONSUMERS


def main() -> None:
    options = {
        "http": {"type": "str", "no_log": True},
        "https": {"type": "str", "no_log": True},
        "username": {"type": "str"},
        "password": {"type": "raw", "no_log": True},
        "no_proxy": {"type": "raw"},
        "consumers": {"type": "list", "elements": "str", "choices": list(CONSUMERS)},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "root": {"type": "path", "default": "/"},
        **GUARD_OPTION,
    }
    run(ensure_proxy, options, verbatim=VERBATIM)


if __name__ == "__main__":
    main()
