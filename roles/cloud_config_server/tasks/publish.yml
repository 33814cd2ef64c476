---
- name: Bring the hosted cloud-config to the wanted state
  drover.rancher.cloud_config_publish:
    state: "{{ cloud_config_server_state }}"
    documents: "{{ cloud_config_server_documents }}"
    base_url: "{{ cloud_config_server_base_url }}"
    allow: "{{ cloud_config_server_allow }}"
    controller_networks: "{{ cloud_config_server_controller_networks }}"
    service: "{{ cloud_config_server_service }}"
    dir: "{{ cloud_config_server_dir }}"
    user: "{{ cloud_config_server_user }}"
    tls_cert: "{{ cloud_config_server_tls_cert }}"
    tls_key: "{{ cloud_config_server_tls_key }}"
    fetch_back: "{{ cloud_config_server_fetch_back }}"
    ca_path: "{{ cloud_config_server_ca_path }}"
    validate_certs: "{{ cloud_config_server_validate_certs }}"
    listen: "{{ cloud_config_server_listen }}"
    port: "{{ cloud_config_server_port }}"
    path_prefix: "{{ cloud_config_server_path_prefix }}"
    trusted_proxies: "{{ cloud_config_server_trusted_proxies }}"
  become: "{{ cloud_config_server_become }}"
  register: __cloud_config_server_result

- name: Remember the URLs
  ansible.builtin.set_fact:
    cloud_config_server_urls: "{{ __cloud_config_server_result.urls }}"
