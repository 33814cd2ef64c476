---
# yaml-language-server: $schema=../../../schemas/cluster-file.schema.json
# Three zones with one etcd member each, so that any one zone may fail. Every node has a second NIC for storage.
rancher_cluster:
  name: prod
  network:
    node_cidrs: [172.16.0.0/21, 172.17.0.0/24]
    interface: ens192 # the first NIC carries the cluster's traffic
    mtu: 1500
    encryption: true
  guest:
    # A stock cloud image brings up its first NIC only. The second must not take over the default route.
    cloud_config:
      write_files:
        - path: /etc/netplan/60-storage.yaml
          permissions: "0600"
          content: |
            network:
              version: 2
              ethernets:
                ens224: {dhcp4: true, dhcp4-overrides: {use-routes: false, use-dns: false}}
      runcmd:
        - netplan apply
  vsphere:
    network: [VM Network, DC0_DVPG0]
  etcd:
    schedule: 0 */2 * * *
    retention: 24
  # The lab has one vSphere cluster, so its three hosts play the zones. On a site, give each zone its own
  # resource_pool and datastore instead.
  pools:
    - <<: &server {roles: [etcd, controlplane], count: 1, cpus: 4, memory_mb: 16384, disk_gb: 80}
      name: cp-a
      labels: &label_a {topology.kubernetes.io/zone: a}
      vsphere: &zone_a {host: DC0_C0_H0}
    - <<: *server
      name: cp-b
      labels: &label_b {topology.kubernetes.io/zone: b}
      vsphere: &zone_b {host: DC0_C0_H1}
    - <<: *server
      name: cp-c
      labels: &label_c {topology.kubernetes.io/zone: c}
      vsphere: &zone_c {host: DC0_C0_H2}
    - <<: &worker {roles: [worker], count: 2, cpus: 8, memory_mb: 32768, disk_gb: 200}
      name: work-a
      labels: *label_a
      vsphere: *zone_a
    - <<: *worker
      name: work-b
      labels: *label_b
      vsphere: *zone_b
    - <<: *worker
      name: work-c
      labels: *label_c
      vsphere: *zone_c
