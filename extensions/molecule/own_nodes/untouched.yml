---
- name: See that check mode left no trace
  hosts: control:workers
  gather_facts: false
  become: true
  tasks:
    - name: Compare every file with the note
      ansible.builtin.shell: set -o pipefail; {{ scenario_fingerprint }} | diff /run/fingerprint -
      args:
        executable: /bin/bash
      changed_when: false
