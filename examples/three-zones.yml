---
# One server and a pool of workers on each of three ESXi hosts. A zone may as well be a resource pool or a datastore.
rancher_cluster:
  name: zones
  labels: {env: prod}
  config:
    tls-san: [k8s.example.com]
  role_config:
    worker:
      kubelet-arg: {max-pods: 200}
  chart_values:
    rke2-coredns:
      autoscaler: {min: 3}
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    template: ubuntu-24.04
  pools:
    - {name: cp-a, roles: [etcd, controlplane], count: 1, vsphere: &a {host: DC0_C0_H0}}
    - {name: cp-b, roles: [etcd, controlplane], count: 1, vsphere: &b {host: DC0_C0_H1}}
    - {name: cp-c, roles: [etcd, controlplane], count: 1, vsphere: &c {host: DC0_C0_H2}}
    - name: work-a
      roles: [worker]
      count: 1
      min: 1
      max: 6
      health_check: {unhealthy_after: 600, max_unhealthy: 50%}
      labels: {topology.kubernetes.io/zone: a}
      vsphere: *a
    - name: work-b
      roles: [worker]
      count: 1
      min: 1
      max: 6
      health_check: {unhealthy_after: 600, max_unhealthy: 50%}
      labels: {topology.kubernetes.io/zone: b}
      vsphere: *b
    - name: work-c
      roles: [worker]
      count: 1
      min: 1
      max: 6
      health_check: {unhealthy_after: 600, max_unhealthy: 50%}
      labels: {topology.kubernetes.io/zone: c}
      vsphere: *c
