---
provisioner:
  inventory:
    group_vars:
      all:
        scenario_folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        scenario_port: "{{ lookup('ansible.builtin.file', scenario_folder ~ '/port') }}"
        cloud_config_server_dir: "{{ scenario_folder }}/server"
        cloud_config_server_service: process
        cloud_config_server_allow: [127.0.8.0/24]
        cloud_config_server_documents:
          - name: prod
            content: "#cloud-config\nhostname: prod\n"
