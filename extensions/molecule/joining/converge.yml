---
- name: Run node_check alone
  hosts: control
  gather_facts: false
  become: true
  roles:
    - role: drover.rancher.node_check
      node_check_parts: [node] # one host has no path to another

- name: Run node_register alone
  hosts: control
  gather_facts: false
  become: true
  roles:
    - drover.rancher.node_register
