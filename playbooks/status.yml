---
- name: Report on the Rancher clusters
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Read all of them
      run_once: true
      drover.rancher._step: {name: status}
