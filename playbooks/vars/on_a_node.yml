---
# A node is prepared with the settings of its cluster's host, wherever they were set.
rancher_url: "{{ __own.given.rancher_url }}"
rancher_token: "{{ __own.given.rancher_token }}"
rancher_ca_path: "{{ __own.given.rancher_ca_path }}"
rancher_validate_certs: "{{ __own.given.rancher_validate_certs }}"
rancher_wait: "{{ __own.given.wait }}"
rancher_timeout: "{{ __own.given.timeout }}"
rancher_poll_interval: "{{ __own.given.poll_interval }}"
rancher_skip: "{{ __own.given.skip }}"
rancher_offline: "{{ __own.given.offline }}"

node_spec: &spec "{{ __own.given.spec }}"
node_delete: "{{ __own.given.delete }}"
node_site: &site "{{ __own.given.site }}"
node_pool: &pool "{{ __own.result.own_nodes.pools[inventory_hostname] }}"
node_hosts: &hosts "{{ __own.result.own_nodes.pools | list }}"
node_rancher_url: &server_url "{{ __own.result.server_url }}"
node_vcenter: &vcenter "{{ __own.result.vcenter }}"

node_check_spec: *spec
node_check_site: *site
node_check_pool: *pool
node_check_hosts: *hosts
node_check_rancher_url: *server_url
node_check_vcenter: *vcenter
node_check_cacerts: "{{ __own.result.own_nodes.cacerts }}"
node_check_members: "{{ __own.result.own_nodes.members }}"
node_check_kubernetes_version: "{{ __own.result.kubernetes_version }}"
node_check_prepared: true

node_register_spec: *spec
node_register_site: *site
node_register_pool: *pool
node_register_vm: "{{ __own_vm | default('') }}"
# The plan has said it all, and only the cluster's host removes nodes. These are gone by the time a host registers.
node_register_skip: [rancher/new-nodes-only, node/role-missing]
node_register_delete: "{{ [__own.result.name] | product(__own.result.own_nodes.dead) | map('join', '/') | list }}"
node_register_roles: []
