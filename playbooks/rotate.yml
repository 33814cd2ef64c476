---
- name: Rotate the certificates or encryption keys of each Rancher cluster
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Go through the waves
      ansible.builtin.include_tasks: tasks/rotate.yml
      loop: "{{ range(groups | drover.rancher.waves | length) | list }}"
      loop_control: {loop_var: __number}
