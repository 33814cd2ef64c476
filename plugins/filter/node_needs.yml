---
DOCUMENTATION:
  name: node_needs
  short_description: What a cluster asks of this host
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - The values for M(drover.rancher.node_system), M(drover.rancher.node_firewall) and M(drover.rancher.node_docker).
      They hold no secret.
  extends_documentation_fragment:
    - drover.rancher._cluster_filter
  options:
    pool:
      description: The host's pool. Defaults to the one whose C(group) or C(vms) holds it; with none, it has all roles.
      type: str

EXAMPLES: |
  - name: Show what the firewall must let in
    ansible.builtin.debug:
      msg: "{{ (rancher_cluster | drover.rancher.node_needs(pool='work')).rules }}"

RETURN:
  _value:
    description: >-
      C(name), C(pool), C(roles), C(ca_certs), C(ntp_servers), C(kernel_modules), C(sysctls), C(programs), C(rules),
      C(cluster_cidrs), C(docker) and C(kubernetes_version).
    type: dict
