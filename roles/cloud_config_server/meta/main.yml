---
galaxy_info:
  author: The drover.rancher maintainers
  description: Serve cloud-config to nodes from a private nginx instance.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
    - name: SLES
    - name: opensuse
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - cloud_config_server_host
      - cloud_config_server_base_url
      - cloud_config_server_allow
      - cloud_config_server_documents
      - cloud_config_server_tls_key
