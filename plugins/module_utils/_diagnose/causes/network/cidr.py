"""The pod, service and Docker ranges, and the addresses that come from them."""

from __future__ import annotations

from ..cause import NO_ROUTE, TIMEOUT, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "cidr/overlap",
        Link.NETWORK,
        [
            sure("overlaps with existing route"),
            likely("hinfo|plugin/errors & i/o timeout & <near>", 15),
            possible(f"{TIMEOUT} & @service & dial tcp & !@53|tls handshake|webhook"),
        ],
        "The pod or service range seems to overlap a network of the site, so traffic for that network never leaves "
        "the cluster. Calico's own default, 192.168.0.0/16, often does.",
        "Choose network.pod_cidr and network.service_cidr outside all routed networks, make the CNI's pool match, "
        "and rebuild the cluster.",
        "ip route; kubectl get nodes -o custom-columns=NAME:.metadata.name,PODS:.spec.podCIDR",
        reads={"near": r"read udp (\d{1,3}\.\d{1,3})\.\d{1,3}\.\d{1,3}:\d{1,5}->\1\."},
    ),
    Cause(
        "cidr/changed",
        Link.KUBERNETES,
        [
            sure("is out the range of cluster cidr|failed to mark cidr"),
            sure("specified in the flannel net config doesn't contain"),
            sure("is not within the service cidr|is not within any service cidr"),
            sure("ippool & is not within the platform's configured pod network cidr"),
        ],
        "The pod or service range was changed after addresses had been given out, or the CNI was given another range "
        "than the cluster.",
        "Restore the original range everywhere. To change it, rebuild the cluster, or delete each node object and "
        "let the node join again.",
        "kubectl get nodes -o custom-columns=NAME:.metadata.name,PODS:.spec.podCIDR",
        Nature.LASTING,
    ),
    Cause(
        "cidr/too-small",
        Link.KUBERNETES,
        [
            sure("no remaining cidrs left|cidrnotavailable|cidr allocation failed"),
            sure(
                "mask size of cluster cidr must be|mask size of the cluster cidr must be|node cidr size is too big"
                "|new cidr set failed"
            ),
            sure("specified --service-cluster-ip-range is too large|service cluster ip range must be at least"),
            likely("failed to allocate a serviceip & range is full", 10),
        ],
        "A range of the cluster is used up, or its size does not suit. Each node takes a /24 of the pod range unless "
        "told otherwise.",
        "Rebuild with a fitting network.pod_cidr or network.service_cidr: a /16 holds 256 nodes. Calico and Cilium "
        "with pools of their own work without these blocks.",
        "kubectl get nodes -o custom-columns=NAME:.metadata.name,PODS:.spec.podCIDR",
    ),
    Cause(
        "cidr/not-assigned",
        Link.KUBERNETES,
        [
            likely(
                "pod cidr not assigned|podcidr not available|required ipv4 podcidr not available|no podcidr for node",
                10,
            )
        ],
        "The node was given no pod block, so the CNI cannot start: the range is used up, or the controller manager "
        "is down or allocates none.",
        "Check that kube-controller-manager runs with allocate-node-cidrs and a cluster-cidr that has room for this "
        "node.",
        "kubectl get nodes -o custom-columns=NAME:.metadata.name,PODS:.spec.podCIDR",
        Nature.WAIT,
    ),
    Cause(
        "cidr/pod-addresses-used-up",
        Link.CNI,
        [
            sure(
                "no ip addresses available in range set|no ip addresses available in network"
                "|all cidr ranges are exhausted"
            ),
            sure("range is full & cilium|postipamfailure|ipam"),
            sure("no more free affine blocks|assigned 0 out of 1 requested"),
        ],
        "The node's block of pod addresses is used up, mostly by reservations that failed or lost pods left behind.",
        "Fix whatever makes pods fail, then drain the node, delete the stale files under /var/lib/cni/networks and "
        "restart it. If the pods are real, lower max-pods.",
        "ls /var/lib/cni/networks/*/ | wc -l; crictl pods -q | wc -l",
    ),
    Cause(
        "cidr/family",
        Link.HOST,
        [
            sure("must share the same ip version|must match public address family"),
            sure(
                "ipv6 was enabled but no ipv6 address was found|failed to find ipv6 address for interface"
                "|failed to get default v6 interface"
            ),
        ],
        "The cluster's ranges and the node's addresses are of different IP families, as with dual-stack ranges on a "
        "node without IPv6.",
        "Give cluster-cidr, service-cidr and node-ip the same families in the same order, and the node an address "
        "and a default route in each.",
        "ip -br address; ip -6 route show default",
        Nature.LASTING,
    ),
    Cause(
        "cidr/docker-bridge",
        Link.NETWORK,
        [
            sure(
                "non-overlapping ipv4 address pool|all predefined address pools have been fully subnetted"
                "|list bridge addresses failed"
            ),
            possible(f"{NO_ROUTE} & dial tcp 172.17|connect to 172.17|connect to host 172.17", 15),
        ],
        "Docker's bridge range, 172.17.0.0/16 and those after it by default, clashes with a network that the node "
        "must reach.",
        "Set bip and default-address-pools in /etc/docker/daemon.json to a range that the site does not use, and "
        "restart Docker.",
        "ip route | grep -E 'docker0|br-'",
    ),
    Cause(
        "cidr/stale-bridge",
        Link.CNI,
        [sure("already has an ip address different from")],
        "The bridge cni0 still has its address from an earlier pod block: the node was in another cluster, or was "
        "deleted and joined again.",
        "Reboot the node, or run `ip link delete cni0` and restart the CNI's pod.",
        "ip -br address show cni0; cat /run/flannel/subnet.env",
    ),
    Cause(
        "cidr/outside-service-range",
        Link.ADDONS,
        [
            sure("provided ip is not in the valid range|the provided network does not match the current range"),
            likely("provided ip is already allocated", 10),
        ],
        "A service asks for a fixed address that lies outside the service range or is taken. Mostly the range was "
        "changed and the cluster's DNS address was not.",
        "Set cluster-dns (cluster_dns_server in RKE1) to a free address inside the service range, on every server.",
        "kubectl get services -A -o wide",
    ),
)
