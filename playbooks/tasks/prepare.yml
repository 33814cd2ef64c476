---
- name: Wait for the VM to have booted
  when: __vm is defined
  drover.rancher._step: {name: await_boot}

- name: Refuse a node of another cluster, before anything on it is changed
  drover.rancher._step: {name: admit}
  register: __admitted

- name: Check the node
  ansible.builtin.include_role:
    name: drover.rancher.node_check
  vars: {node_check_parts: [node]}

- name: Prepare the node
  ansible.builtin.include_role:
    name: drover.rancher.node

- name: Check the paths between the nodes
  ansible.builtin.include_role:
    name: drover.rancher.node_check
  vars: {node_check_parts: [path]}
