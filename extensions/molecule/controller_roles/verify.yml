---
- name: Verify, with the logins given through the action groups
  hosts: built
  gather_facts: false
  environment: {RANCHER_TOKEN: "", VMWARE_PASSWORD: ""}
  module_defaults:
    group/drover.rancher.rancher:
      rancher_token: "{{ lookup('ansible.builtin.env', 'RANCHER_TOKEN') }}"
    group/drover.rancher.vsphere:
      password: "{{ lookup('ansible.builtin.env', 'VMWARE_PASSWORD') }}"
  tasks:
    - name: Read the cluster
      drover.rancher.cluster_info:
        name: built
      register: built

    - name: Read the VM
      drover.rancher.vsphere_guestinfo_info:
        vms: [db-1]
      register: cloned

    - name: Check both
      ansible.builtin.assert:
        that:
          - built.cluster.nodes | length == 1
          - cloned.vms | length == 1
