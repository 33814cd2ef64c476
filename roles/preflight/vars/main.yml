---
# The hosts of this batch that probe from the same place. The first one does it for all.
__preflight_peers: >-
  {{ ansible_play_batch | map('extract', hostvars) | selectattr('__preflight_via', 'defined')
     | map(attribute='__preflight_via') | selectattr('host', 'eq', preflight_host) | map(attribute='cluster') | list }}
__preflight_errors: >-
  {{ preflight_result.findings | default([]) | selectattr('severity', 'eq', 'error') | map(attribute='id') | unique | list }}

__preflight_connection: >-
  {{ hostvars[preflight_host].ansible_connection
     | default('local' if preflight_host == 'localhost' else lookup('ansible.builtin.config', 'DEFAULT_TRANSPORT')) }}
__preflight_python: >-
  {{ hostvars[preflight_host].ansible_python_interpreter
     | default(ansible_playbook_python if __preflight_connection in ['local', 'ansible.builtin.local']
               else lookup('ansible.builtin.config', 'INTERPRETER_PYTHON')) }}
