---
- name: Converge
  hosts: all
  gather_facts: false
  tasks:
    - name: Publish the cloud-config
      ansible.builtin.include_role:
        name: drover.rancher.cloud_config_server
      vars:
        cloud_config_server_base_url: http://127.0.0.1:{{ scenario_port }}/drover

    - name: Keep the URL for the verifier
      ansible.builtin.copy:
        content: "{{ cloud_config_server_urls.prod }}"
        dest: "{{ scenario_folder }}/url"
        mode: "0600"
