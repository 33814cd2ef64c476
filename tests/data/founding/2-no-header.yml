---
# "Waiting for SSH": a cloud-config without its header, which RancherOS discards. The rendered one always has it.
rancher_cluster:
  name: report2
  distribution: rke1
  guest:
    flavor: rancheros
    server: localhost
    base_url: http://127.0.0.1:18080/drover
    cloud_config: |
      ssh_authorized_keys:
        - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOwlelsKZII21WjFAUp2beZfySaSIESPqp7Y4Hk5/MXd admin@example.com
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    iso_url: http://files.example.com/rancheros-vmware.iso
  pools:
    - {name: all, roles: [etcd, controlplane, worker], count: 1}
