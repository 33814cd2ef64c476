---
node_state: present
node_root: /
node_restart_services: false

node_proxy_http: "{{ __node_cluster.http | default('') }}"
# Another proxy for HTTP replaces the cluster's for HTTPS as well.
node_proxy_https: "{{ __node_cluster.https | default('') if node_proxy_http == __node_cluster.http | default('') else '' }}"
node_proxy_no_proxy: "{{ __node_cluster.no_proxy | default('') }}"
node_proxy_username: ""
node_proxy_password: ""
node_proxy_consumers: []

node_hosts_entries: "{{ __node_cluster.hosts | default({}) }}"
