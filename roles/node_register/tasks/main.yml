---
- name: Register the host
  drover.rancher.node_register:
    <<: &arguments
      rancher_url: "{{ node_register_rancher_url or omit }}"
      rancher_token: "{{ node_register_rancher_token or omit }}"
      ca_path: "{{ node_register_rancher_ca_path or omit }}"
      validate_certs: "{{ omit if node_register_rancher_validate_certs in ['', none] else node_register_rancher_validate_certs }}"
      cluster: "{{ node_register_spec }}"
      site: "{{ node_register_site or omit }}"
      pool: "{{ node_register_pool }}"
      roles: "{{ node_register_roles }}"
      labels: "{{ node_register_labels }}"
      taints: "{{ node_register_taints }}"
      address: "{{ node_register_address }}"
      interface: "{{ node_register_interface }}"
      vm: "{{ node_register_vm }}"
      delete: "{{ node_register_delete }}"
      skip: "{{ node_register_skip }}"
      timeout: "{{ node_register_timeout }}"
      install_timeout: "{{ node_register_install_timeout }}"
      poll_interval: "{{ node_register_poll_interval }}"
    wait: false
  register: node_register_result

# A task of its own: no node starts before each role has one, and Ansible works on a few hosts at a time.
- name: Wait for the node to join
  when: node_register_wait | bool and node_register_result.id is defined and not node_register_result.ready
  drover.rancher.node_register:
    <<: *arguments
    wait: true
    since: "{{ node_register_result.started }}"

- name: Drain and remove a host that is named for deletion
  when: node_register_result.leaving
  throttle: 1
  drover.rancher.node_register:
    <<: *arguments
    state: absent
