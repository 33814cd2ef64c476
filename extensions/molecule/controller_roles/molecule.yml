---
# The three roles that run on the controller, each on a host of its own, so that none sees what another left:
#   make lab && . .lab/env && molecule test -s controller_roles
platforms:
  - name: checked
  - name: built
  - name: cloned
provisioner:
  inventory:
    group_vars:
      all:
        rancher_poll_interval: 0.5
        rancher_site:
          proxy: "{{ lookup('ansible.builtin.env', 'LAB_PROXY_URL') }}"
          ca_certs: ["{{ lookup('ansible.builtin.file', lookup('ansible.builtin.env', 'LAB_REGISTRY_CA_PATH')) }}"]
          registries:
            default: "{{ lookup('ansible.builtin.env', 'LAB_REGISTRY') }}"
          network:
            node_cidrs: [127.0.0.0/24]
          vsphere:
            datacenter: DC0
            resource_pool: /DC0/host/DC0_C0/Resources
            datastore: LocalDS_0
            folder: kubernetes
            network: VM Network
            template: ubuntu-24.04
    host_vars:
      checked:
        rancher_cluster:
          name: checked
          pools: [{name: all, roles: [etcd, controlplane, worker], count: 2}]
      built:
        rancher_cluster:
          name: built
          pools: [{name: all, roles: [etcd, controlplane, worker], count: 1}]
      cloned:
        rancher_wait: false # a simulated VM has no SSH
        rancher_cluster:
          name: cloned
          network: {gateway: 127.0.0.254, dns: [127.0.0.53]}
          guest:
            ssh_user: ops
            ssh_authorized_keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGEtzGf35B14GoCa6SS3Jbo6B/BcxsT1Zo1ES3pTYflF]
          pools: [{name: db, roles: [worker], vms: [{name: db-1, address: 127.0.0.11/24}]}]
scenario:
  test_sequence: [check, converge, idempotence, verify]
