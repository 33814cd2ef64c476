---
- name: Change one wave
  ansible.builtin.import_playbook: 0.yml
  vars: {__waves_left: 2, cluster_wait: true}

- name: Go on to the next
  ansible.builtin.import_playbook: 1.yml
