---
# Not `default`: before ansible-core 2.19 it would drop the whole file for one undefined variable inside it.
node_check_spec: "{{ rancher_cluster if query('ansible.builtin.varnames', '^rancher_cluster$') else {} }}"
node_check_site: "{{ rancher_site if query('ansible.builtin.varnames', '^rancher_site$') else {} }}"
node_check_pool: ""
node_check_hosts: []
node_check_rancher_url: "{{ rancher_url | default('') }}"
node_check_vcenter: "{{ vmware_host | default('') }}"

node_check_parts: [node, path]
node_check_skip: "{{ rancher_skip | default([], true) }}"
node_check_offline: "{{ rancher_offline | default(false, true) }}"
node_check_timeout: "{{ rancher_probe_timeout | default(5, true) }}"

node_check_members: ""
node_check_cacerts: ""
node_check_kubernetes_version: ""
node_check_prepared: false
