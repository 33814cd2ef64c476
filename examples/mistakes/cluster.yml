---
# Rancher would accept this cluster, and it would never come up. The offline preflight says why.
rancher_cluster:
  name: prod
  proxy: {http: "http://proxy.example.com:8080"}
  network:
    node_cidrs: [10.42.8.0/21]
  guest:
    cloud_config: |
      #cloud-config
      runcmd:
        - reboot
  vsphere: {datacenter: DC0, datastore: LocalDS_0, template: ubuntu-24.04}
  pools:
    - {name: all, roles: [etcd, controlplane, worker], count: 3, memory_mb: 8192}
