---
# Twelve clusters on one site. The hosts are only names: nothing connects to them.
#   ansible-playbook drover.rancher.create -i examples/fleet/hosts.yml --forks 12 [--limit prod]
rancher_clusters:
  hosts:
    prod: # see host_vars/prod.yml
    staging:
      rancher_cluster:
        name: staging
        network: {encryption: true}
        pools:
          - {name: cp, roles: [etcd, controlplane], count: 3, cpus: 4, memory_mb: 8192}
          - {name: work, roles: [worker], count: 2, cpus: 4, memory_mb: 16384}
  children:
    team_clusters:
      vars:
        rancher_cluster:
          name: "{{ inventory_hostname }}"
      hosts:
        team-[1:6]:
    edge_clusters:
      vars:
        rancher_cluster:
          name: "{{ inventory_hostname }}"
          distribution: k3s
      hosts:
        edge-[1:4]:
