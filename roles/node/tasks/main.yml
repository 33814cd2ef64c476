---
# The proxy's own name may be among the entries, so they come first.
- name: Set the hosts entries
  drover.rancher.node_hosts:
    entries: "{{ node_hosts_entries or {} if node_state == 'present' else omit }}"
    state: "{{ node_state }}"
    root: "{{ node_root }}"
    guard: "{{ __node_guard if node_state == 'present' else omit }}"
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
    guard: "{{ __node_guard if node_state == 'present' else omit }}"
  register: __node_proxy

- name: Prepare the operating system
  drover.rancher.node_system:
    parts: "{{ __node_parts | select('in', __node_system_parts) | list }}"
    ca_certs: "{{ [node_ca_certs] if node_ca_certs is string else node_ca_certs }}"
    ntp_servers: "{{ node_ntp_servers }}"
    kernel_modules: "{{ [__node_needs.kernel_modules | default([]), node_kernel_modules] | flatten }}"
    sysctls: "{{ __node_needs.sysctls | default({}) | combine(node_sysctls or {}) }}"
    programs: "{{ __node_needs.programs | default([]) }}"
    state: "{{ node_state }}"
    root: "{{ node_root }}"
    guard: "{{ __node_guard if node_state == 'present' else omit }}"
  register: __node_system
  when: __node_parts | length > 0

- name: Tell the other nodes this one's roles and addresses
  ansible.builtin.set_fact:
    __node_report:
      cluster: "{{ __node_needs.name }}"
      roles: "{{ __node_needs.roles }}"
      addresses: "{{ __node_system.addresses | default([]) }}"
  when: __node_has_cluster

- name: Open the firewall
  drover.rancher.node_firewall:
    rules: "{{ __node_needs.rules | default([]) + node_firewall_rules }}"
    peers: >-
      {{ ((node_spec or rancher_cluster) | drover.rancher.node_peers(node_site, hosts=node_hosts) if __node_has_cluster else [])
         + ([{'addresses': node_peers}] if node_peers else []) }}
    peers_absent: "{{ node_peers_absent }}"
    cluster_cidrs: "{{ __node_needs.cluster_cidrs | default([]) }}"
    public_sources: "{{ node_firewall_public_sources }}"
    firewall: "{{ node_firewall }}"
    ssh_ports: "{{ [ansible_port] if ansible_port | default(none) else [] }}"
    state: "{{ node_state }}"
    root: "{{ node_root }}"
  when: "'firewall' in __node_parts"

- name: Provide Docker
  drover.rancher.node_docker:
    kubernetes_version: "{{ __node_needs.kubernetes_version | default('') }}"
    version: "{{ node_docker_version }}"
    install_url: "{{ node_docker_install_url }}"
    users: ["{{ node_docker_user }}"]
    state: "{{ node_state }}"
    root: "{{ node_root }}"
  register: __node_docker
  when: "'docker' in __node_parts"

# Ansible keeps its SSH connection, which has the environment and the groups of the moment when it was opened.
- name: Give later tasks the new proxy and groups
  ansible.builtin.include_tasks: reconnect.yml
  when:
    - __node_is_live and not ansible_check_mode
    - __node_proxy is changed or __node_docker is changed
    - ansible_connection | default('ssh') in ['ssh', 'smart', 'ansible.builtin.ssh']

- name: Bring the new settings to the services
  ansible.builtin.include_tasks: services.yml
  when:
    - __node_is_live
    - __node_pending_restarts | length > 0 or __node_proxy.daemon_reload
