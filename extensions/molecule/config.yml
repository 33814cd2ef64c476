---
# Shared by all scenarios. They run offline on this machine, inside molecule's temporary folder.
prerun: false
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
  options:
    managed: false
    ansible_connection_options:
      ansible_connection: local
platforms:
  - name: instance
provisioner:
  name: ansible
  config_options:
    defaults:
      internal_poll_interval: 0.01
    connection:
      pipelining: true
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
verifier:
  name: ansible
scenario:
  test_sequence: [prepare, check, converge, idempotence, verify, cleanup, destroy]
