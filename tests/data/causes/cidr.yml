---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
cidr/changed:
  sample: 'error starting controllers: failed to mark cidr[10.42.0.0/24] at idx [0] as occupied for node: node1: cidr 10.42.0.0/24
    is out the range of cluster cidr 10.52.0.0/16'
  source: https://github.com/k3s-io/k3s/issues/3967
cidr/docker-bridge:
  sample: 'Error starting daemon: Error initializing network controller: list bridge addresses failed: no available network'
  source: https://github.com/docker/for-linux/issues/123
cidr/family:
  sample: 'level=fatal msg="cluster-cidr: [10.42.0.0/16 2001:db8:42::/56] and node-ip: [10.1.1.4], must share the same IP
    version (IPv4, IPv6 or dual-stack)"'
  source: https://github.com/k3s-io/k3s/issues/5918
cidr/not-assigned:
  sample: 'main.go:292] Error registering network: failed to acquire lease: node "node2" pod cidr not assigned'
  source: https://github.com/flannel-io/flannel/blob/master/Documentation/troubleshooting.md
cidr/outside-service-range:
  sample: 'The Service "kube-dns" is invalid: spec.clusterIP: Invalid value: "10.43.0.10": provided IP is not in the valid
    range'
  source: https://github.com/kubernetes/kubernetes/issues/37829
cidr/overlap:
  sample: '[ERROR] plugin/errors: 2 733985.890523. HINFO: read udp 192.168.94.3:38715->192.168.4.200:53: i/o timeout'
  source: https://github.com/k3s-io/k3s/issues/3366
cidr/pod-addresses-used-up:
  sample: 'failed to set up pod "web-1_default" network: failed to allocate for range 0: no IP addresses available in range
    set: 10.42.0.1-10.42.0.254'
  source: https://github.com/rancher/rke2-docs/blob/main/docs/known_issues.md
cidr/stale-bridge:
  sample: 'plugin type="flannel" failed (add): failed to delegate add: failed to set bridge addr: "cni0" already has an
    IP address different from 10.42.3.1/24'
  source: https://github.com/containernetworking/cni/issues/306
cidr/too-small:
  sample: 'Error while processing Node Add: failed to allocate cidr from cluster cidr at idx:0: CIDR allocation failed;
    there are no remaining CIDRs left to allocate in the accepted range'
  source: https://github.com/k3s-io/k3s/issues/5556
