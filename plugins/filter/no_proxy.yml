---
DOCUMENTATION:
  name: no_proxy
  short_description: The NO_PROXY of a cluster's nodes
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - Loopback, the node, pod and service ranges, the cluster's domains, Rancher (unless C(rancher.via_proxy)), vCenter,
      C(hosts) and C(proxy.no_proxy), in the spelling that every client understands.
  extends_documentation_fragment:
    - drover.rancher._cluster_filter

EXAMPLES: |
  - name: Derive it from the cluster file
    ansible.builtin.set_fact:
      derived: "{{ rancher_cluster | drover.rancher.no_proxy }}"
    no_log: true

RETURN:
  _value:
    description: The entries, joined by commas.
    type: str
