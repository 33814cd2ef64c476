---
- name: Give the nodes a past
  hosts: control:workers
  gather_facts: false
  become: true
  vars:
    firewalls:
      cp-1: ufw allow 22/tcp && ufw --force enable && systemctl enable ufw
      work-1: systemctl enable --now firewalld
  tasks:
    - name: Leave a stale hosts entry and a firewall, see that there is no way out, and note every file
      ansible.builtin.shell: |
        set -eo pipefail
        echo '10.9.9.9 git.lab.test' >> /etc/hosts
        {{ firewalls[inventory_hostname] | default('') }}
        if curl -sk https://{{ rancher_site.registries.default }}/v2/; then exit 1; fi
        {{ scenario_fingerprint }} > /run/fingerprint
      args:
        executable: /bin/bash
      changed_when: true
