---
# Not `is defined`: before ansible-core 2.19 that is false for one undefined variable inside the file.
__node_has_cluster: "{{ node_spec is truthy or query('ansible.builtin.varnames', '^rancher_cluster$') | length > 0 }}"
__node_cluster: >-
  {{ (node_spec or rancher_cluster) | drover.rancher.node_settings(node_site, node_rancher_url, node_vcenter)
     if __node_has_cluster else {} }}
__node_needs: >-
  {{ (node_spec or rancher_cluster) | drover.rancher.node_needs(node_site, pool=node_pool) if __node_has_cluster else {} }}
__node_guard:
  cluster: "{{ __node_needs.name | default('node', true) }}"
  delete: "{{ node_delete }}"
__node_proxy_wanted: "{{ node_state == 'present' and (node_proxy_http or node_proxy_https) is truthy }}"

__node_system_parts: [ca_certs, packages, time, swap, kernel, network_manager, offload]
# Without a cluster file, only what a variable asks for.
__node_asked_for:
  ca_certs: "{{ node_ca_certs }}"
  time: "{{ node_ntp_servers }}"
  kernel: "{{ node_kernel_modules or node_sysctls }}"
  firewall: "{{ node_firewall_rules or node_firewall != 'auto' }}"
  docker: "{{ node_docker_version }}"
__node_parts: >-
  {{ (__node_system_parts + ['firewall', 'docker'] if node_state == 'absent'
      else __node_system_parts + ['firewall'] + (['docker'] if __node_needs.docker else []) if __node_has_cluster
      else __node_asked_for | dict2items | selectattr('value') | map(attribute='key') | list)
     | reject('in', node_skip) | list }}

__node_pending_restarts: >-
  {{ (__node_proxy.restart_owed + __node_hosts.restart_services + __node_system.restart_owed | default([])) | unique }}
# The services of this machine have nothing to do with a tree under another root.
__node_is_live: "{{ node_root is match('/+$') }}"
