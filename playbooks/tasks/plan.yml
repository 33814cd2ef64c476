---
- name: Plan the cluster together with its VMs
  when: cluster_result.own_nodes.has_vms
  block:
    - name: Plan the VMs
      drover.rancher._step: {name: plan_vms}
      register: node_vm_result

    - name: Plan the cluster
      ansible.builtin.include_role:
        name: drover.rancher.cluster
      vars: {cluster_state: present, cluster_stage: plan, cluster_vms: "{{ node_vm_result }}"}

- name: Refuse a host that two clusters claim, and clone the VMs that are missing
  drover.rancher._step: {name: clone_vms}
  register: node_vm_result

- name: Hand the plan and the settings over to the nodes
  no_log: true
  drover.rancher._step: {name: hand_over}
  register: __run

- name: Tell each node its cluster, and add the VMs to the inventory
  drover.rancher._step: {name: add_node}
  changed_when: false
  loop: "{{ cluster_result.own_nodes.pools | list }}"
