---
DOCUMENTATION:
  name: hosting
  short_description: Where a cluster's cloud-config is hosted
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - The values for the role C(drover.rancher.cloud_config_server).
  extends_documentation_fragment:
    - drover.rancher._cluster_filter

EXAMPLES: |
  - name: Derive it from the cluster file
    ansible.builtin.set_fact:
      derived: "{{ rancher_cluster | drover.rancher.hosting }}"
    no_log: true

RETURN:
  _value:
    description: The cluster's C(name), the inventory C(host), the C(base_url) and the networks to C(allow).
    type: dict
