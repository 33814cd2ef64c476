---
- name: Log in to a VM that has just been started
  when: __own_play == 'prepare' and __own.vms[inventory_hostname].action | default('') in ['create', 'finish', 'start']
  ansible.builtin.include_tasks: own_nodes_log_in.yml

# sshd answers before cloud-init has installed its packages, among which may be the Python that modules need.
- name: Wait for cloud-init to end
  when: __own_vm is defined
  ansible.builtin.raw: timeout {{ __own.given.timeout | int }} cloud-init status --wait
  register: __own_cloud_init
  check_mode: false
  changed_when: false
  # 1 and 2 mean that it has ended, with errors.
  failed_when: __own_cloud_init.rc | default(none) not in [0, 1, 2]

- name: Refuse a node of another cluster, before anything on it is changed
  drover.rancher.node_register:
    rancher_url: "{{ rancher_url or omit }}"
    rancher_token: "{{ rancher_token or omit }}"
    ca_path: "{{ rancher_ca_path or omit }}"
    validate_certs: "{{ omit if rancher_validate_certs in ['', none] else rancher_validate_certs }}"
    cluster: "{{ node_spec }}"
    site: "{{ node_site or omit }}"
    pool: "{{ node_pool }}"
    address: "{{ node_register_address | default('') }}"
    interface: "{{ node_register_interface | default('') }}"
    delete: "{{ node_register_delete }}"
    skip: "{{ node_register_skip }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __own_member

- name: Check the node
  ansible.builtin.include_role:
    name: drover.rancher.node_check
  vars:
    node_check_parts: [node]

- name: Prepare the node
  ansible.builtin.include_role:
    name: drover.rancher.node
  vars:
    node_peers_absent: "{{ __own.result.own_nodes.departed }}"

- name: Check the paths between the nodes
  ansible.builtin.include_role:
    name: drover.rancher.node_check
  vars:
    node_check_parts: [path]

- name: Note that the node is prepared
  ansible.builtin.set_fact:
    __own_prepared: "{{ __own.run }}"
