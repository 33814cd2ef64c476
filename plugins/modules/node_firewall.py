#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_firewall
short_description: Open a node's firewall for its cluster
description:
  - Opens ports and protocols in firewalld or ufw, to the node's peers or to all, and lets the pods' traffic pass.
  - It only ever allows. Other rules stay, and a firewall that is off stays off unless O(firewall) names it.
  - The peers are remembered on the node, so a run that knows fewer of them closes nothing.
  - Plain nftables or iptables rules are left alone, with a warning if they refuse incoming packets.
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes
options:
  rules:
    description: What to let in. A rule of an earlier run that is not listed goes.
    type: list
    elements: dict
    default: []
    suboptions:
      protocol:
        description: V(icmp) means echo requests.
        type: str
        choices: [tcp, udp, icmp, ipip, esp]
        default: tcp
      ports:
        description: For TCP and UDP, a port or a range such as V(30000-32767).
        type: raw
      public:
        description: Open it to O(public_sources) as well as to the peers.
        type: bool
        default: false
      from_roles:
        description: Open it to the peers that have one of these roles.
        type: list
        elements: str
        choices: [etcd, controlplane, worker]
        default: [etcd, controlplane, worker]
  peers:
    description: Nodes to add to those that this one remembers. The limit is 2000 addresses.
    type: list
    elements: dict
    default: []
    suboptions:
      addresses:
        description: Addresses or ranges. A host name is looked up on the node, until an address is known for the peer.
        type: list
        elements: str
        required: true
      name:
        description: A name by which O(peers_absent) can remove all of its addresses.
        type: str
      roles:
        description: Its roles.
        type: list
        elements: str
        choices: [etcd, controlplane, worker]
        default: [etcd, controlplane, worker]
  peers_absent:
    description:
      - Addresses, ranges or names of peers to forget.
      - A name wins over O(peers). An address that one of O(peers) has again stays, since it was given to a new node.
    type: list
    elements: str
    default: []
  cluster_cidrs:
    description: The pod and service ranges. Packets from them are let in, and those from or to them are forwarded.
    type: list
    elements: str
    default: []
  public_sources:
    description: The addresses and ranges to which public rules are open. Empty means anywhere.
    type: list
    elements: str
    default: []
  firewall:
    description:
      - V(auto) configures whichever is on.
      - V(firewalld) and V(ufw) also install that one and switch it on, with SSH open, unless the other is on.
    type: str
    choices: [auto, firewalld, ufw]
    default: auto
  ssh_ports:
    description: Ports to keep open when a firewall is switched on, besides those that sshd is found to use.
    type: list
    elements: int
    default: []
  state:
    description: V(absent) removes our rules and the peers, and switches off a firewall that this module switched on.
    type: str
    choices: [present, absent]
    default: present
  root:
    description: The folder to treat as C(/), such as a mounted image. Under another root no command is run.
    type: path
    default: /
notes:
  - Needs root, and only Python 3.9 and its standard library on the node. firewalld must be 0.9 or later.
  - Our rules are tried before those of firewalld's zones and of C(ufw status).
"""

EXAMPLES = r"""
- name: Open the overlay to the other nodes, and the API to all
  drover.rancher.node_firewall:
    rules:
      - {protocol: udp, ports: 8472}
      - {ports: 6443, public: true}
    peers:
      - {name: node2, addresses: [172.16.2.12]}
    cluster_cidrs: [10.42.0.0/16, 10.43.0.0/16]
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
firewalls:
  description: The firewalls that hold the rules; empty if there is none.
  returned: success
  type: list
  elements: str
peers:
  description: The addresses and ranges that the node remembers.
  returned: success
  type: list
  elements: str
openings:
  description: What must be let in, also where no firewall was configured.
  returned: success
  type: list
  elements: str
  sample: [udp 8472 from 172.16.2.12]
"""

from ..module_utils._core.runner import run
from ..module_utils._node.firewall.apply import ensure_firewall
from ..module_utils._spec.ports import PROTOCOL_NUMBERS
from ..module_utils._spec.readers.pool_values import ROLES


def main() -> None:
    roles = {"type": "list", "elements": "str", "choices": list(ROLES), "default": list(ROLES)}
    rule = {
        "protocol": {"type": "str", "choices": list(PROTOCOL_NUMBERS), "default": "tcp"},
        "ports": {"type": "raw"},
        "public": {"type": "bool", "default": False},
        "from_roles": roles,
    }
    peer = {"addresses": {"type": "list", "elements": "str", "required": True}, "name": {"type": "str"}, "roles": roles}
    options = {
        "rules": {"type": "list", "elements": "dict", "options": rule, "default": []},
        "peers": {"type": "list", "elements": "dict", "options": peer, "default": []},
        "peers_absent": {"type": "list", "elements": "str", "default": []},
        "cluster_cidrs": {"type": "list", "elements": "str", "default": []},
        "public_sources": {"type": "list", "elements": "str", "default": []},
        "firewall": {"type": "str", "choices": ["auto", "firewalld", "ufw"], "default": "auto"},
        "ssh_ports": {"type": "list", "elements": "int", "default": []},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "root": {"type": "path", "default": "/"},
    }
    run(ensure_firewall, options)


if __name__ == "__main__":
    main()
