---
- name: Clean up
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the tree
      ansible.builtin.file:
        path: "{{ node_root }}"
        state: absent
