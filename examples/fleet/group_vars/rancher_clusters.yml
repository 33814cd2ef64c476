---
# yaml-language-server: $schema=../../../schemas/cluster-file.schema.json
# What all clusters share. A cluster's own mappings merge into these; its lists replace them.
rancher_site:
  proxy:
    # A login comes from DROVER_PROXY_USERNAME and DROVER_PROXY_PASSWORD.
    http: "{{ proxy_url | default('http://proxy.example.com:8080') }}"
    no_proxy: [example.com]
  ca_certs: "{{ site_ca_certs | default([]) }}"
  registries:
    # A login comes from DROVER_REGISTRY_USERNAME and DROVER_REGISTRY_PASSWORD.
    default: "{{ site_registry | default('') }}"
  network:
    node_cidrs: [172.16.0.0/21]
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
    - {name: all, roles: [etcd, controlplane, worker], count: 1, cpus: 4, memory_mb: 8192}
