---
# A wave takes several plays, and Ansible cannot repeat plays. So waves/N.yml runs one wave, and then the file below it.
- name: Create or update each Rancher cluster, wave by wave
  ansible.builtin.import_playbook: "waves/{{ (groups | default({}) | drover.rancher.waves | length) - 1 }}.yml"
