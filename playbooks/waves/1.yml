---
- name: Change one wave
  ansible.builtin.import_playbook: 0.yml
  vars: {__waves_left: 1, cluster_wait: true}

- name: Go on to the next
  ansible.builtin.import_playbook: 0.yml
