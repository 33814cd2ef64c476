---
__cloud_config_server_cluster: >-
  {{ rancher_cluster | drover.rancher.hosting if query('ansible.builtin.varnames', '^rancher_cluster$') else {} }}

# hostvars holds what the inventory says of a host, without the variables of the play.
__cloud_config_server_local_connections: [local, ansible.builtin.local]
__cloud_config_server_connection: >-
  {{ hostvars[cloud_config_server_host].ansible_connection
     | default('local' if cloud_config_server_host in ['localhost', '127.0.0.1', '::1']
               else lookup('ansible.builtin.config', 'DEFAULT_TRANSPORT')) }}
__cloud_config_server_python: >-
  {{ hostvars[cloud_config_server_host].ansible_python_interpreter
     | default(ansible_playbook_python if __cloud_config_server_connection in __cloud_config_server_local_connections
               else lookup('ansible.builtin.config', 'INTERPRETER_PYTHON')) }}
