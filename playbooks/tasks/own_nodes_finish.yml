---
- name: Call off the last play until this one has passed
  ansible.builtin.set_fact:
    __own_next: {}

- name: Stop before any removal if a node has failed
  when: __failed | length > 0
  ansible.builtin.fail:
    msg: "{{ __own.result.name }} is not complete, because of {{ __failed | sort | join(', ') }}. The causes are above."
  vars:
    __failed: "{{ __own_unregistered or __own_turns_behind[:1] }}"

- name: Remove the named nodes, wait for the cluster and write its kubeconfig
  ansible.builtin.include_role:
    name: drover.rancher.cluster
  vars:
    cluster_state: present
    cluster_stage: finish
    cluster_own_nodes: "{{ __own.result.own_nodes }}"

- name: Delete the VMs whose nodes were removed
  when: __own.result.own_nodes.surplus_vms | length > 0 and not ansible_check_mode
  ansible.builtin.include_role:
    name: drover.rancher.node_vm
  vars:
    __part_of_a_plan: true
    node_vm_spec: "{{ __own.given.spec }}"
    node_vm_site: "{{ __own.given.site }}"
    node_vm_state: present
    node_vm_rancher_url: "{{ __own.result.server_url }}"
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
    node_vm_only: "{{ __own.result.own_nodes.surplus_vms }}"
    node_vm_defer: false

- name: Remember the result of the whole run
  ansible.builtin.set_fact:
    cluster_result: >-
      {{ cluster_result | combine({
           'changed': __own.result.own_nodes.has_changes,
           'plan': __own.result.plan,
           'plan_digest': __own.result.plan_digest,
           'stale_pools': __own.result.stale_pools,
           'findings': __own.result.findings + cluster_result.findings}) }}
    __own_next:
      close: >-
        {{ (__own.present + __own.turns) | unique | list
           if cluster_result.departed | default([]) | difference(__own.result.own_nodes.departed) else [] }}
