---
- name: Run preflight alone
  hosts: checked
  gather_facts: false
  roles:
    - drover.rancher.preflight
  post_tasks:
    - name: See that it warned of two etcd members
      ansible.builtin.assert:
        that: "'etcd/even-count' in preflight_result.findings | map(attribute='id')"

- name: Run cluster alone
  hosts: built
  gather_facts: false
  roles:
    - drover.rancher.cluster

- name: Run node_vm alone
  hosts: cloned
  gather_facts: false
  roles:
    - drover.rancher.node_vm
