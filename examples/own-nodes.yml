---
# A custom cluster on existing hosts behind a proxy, with its pods' traffic encrypted. It is the site of the founding
# report on Weave, made right: RKE has dropped Weave, and canal encrypts with WireGuard. No vCenter is needed.
# Run it with an inventory that has the groups `servers` and `workers`.
rancher_cluster:
  name: metal
  proxy:
    http: "{{ proxy_url | default('http://proxy.example.com:8080') }}"
  network:
    node_cidrs: [172.16.0.0/21]
    cni: canal
    encryption: true
  pools:
    - {name: cp, roles: [etcd, controlplane], group: servers}
    - {name: work, roles: [worker], group: workers, labels: {site: basement}}
