---
- name: Restore an etcd snapshot
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Restore it
      drover.rancher._step: {name: restore}
