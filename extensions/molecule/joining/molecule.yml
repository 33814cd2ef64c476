---
# node_check and node_register over SSH, each without the playbook `create`. The lab's nodes bring the inventory:
#   sudo .venv/bin/python -m tests.lab.nodes molecule test -s joining
platforms: []
provisioner:
  config_options:
    ssh_connection:
      pipelining: true
  ansible_args:
    - --inventory=${LAB_INVENTORY}
  inventory:
    group_vars:
      all:
        rancher_poll_interval: 0.2
        rancher_cluster:
          name: joined
          pools:
            - {name: all, roles: [etcd, controlplane, worker], group: control}
scenario:
  test_sequence: [prepare, check, converge, idempotence, verify]
