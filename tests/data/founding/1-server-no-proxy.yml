---
# "Failed to apply the ServiceAccount": the nodes' NO_PROXY has their network, the Rancher server's does not.
rancher_cluster:
  name: report1
  distribution: rke1
  proxy:
    http: http://proxy.example.com:8080
    no_proxy: localhost,127.0.0.1,0.0.0.0,.example.com,172.16.0.0/21
  hosts:
    rancher.example.com: 172.16.1.245
  rancher:
    server_no_proxy: localhost,127.0.0.1,0.0.0.0,10.0.0.0/8,.svc,.cluster.local,.example.com
  network:
    node_cidrs: [172.16.0.0/21]
  guest:
    flavor: rancheros
    server: localhost
    base_url: http://127.0.0.1:18080/drover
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
