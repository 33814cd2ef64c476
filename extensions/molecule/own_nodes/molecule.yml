---
# The playbook `create`, over SSH, on three of the lab's nodes. They bring the inventory and `rancher_site`:
#   sudo .venv/bin/python -m tests.lab.nodes molecule test -s own_nodes
platforms: []
provisioner:
  config_options:
    defaults:
      host_key_checking: true
    ssh_connection:
      pipelining: true
  ansible_args:
    - --inventory=${LAB_INVENTORY}
  inventory:
    group_vars:
      all:
        rancher_cluster:
          name: prod
          hosts:
            git.lab.test: 172.16.0.9
          guest:
            ntp: [ntp.lab.test]
          pools:
            - {name: cp, roles: [etcd, controlplane], group: control}
            - {name: work, roles: [worker], group: workers, labels: {tier: web}}
        scenario_fingerprint: find /etc /usr/local /opt /var/lib -xdev -not -path '/var/lib/systemd*' -printf '%p %s %m %T@\n' | sort
scenario:
  test_sequence: [prepare, check, side_effect untouched.yml, converge, idempotence, verify]
