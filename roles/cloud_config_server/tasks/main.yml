---
# A loop of one turns these into plain values. As templates, they would be evaluated with the server's variables.
- name: Go to the server
  ansible.builtin.include_tasks: "{{ __cloud_config_server_target.tasks }}"
  loop:
    - host: "{{ cloud_config_server_host }}"
      tasks: "{{ 'publish.yml' if cloud_config_server_host == inventory_hostname else 'delegate.yml' }}"
      connection: "{{ __cloud_config_server_connection }}"
      python: "{{ __cloud_config_server_python }}"
  loop_control:
    loop_var: __cloud_config_server_target
    label: "{{ __cloud_config_server_target.host }}"
