---
- name: Plan the VMs
  when: cluster_result.own_nodes.has_vms
  drover.rancher.vsphere_vms:
    hostname: "{{ cluster_vcenter_host or omit }}"
    port: "{{ cluster_vcenter_port or omit }}"
    username: "{{ cluster_vcenter_username or omit }}"
    password: "{{ cluster_vcenter_password or omit }}"
    validate_certs: "{{ omit if cluster_vcenter_validate_certs in ['', none] else cluster_vcenter_validate_certs }}"
    ca_path: "{{ cluster_vcenter_ca_path or omit }}"
    rancher_url: "{{ cluster_result.server_url }}"
    cluster: "{{ cluster_spec }}"
    site: "{{ cluster_site or omit }}"
    ssh_port: "{{ node_vm_ssh_port | default(omit) }}"
    skip: "{{ cluster_skip }}"
    replace: "{{ cluster_replace }}"
    delete: "{{ cluster_delete }}"
    moved_from: "{{ cluster_moved_from }}"
    in_place_only: "{{ cluster_in_place_only }}"
    defer: true
  check_mode: true
  changed_when: false
  register: node_vm_result
  vars:
    __part_of_a_plan: true

- name: Plan the cluster together with its VMs
  when: cluster_result.own_nodes.has_vms
  ansible.builtin.include_role:
    name: drover.rancher.cluster
  vars:
    cluster_state: present
    cluster_stage: plan
    cluster_vms: "{{ node_vm_result }}"

- name: Refuse a host that two clusters claim
  when: __shared | length > 0
  ansible.builtin.fail:
    msg: >-
      More than one cluster claims {{ __shared | join(', ') }}. A host is a node of one cluster, and a VM's name is
      its name in the inventory. Change the groups, or rename the VMs.
  vars:
    __shared: >-
      {{ ansible_play_hosts | reject('eq', inventory_hostname) | map('extract', hostvars)
         | selectattr('cluster_result.own_nodes', 'defined') | map(attribute='cluster_result.own_nodes.pools')
         | map('list') | flatten | intersect(cluster_result.own_nodes.pools | list) | sort }}

- name: Clone the VMs that are missing
  when: cluster_result.own_nodes.vms | length > 0 and not ansible_check_mode
  ansible.builtin.include_role:
    name: drover.rancher.node_vm
  vars:
    __part_of_a_plan: true
    node_vm_spec: "{{ cluster_spec }}"
    node_vm_site: "{{ cluster_site }}"
    node_vm_state: present
    node_vm_rancher_url: "{{ cluster_result.server_url }}"
    node_vm_vcenter_host: "{{ cluster_vcenter_host }}"
    node_vm_vcenter_port: "{{ cluster_vcenter_port }}"
    node_vm_vcenter_username: "{{ cluster_vcenter_username }}"
    node_vm_vcenter_password: "{{ cluster_vcenter_password }}"
    node_vm_vcenter_validate_certs: "{{ cluster_vcenter_validate_certs }}"
    node_vm_vcenter_ca_path: "{{ cluster_vcenter_ca_path }}"
    node_vm_skip: "{{ cluster_skip }}"
    node_vm_replace: "{{ cluster_replace }}"
    node_vm_delete: "{{ cluster_delete }}"
    node_vm_in_place_only: "{{ cluster_in_place_only }}"
    node_vm_defer: true
    node_vm_wait: true
    node_vm_only: "{{ cluster_result.own_nodes.vms }}"

# Through a lookup: before ansible-core 2.19, only what comes from one is never templated again.
- name: Hand the plan and the settings over to the nodes
  no_log: true
  ansible.builtin.set_fact:
    __own_nodes:
      run: "run-{{ now().timestamp() }}"
      result: "{{ cluster_result }}"
      given: "{{ lookup('ansible.builtin.vars', '__given') }}"
      vms: "{{ dict(__vms | map(attribute='name') | zip(__vms)) }}"
      present: "{{ __present }}"
      turns: "{{ [] if ansible_check_mode else cluster_result.own_nodes.turns | map(attribute='name') | list }}"
    __own_next:
      prepare: "{{ __present }}"
      cluster: ["{{ inventory_hostname }}"]
      claims: {cluster: "{{ inventory_hostname }}", hosts: "{{ cluster_result.own_nodes.pools | list }}"}
  vars:
    __vms: "{{ node_vm_result.vms if cluster_result.own_nodes.has_vms else [] }}"
    # In check mode, a VM that would be cloned or started is not there to be asked.
    __present: >-
      {{ cluster_result.own_nodes.attending
         | reject('in', __vms | selectattr('state', 'in', ['missing', 'unfinished', 'stopped']) | map(attribute='name') | list)
         | list }}
    __given:
      spec: "{{ cluster_spec }}"
      site: "{{ cluster_site }}"
      rancher_url: "{{ cluster_rancher_url }}"
      rancher_token: "{{ cluster_rancher_token }}"
      rancher_ca_path: "{{ cluster_rancher_ca_path }}"
      rancher_validate_certs: "{{ cluster_rancher_validate_certs }}"
      vmware_host: "{{ cluster_vcenter_host }}"
      vmware_port: "{{ cluster_vcenter_port }}"
      vmware_user: "{{ cluster_vcenter_username }}"
      vmware_password: "{{ cluster_vcenter_password }}"
      vmware_validate_certs: "{{ cluster_vcenter_validate_certs }}"
      vmware_ca_path: "{{ cluster_vcenter_ca_path }}"
      wait: "{{ cluster_wait }}"
      timeout: "{{ cluster_timeout }}"
      poll_interval: "{{ cluster_poll_interval }}"
      skip: "{{ cluster_skip }}"
      offline: "{{ rancher_offline | default(false, true) }}"
      replace: "{{ cluster_replace }}"
      delete: "{{ cluster_delete }}"
      in_place_only: "{{ cluster_in_place_only }}"
      inventory_dir: "{{ inventory_dir | default('', true) }}"

# add_host runs for one host of the play, so that one does it for all clusters.
- name: Tell each node its cluster, and add the VMs to the inventory
  ansible.builtin.add_host:
    name: "{{ item.1 }}"
    __own_cluster: "{{ item.0.cluster }}"
    groups: "{{ 'rancher_vms' if __vm else omit }}"
    __own_vm: "{{ __vm.instance_uuid | default(omit) }}"
    ansible_host: "{{ __vm.host_vars.ansible_host | default(__vm.address) | default(omit) }}"
    ansible_port: "{{ __vm.host_vars.ansible_port | default(omit) }}"
    ansible_user: "{{ __vm.host_vars.ansible_user | default(omit) }}"
    ansible_ssh_common_args: "{{ __vm.host_vars.ansible_ssh_common_args | default(omit) }}"
    ansible_ssh_host_key_checking: "{{ __vm.host_vars.ansible_ssh_host_key_checking | default(omit) }}"
    # Where guest.cloud_config_file is looked for.
    inventory_dir: "{{ (__vm and hostvars[item.0.cluster]['__own_nodes'].given.inventory_dir) or omit }}"
  changed_when: false
  loop: >-
    {{ ansible_play_hosts | map('extract', hostvars) | selectattr('__own_next.prepare', 'defined')
       | map(attribute='__own_next.claims') | list | subelements('hosts') }}
  loop_control:
    label: "{{ item.1 }}"
  vars:
    __vm: "{{ hostvars[item.0.cluster]['__own_nodes'].vms.get(item.1, {}) }}"
