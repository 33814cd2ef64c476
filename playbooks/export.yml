---
- name: Write the files of live Rancher clusters
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Export them
      run_once: true
      drover.rancher._step: {name: export}
