---
cloud_config_server_state: present
cloud_config_server_host: "{{ __cloud_config_server_cluster.host | default(inventory_hostname, true) }}"
cloud_config_server_base_url: "{{ __cloud_config_server_cluster.base_url | default('', true) }}"
cloud_config_server_allow: "{{ __cloud_config_server_cluster.allow | default([], true) }}"
cloud_config_server_documents: >-
  {{ [{'name': __cloud_config_server_cluster.name,
       'content': rancher_cluster | drover.rancher.cloud_config if cloud_config_server_state == 'present' else ''}]
     if __cloud_config_server_cluster else [] }}

cloud_config_server_controller_networks: []
cloud_config_server_become: "{{ __cloud_config_server_connection not in __cloud_config_server_local_connections }}"
cloud_config_server_service: auto
cloud_config_server_dir: ""
cloud_config_server_user: ""

cloud_config_server_tls_cert: ""
cloud_config_server_tls_key: ""
cloud_config_server_fetch_back: true
cloud_config_server_ca_path: ""
cloud_config_server_validate_certs: true

cloud_config_server_listen: []
cloud_config_server_port: ""
cloud_config_server_path_prefix: ""
cloud_config_server_trusted_proxies: []
