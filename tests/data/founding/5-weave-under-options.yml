---
# "Cluster agent crash loop": Weave and its password nested under options, where RKE does not look.
rancher_cluster:
  name: report5
  distribution: rke1
  rancher_overrides:
    rancherKubernetesEngineConfig:
      network:
        options:
          plugin: weave
          weave_network_provider:
            password: long-and-random
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    template: ubuntu-24.04
  pools:
    - {name: all, roles: [etcd, controlplane, worker], count: 1}
