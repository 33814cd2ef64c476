---
- name: Converge
  ansible.builtin.import_playbook: drover.rancher.create
