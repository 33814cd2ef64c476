---
DOCUMENTATION:
  name: node_peers
  short_description: The nodes of a cluster, with their roles and addresses
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - The peers for M(drover.rancher.node_firewall), from the pools' C(vms) and groups.
    - A host on which the role C(drover.rancher.node) has run has the addresses found there, and any other its
      C(ansible_host).
  extends_documentation_fragment:
    - drover.rancher._cluster_filter
  options:
    hosts:
      description: Further inventory hosts. Those of another cluster are left out.
      type: list
      elements: str

EXAMPLES: |
  - name: Show the peers
    ansible.builtin.debug:
      msg: "{{ rancher_cluster | drover.rancher.node_peers(hosts=ansible_play_hosts_all) }}"

RETURN:
  _value:
    description: Each peer's C(name), C(roles) and C(addresses).
    type: list
    elements: dict
