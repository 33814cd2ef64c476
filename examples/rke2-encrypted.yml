---
# An RKE2 cluster behind a proxy, with WireGuard between its pods.
rancher_cluster:
  name: prod
  proxy:
    # A login comes from DROVER_PROXY_USERNAME and DROVER_PROXY_PASSWORD.
    http: "{{ proxy_url | default('http://proxy.example.com:8080') }}"
    no_proxy: [example.com] # only your own extras; the rest is derived
  network:
    node_cidrs: [172.16.0.0/21]
    cni: canal
    encryption: true
  guest:
    ntp: [ntp.example.com]
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    template: ubuntu-24.04
  pools:
    - {name: cp, roles: [etcd, controlplane], count: 3, cpus: 4, memory_mb: 8192, disk_gb: 60}
    - {name: work, roles: [worker], count: 2, cpus: 4, memory_mb: 16384, disk_gb: 100}
