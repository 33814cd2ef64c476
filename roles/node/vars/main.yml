---
# Not `is defined`: before ansible-core 2.19 that is false for one undefined variable inside the file.
__node_cluster: >-
  {{ rancher_cluster | drover.rancher.node_settings if query('ansible.builtin.varnames', '^rancher_cluster$') else {} }}
__node_proxy_wanted: "{{ node_state == 'present' and (node_proxy_http or node_proxy_https) is truthy }}"
__node_stale_services: "{{ __node_proxy.restart_installed + __node_hosts.restart_services }}"
# The services of this machine have nothing to do with a tree under another root.
__node_is_live: "{{ node_root is match('/+$') }}"
# There are none in a chroot or a container without systemd.
__node_services: "{{ ansible_facts.services | default({}) }}"
__node_running_services: >-
  {{ __node_stale_services | map('regex_replace', '$', '.service') | select('in', __node_services)
     | map('extract', __node_services) | selectattr('state', 'eq', 'running') | map(attribute='name') | list }}
