---
node_register_spec: "{{ rancher_cluster }}"
# Not `default`: before ansible-core 2.19 it would drop the whole site for one undefined variable inside it.
node_register_site: "{{ rancher_site if query('ansible.builtin.varnames', '^rancher_site$') else {} }}"
node_register_pool: ""
node_register_roles: []
node_register_labels: {}
node_register_taints: []
node_register_address: ""
node_register_interface: ""
node_register_vm: ""

node_register_rancher_url: "{{ rancher_url | default('') }}"
node_register_rancher_token: "{{ rancher_token | default('') }}"
node_register_rancher_ca_path: "{{ rancher_ca_path | default('') }}"
node_register_rancher_validate_certs: "{{ rancher_validate_certs | default('') }}"

node_register_wait: "{{ rancher_wait | default(true) }}"
node_register_timeout: "{{ rancher_timeout | default(3600) }}"
node_register_install_timeout: 600
node_register_poll_interval: "{{ rancher_poll_interval | default(5) }}"
node_register_skip: "{{ rancher_skip | default([], true) }}"
node_register_delete: "{{ rancher_delete | default([], true) }}"
