---
DOCUMENTATION:
  name: cloud_config
  short_description: The cloud-config of a cluster's nodes
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - The text that M(drover.rancher.cloud_config) writes. It is not masked, so pass it only to options that hide it.
  extends_documentation_fragment:
    - drover.rancher._cluster_filter

EXAMPLES: |
  - name: Derive it from the cluster file
    ansible.builtin.set_fact:
      derived: "{{ rancher_cluster | drover.rancher.cloud_config }}"
    no_log: true

RETURN:
  _value:
    description: The cloud-config.
    type: str
