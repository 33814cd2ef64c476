#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cloud_config_publish
short_description: Serve cloud-config documents from a private nginx instance
version_added: 1.0.0
description:
  - Serves each document at an unguessable URL that stays the same when its content changes, to the given networks only.
  - Runs an nginx instance of its own, and never edits or reloads the machine's own nginx. As root it installs nginx
    if that is missing. A new configuration is tested before it is loaded.
  - The controller then fetches each URL, without any proxy, and compares the answer with the document.
  - Documents that the task does not name are left alone, also when several tasks run at once.
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
requirements:
  - Linux with Python 3.9 or later
  - nginx 1.14 or later, unless run as root
options:
  documents:
    description:
      - Mappings with the keys C(name) and C(content). O(state=absent) needs only C(name).
      - The name identifies the document on this server. The content is text of at most 1 MiB, served as it is.
    type: list
    elements: raw
    required: true
  state:
    description:
      - With V(absent), the named documents are removed. With the last one go the instance, its folder and its secret.
    type: str
    choices: [present, absent]
    default: present
  base_url:
    description: The URL under which nodes fetch the documents. Required with O(state=present).
    type: str
  allow:
    description: The networks of the nodes, in CIDR form. Required with O(state=present).
    type: list
    elements: str
    default: []
  controller_networks:
    description:
      - The networks that the controller may come from. Set it where the controller's address changes, as in AWX.
      - When empty, the one address that the server sees is let in, in place of the previous one.
    type: list
    elements: str
    default: []
  controller_address:
    description: The controller's address as the server sees it. By default the fetch finds it.
    type: str
  trusted_proxies:
    description: Addresses or networks of reverse proxies in front, whose C(X-Forwarded-For) header is believed.
    type: list
    elements: str
    default: []
  listen:
    description:
      - The addresses to listen on. By default the loopback address that O(base_url) names, or else all addresses.
    type: list
    elements: str
    default: []
  port:
    description: The port to listen on, when a reverse proxy makes it differ from that of O(base_url).
    type: int
  path_prefix:
    description: The path that requests arrive under, when a reverse proxy makes it differ from that of O(base_url).
    type: str
  tls_cert:
    description: A PEM file on the server with the certificate and its chain. It is copied; run again after a renewal.
    type: path
  tls_key:
    description: A PEM file on the server with the key of O(tls_cert), without a passphrase.
    type: path
  dir:
    description:
      - The instance's folder, which must be new, empty or made by this module.
      - By default C(/var/lib/drover-cloud-config) for root, and C(~/.local/state/drover-cloud-config) for others.
    type: path
  service:
    description:
      - How nginx runs. A V(process) does not survive a reboot.
      - V(auto) keeps what the instance has; a new one gets V(systemd) for root on a machine that runs systemd.
    type: str
    choices: [auto, systemd, process]
    default: auto
  user:
    description: As root, the user of nginx's workers. By default the first of C(nginx), C(www-data) and C(nobody).
    type: str
  fetch_back:
    description: Whether the controller fetches and compares the documents. Turn it off if it has no route to them.
    type: bool
    default: true
  ca_path:
    description: A PEM file on the controller with further CAs to trust when it fetches.
    type: path
  validate_certs:
    description: Whether the controller verifies the server's certificate when it fetches.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Publish a cloud-config
  drover.rancher.cloud_config_publish:
    base_url: http://files.example.com:8080/drover
    allow: [172.16.0.0/21]
    documents:
      - name: prod
        content: "{{ lookup('ansible.builtin.file', 'prod.yml', rstrip=false) }}"
  become: true
  register: published

- name: Withdraw it
  drover.rancher.cloud_config_publish:
    documents:
      - name: prod
    state: absent
  become: true
"""

RETURN = r"""
urls:
  description:
    - The URL of each published document, by name.
    - In check mode on a server that has no secret yet, each ends in C(not-published-yet).
  returned: success
  type: dict
  sample: {"prod": "http://files.example.com:8080/drover/6f1c0e5a9b7d4c3e8a2f1b0d9c8e7a65"}
controller_addresses:
  description: By document, the single address that is let in for the controller. Empty where none is needed.
  returned: success
  type: dict
  sample: {"prod": "192.0.2.10"}
dir:
  description: The instance's folder on the server.
  returned: success
  type: str
  sample: /var/lib/drover-cloud-config
"""

from ..module_utils._cloud_config.server.publish import publish
from ..module_utils._cloud_config.server.site import ARGUMENT_SPEC
from ..module_utils._core.runner import run
from ..module_utils._node.machine import Machine


def main() -> None:
    run(
        lambda task: publish(task, Machine(task.run_command)),
        ARGUMENT_SPEC,
        verbatim=("urls", "controller_addresses", "dir"),
    )


if __name__ == "__main__":
    main()
