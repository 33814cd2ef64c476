---
team_cluster_size: small
team_cluster_workers: {small: 1, large: 3}
team_cluster_site:
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    template: ubuntu-24.04
team_cluster_file:
  name: team-{{ team_cluster_team }}
  pools:
    - {name: cp, roles: [etcd, controlplane], count: 1}
    - name: work
      roles: [worker]
      count: "{{ team_cluster_workers[team_cluster_size] }}"
      labels: {example.com/team: "{{ team_cluster_team }}"}
