---
- name: Converge
  hosts: all
  gather_facts: false
  roles:
    - drover.rancher.node
