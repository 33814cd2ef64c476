---
- name: Note what is to happen to the VM
  ansible.builtin.set_fact:
    __own_turn: "{{ __own.result.own_nodes.turns | selectattr('name', 'eq', inventory_hostname) | first }}"

- name: Drain the node and, if its VM is to be replaced, remove it
  drover.rancher.node_register:
    <<: &node
      rancher_url: "{{ rancher_url or omit }}"
      rancher_token: "{{ rancher_token or omit }}"
      ca_path: "{{ rancher_ca_path or omit }}"
      validate_certs: "{{ omit if rancher_validate_certs in ['', none] else rancher_validate_certs }}"
      cluster: "{{ node_spec }}"
      site: "{{ node_site or omit }}"
      pool: "{{ node_pool }}"
      skip: "{{ node_register_skip }}"
      timeout: "{{ __own.given.timeout }}"
      poll_interval: "{{ __own.given.poll_interval }}"
    state: "{{ 'absent' if __own_turn.action == 'replace' else 'drained' }}"

- name: Replace or resize the VM
  ansible.builtin.include_role:
    name: drover.rancher.node_vm
    apply:
      delegate_to: localhost
      become: false
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars:
    __part_of_a_plan: true
    node_vm_spec: "{{ node_spec }}"
    node_vm_site: "{{ node_site }}"
    node_vm_state: present
    node_vm_rancher_url: "{{ node_rancher_url }}"
    node_vm_vcenter_host: "{{ __own.given.vmware_host }}"
    node_vm_vcenter_port: "{{ __own.given.vmware_port }}"
    node_vm_vcenter_username: "{{ __own.given.vmware_user }}"
    node_vm_vcenter_password: "{{ __own.given.vmware_password }}"
    node_vm_vcenter_validate_certs: "{{ __own.given.vmware_validate_certs }}"
    node_vm_vcenter_ca_path: "{{ __own.given.vmware_ca_path }}"
    node_vm_skip: "{{ __own.given.skip }}"
    node_vm_replace: "{{ __own.given.replace }}"
    node_vm_delete: "{{ __own.given.delete }}"
    node_vm_in_place_only: "{{ __own.given.in_place_only }}"
    node_vm_only: ["{{ inventory_hostname }}"]
    node_vm_defer: false
    node_vm_wait: true

- name: Take the VM's new identity
  ansible.builtin.add_host:
    name: "{{ inventory_hostname }}"
    __own_vm: "{{ __vm.instance_uuid }}"
    ansible_host: "{{ __vm.host_vars.ansible_host }}"
    ansible_port: "{{ __vm.host_vars.ansible_port | default(omit) }}"
    ansible_user: "{{ __vm.host_vars.ansible_user | default(omit) }}"
    ansible_ssh_common_args: "{{ __vm.host_vars.ansible_ssh_common_args | default(omit) }}"
    ansible_ssh_host_key_checking: "{{ __vm.host_vars.ansible_ssh_host_key_checking | default(omit) }}"
  changed_when: false
  vars:
    __vm: "{{ node_vm_result.vms | selectattr('name', 'eq', inventory_hostname) | first }}"

- name: Drop the connection to the VM as it was
  ansible.builtin.meta: reset_connection

- name: Log in to the new or restarted VM
  ansible.builtin.include_tasks: own_nodes_log_in.yml

- name: Prepare and check the new VM
  when: __own_turn.action == 'replace'
  ansible.builtin.include_tasks: own_nodes_prepare.yml

# Rancher may not have noticed so short an absence. RKE2 and K3s count as started once they serve.
- name: Wait for the restarted VM's services
  when: __own_turn.action != 'replace'
  ansible.builtin.command: # noqa: command-instead-of-module
    argv: [timeout, "{{ __own.given.timeout | int }}", systemctl, is-system-running, --wait]
  register: __own_booted
  changed_when: false
  failed_when: __own_booted.rc == 124

- name: Bring the node into service and wait for it
  drover.rancher.node_register:
    <<: *node
    state: present
    vm: "{{ __own_vm }}"
    labels: "{{ node_register_labels | default({}) }}"
    taints: "{{ node_register_taints | default([]) }}"
    address: "{{ node_register_address | default('') }}"
    interface: "{{ node_register_interface | default('') }}"
    uncordon: "{{ __own_turn.uncordon }}"

- name: Note that the VM has had its turn
  ansible.builtin.set_fact:
    __own_turned: "{{ __own.run }}"
