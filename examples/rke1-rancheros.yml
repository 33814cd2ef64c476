---
# RKE1 on RancherOS behind a proxy, with Rancher known only through a hosts entry. Needs Rancher 2.11 or older.
# RancherOS fetches its cloud-config from a URL, so `create` hosts it on the inventory host `server`.
rancher_cluster:
  name: legacy
  distribution: rke1
  proxy:
    http: "{{ proxy_url | default('http://proxy.example.com:8080') }}"
    no_proxy: example.com
  hosts:
    rancher.example.com: 172.16.1.245
  network:
    node_cidrs: [172.16.0.0/21]
  guest:
    flavor: rancheros
    ssh_authorized_keys:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOwlelsKZII21WjFAUp2beZfySaSIESPqp7Y4Hk5/MXd admin@example.com
    # As written, this suits the lab. On a site, name a host and an address that the nodes reach without the proxy.
    server: localhost
    base_url: "{{ hosting_url | default('http://127.0.0.1:18080/drover') }}"
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    iso_url: http://files.example.com/rancheros-vmware.iso
  pools:
    - {name: cp, roles: [etcd, controlplane], count: 1}
    - {name: work, roles: [worker], count: 2}
