---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
firewall/address-silent:
  sample: 'Get "https://10.20.0.8:8443/version": dial tcp 10.20.0.8:8443: connect: no route to host'
  source: https://github.com/rancher/rancher/issues/5216
firewall/api-port:
  sample: 'Unable to connect to the server: dial tcp 192.168.1.10:6443: connect: no route to host'
  source: https://github.com/rancher/rke/blob/release/v1.6/cluster/network.go
firewall/cni-port:
  sample: '[WARNING][62] felix/sync_client.go 158: Failed to connect to typha endpoint error=dial tcp 10.0.0.166:5473: i/o
    timeout'
  source: https://github.com/projectcalico/calico/issues/8404
firewall/conntrack-full:
  sample: 'kernel: nf_conntrack: table full, dropping packet'
  source: https://github.com/kubernetes/kubernetes/issues/71261
firewall/etcd-ports:
  sample: '{"level":"warn","msg":"prober detected unhealthy status","error":"dial tcp 172.18.0.4:2380: connect: no route
    to host"}'
  source: https://github.com/rancher/cluster-api-provider-rke2/issues/263
firewall/host-drops-port:
  sample: 'kernel: [UFW BLOCK] IN=ens192 OUT= SRC=172.16.1.12 DST=172.16.1.11 LEN=60 PROTO=TCP SPT=53292 DPT=9345'
  source: https://github.com/rancher/rke2-docs/pull/390
firewall/iptables-backend:
  sample: 'proxier.go:1546] "Failed to execute iptables-restore" err="exit status 4: iptables-restore v1.8.4 (nf_tables):
    line 12: CHAIN_USER_DEL failed (Device or resource busy)"'
  source: https://github.com/k3s-io/docs/blob/main/docs/known-issues.md
firewall/kubelet-port:
  sample: 'Error from server: error dialing backend: dial tcp 192.168.1.14:10250: getsockopt: no route to host'
  source: https://github.com/kubernetes/kubernetes/issues/62511
firewall/no-iptables:
  sample: 'plugin type="portmap" failed (add): failed to open iptables: exec: "iptables": executable file not found in $PATH'
  source: https://github.com/rancher/rke2-docs/blob/main/docs/known_issues.md
firewall/pod-traffic:
  sample: 'Failed to list *v1.Namespace: Get https://10.43.0.1:443/api/v1/namespaces?limit=500: dial tcp 10.43.0.1:443:
    connect: no route to host'
  source: https://github.com/k3s-io/k3s/issues/24
firewall/rke-port-check:
  sample: '[network] Host [10.0.0.5] is not able to connect to the following ports: [10.0.0.6:2379, 10.0.0.6:2380]. Please
    check network policies and firewall rules'
  source: https://github.com/rancher/rke/blob/release/v1.6/cluster/network.go
firewall/server-unreachable:
  sample: 'level=error msg="failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": read tcp 127.0.0.1:52510->127.0.0.1:6444:
    read: connection reset by peer"'
  source: https://github.com/rancher/rke2/issues/3901
firewall/supervisor-port:
  sample: 'level=error msg="Error syncing connections" error="write tcp 172.16.1.43:37362->172.16.1.68:9345: i/o timeout"'
  source: https://github.com/rancher/rke2/issues/9150
