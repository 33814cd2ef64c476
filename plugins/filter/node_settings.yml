---
DOCUMENTATION:
  name: node_settings
  short_description: The proxy and hosts settings of a cluster's nodes
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - The values for M(drover.rancher.node_proxy) and M(drover.rancher.node_hosts). The URLs hold the proxy's login.
  extends_documentation_fragment:
    - drover.rancher._cluster_filter

EXAMPLES: |
  - name: Derive it from the cluster file
    ansible.builtin.set_fact:
      derived: "{{ rancher_cluster | drover.rancher.node_settings }}"
    no_log: true

RETURN:
  _value:
    description: C(http), C(https) and C(no_proxy), empty without a proxy, and C(hosts).
    type: dict
