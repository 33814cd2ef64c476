---
- name: Replace one node
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Drain it, and wait for its successor
      drover.rancher._step: {name: replace_node}
