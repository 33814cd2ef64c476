---
- name: Verify
  hosts: control
  gather_facts: false
  tasks:
    - name: Ask systemd for Rancher's agent
      ansible.builtin.command: systemctl is-active rancher-system-agent # noqa: command-instead-of-module
      changed_when: false
