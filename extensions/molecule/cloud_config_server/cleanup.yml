---
- name: Clean up
  hosts: all
  gather_facts: false
  tasks:
    - name: Withdraw the cloud-config, which stops nginx
      ansible.builtin.include_role:
        name: drover.rancher.cloud_config_server
      vars:
        cloud_config_server_state: absent
