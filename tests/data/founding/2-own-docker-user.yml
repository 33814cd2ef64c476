---
# "Waiting for SSH": the usual remedy for a missing docker user displaces the key that Rancher logs in with.
rancher_cluster:
  name: report2
  distribution: rke1
  guest:
    cloud_config:
      users:
        - name: docker
          ssh_authorized_keys:
            - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOwlelsKZII21WjFAUp2beZfySaSIESPqp7Y4Hk5/MXd admin@example.com
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    template: ubuntu-24.04
  pools:
    - {name: all, roles: [etcd, controlplane, worker], count: 1}
