---
- name: Take an etcd snapshot of each Rancher cluster
  hosts: "{{ __hosts }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [vars/operation.yml]
  tasks:
    - name: Take the snapshot
      drover.rancher._step: {name: snapshot}
