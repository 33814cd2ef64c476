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

# An AWX survey sends a blank for no answer, which may arrive as null. `default` with true would drop a false or a 0 too.
node_register_wait: "{{ rancher_wait if rancher_wait | default(none) not in ['', none] else true }}"
node_register_timeout: "{{ rancher_timeout if rancher_timeout | default(none) not in ['', none] else 3600 }}"
node_register_install_timeout: 600
node_register_poll_interval: "{{ rancher_poll_interval if rancher_poll_interval | default(none) not in ['', none] else 5 }}"
node_register_skip: "{{ rancher_skip | default([], true) }}"
node_register_delete: "{{ rancher_delete | default([], true) }}"
