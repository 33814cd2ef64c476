---
# The proxy's own name may be among the entries, so they come first.
- name: Set the hosts entries
  drover.rancher.node_hosts:
    entries: "{{ node_hosts_entries or {} if node_state == 'present' else omit }}"
    state: "{{ node_state }}"
    root: "{{ node_root }}"
  register: __node_hosts

- name: Set the proxy
  drover.rancher.node_proxy:
    http: "{{ node_proxy_http }}"
    https: "{{ node_proxy_https }}"
    username: "{{ node_proxy_username }}"
    # Without the filter, ansible-core 2.16 reads a password such as [1] as a list.
    password: "{{ node_proxy_password | string if node_proxy_password is string else node_proxy_password }}"
    no_proxy: "{{ node_proxy_no_proxy }}"
    consumers: "{{ node_proxy_consumers if __node_proxy_wanted and node_proxy_consumers else omit }}"
    state: "{{ 'present' if __node_proxy_wanted else 'absent' }}"
    root: "{{ node_root }}"
  register: __node_proxy

- name: Bring the new settings to the services
  ansible.builtin.include_tasks: services.yml
  when:
    - __node_is_live
    - __node_stale_services | length > 0
