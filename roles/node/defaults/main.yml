---
node_state: present
node_root: /
node_skip: []
node_delete: "{{ rancher_delete | default([], true) }}"

# Empty means rancher_cluster, rancher_site, rancher_url and vmware_host.
node_spec: ""
node_site: ""
node_rancher_url: ""
node_vcenter: ""
node_pool: ""

node_restart_services: false
node_restart_timeout: 600
node_restart_settle: 10

node_proxy_http: "{{ __node_cluster.http | default('') }}"
# Another proxy for HTTP replaces the cluster's for HTTPS as well.
node_proxy_https: "{{ __node_cluster.https | default('') if node_proxy_http == __node_cluster.http | default('') else '' }}"
node_proxy_no_proxy: "{{ __node_cluster.no_proxy | default('') }}"
node_proxy_username: ""
node_proxy_password: ""
node_proxy_consumers: []

node_hosts_entries: "{{ __node_cluster.hosts | default({}) }}"

node_ca_certs: "{{ __node_needs.ca_certs | default([]) }}"
node_ntp_servers: "{{ __node_needs.ntp_servers | default([]) }}"
node_kernel_modules: []
node_sysctls: {}

node_firewall: auto
node_firewall_rules: []
node_firewall_public_sources: []
node_hosts: "{{ ansible_play_hosts_all }}"
node_peers: []
node_peers_absent: []

node_docker_user: "{{ ansible_user | default('', true) }}"
node_docker_version: ""
node_docker_install_url: ""
