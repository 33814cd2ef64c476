"""Nodes that cannot join or register, and their settings."""

from __future__ import annotations

from ..cause import REFUSED, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "node/password-rejected",
        Link.AGENT,
        [
            sure("node password rejected|node password validation failed"),
            sure("unable to verify password for node|unable to verify hash for node & hash does not match"),
        ],
        "The cluster knows this hostname with another node password: the machine was reinstalled, or two machines "
        "have the same name.",
        "Give each node its own hostname. For a reinstalled one, delete the old node and the secret "
        "NAME.node-password.rke2 (or .k3s) in kube-system.",
        "kubectl -n kube-system get secrets | grep node-password; hostname",
        'level=info msg="Waiting to retrieve agent configuration; server is not ready: Node password rejected, '
        "duplicate hostname or contents of '/etc/rancher/node/password' may not match server node-passwd entry\"",
        "https://github.com/k3s-io/k3s/issues/802",
    ),
    Cause(
        "node/token-of-other-cluster",
        Link.AGENT,
        [sure("token ca hash does not match")],
        "The join token names another CA than the server shows: it is from another or an earlier cluster, or the "
        "address leads to the wrong server.",
        "Copy the token anew from /var/lib/rancher/*/server/node-token, and check that all servers behind the "
        "address are one cluster.",
        "curl -sk https://SERVER:PORT/cacerts | sha256sum",
        'level=error msg="token CA hash does not match the Cluster CA certificate hash: f08676bf4f74 != 8e7d49c69919"',
        "https://github.com/k3s-io/k3s/issues/3727",
        Nature.LASTING,
    ),
    Cause(
        "node/token-refused",
        Link.AGENT,
        [
            sure("token is not valid & 401|unauthorized"),
            sure(
                "invalid token ca hash length|invalid token format|failed to normalize server token"
                "|token must not be empty|--token is required"
            ),
            likely(
                "v1-k3s|v1-rke2|failed to retrieve configuration from server|failed to validate token"
                "|failed to retrieve agent configuration|waiting to retrieve agent configuration & 401 unauthorized"
                "|not authorized & !cacerts",
                15,
            ),
        ],
        "The server refuses this node's join token, or the node has none or one that is cut short.",
        "Set `token` to the whole content of /var/lib/rancher/*/server/node-token of a running server.",
        "grep -rc token /etc/rancher/*/config.yaml*; journalctl -u <unit> -n 20",
        'level=error msg="token is not valid: https://10.0.0.10:6443/apis: 401 Unauthorized"',
        "https://github.com/k3s-io/k3s/issues/4174",
    ),
    Cause(
        "node/wrong-join-port",
        Link.AGENT,
        [sure("failed to get ca certs & 401 unauthorized|cannot get path"), sure("cannot get path & v1-rke2")],
        "The join address leads to a Kubernetes API, not to the supervisor. RKE2 nodes join on port 9345, not 6443; "
        "a K3s agent can only join a K3s server.",
        "Set `server` to https://SERVER:9345 for RKE2, and forward that port on the load balancer.",
        "grep -rhE '\"?server\"?:' /etc/rancher/*/config.yaml*",
        'level=error msg="failed to get CA certs: https://127.0.0.1:6444/cacerts: 401 Unauthorized"',
        "https://github.com/rancher/rke2/issues/165",
    ),
    Cause(
        "node/server-down",
        Link.KUBERNETES,
        [likely(f"{REFUSED} & @6443|@9345 & @node|@named|@internet & !proxyconnect")],
        "The server at <target> refuses the connection: its service is not up, or a firewall or load balancer "
        "rejects the port.",
        "Read the journal of that server, and check that the address is that of a control-plane node.",
        "nc -vz -w 5 <host> <port>",
        'level=fatal msg="starting kubernetes: preparing server: failed to get CA certs: Get '
        '\\"https://10.0.0.10:9345/cacerts\\": dial tcp 10.0.0.10:9345: connect: connection refused"',
        "https://github.com/rancher/rke2/issues/251",
        Nature.WAIT,
    ),
    Cause(
        "node/servers-differ",
        Link.KUBERNETES,
        [sure("critical configuration value mismatch|critical configuration mismatched")],
        "This server's settings differ from the cluster's in a value that all servers must share, such as the CIDRs, "
        "the cluster domain, the flannel backend or secrets encryption.",
        "Copy those settings from the first server. The lines before name the ones that differ.",
        "journalctl -u <unit> | grep -i 'configuration mismatched'",
        'level=fatal msg="starting kubernetes: preparing server: failed to validate server configuration: critical '
        'configuration value mismatch between servers"',
        "https://github.com/k3s-io/k3s/issues/12745",
        Nature.LASTING,
    ),
    Cause(
        "node/bad-hostname",
        Link.HOST,
        [
            sure("rfc 1123|dns-1123 & spec.nodename|unable to register node|invalid pod"),
            likely("rfc 1123|dns-1123 & node|hostname|hostname_override", 10),
        ],
        "The node's name is not valid in Kubernetes, which allows only lower-case letters, digits, hyphens and dots.",
        "Change the hostname or node-name, and join again.",
        "hostname",
        '"Could not process manifest file" err="invalid pod: [spec.nodeName: Invalid value: \\"node_1\\": a '
        "lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.'\"",
        "https://github.com/rancher/rke2/issues/7978",
    ),
    Cause(
        "node/not-registered",
        Link.KUBERNETES,
        [
            possible(
                "unable to register node|error getting node|failed to get node info|error updating node status"
                "|failed to get kubernetes node|can't find node",
                15,
            ),
            possible("not found & <node>", 15),
        ],
        "The kubelet has not registered its node: the API is out of its reach, or it runs under another name than "
        "the one expected, as when a cloud provider renames it.",
        "Look for the kubelet's first error. Make the hostname, node-name and the cloud provider's name for the "
        "machine agree.",
        "hostname; kubectl get nodes -o wide",
        'E1005 19:29:13.146723 1752 kubelet.go:2263] node "node1.example.com" not found',
        "https://github.com/rancher/rancher/issues/35048",
        Nature.NOISE,
        echo=True,
        reads={"node": r"""\bnodes? "([\w.-]{1,253})" not found"""},
    ),
    Cause(
        "node/bad-argument",
        Link.KUBERNETES,
        [
            sure(
                "unknown flag:|flag provided but not defined & !found in config.yaml|skipping & kubelet|apiserver"
                "|kube|rke2|k3s|etcd|command failed|error: unknown flag"
            ),
            sure(
                "failed to parse kubelet flag|unrecognized feature gate|failed to load kubelet config file"
                "|cannot set feature gate"
            ),
            sure("unknown 'kubernetes.io' or 'k8s.io' labels|node-labels in the 'kubernetes.io' namespace"),
            sure("invalid value provided for --profile|profile is deprecated. please use"),
            likely(
                "fatal|fata & yaml: line|yaml: unmarshal errors|invalid cluster-cidr|invalid service-cidr"
                "|invalid cluster-dns|invalid node-ip",
                15,
            ),
        ],
        "A component refuses its settings: an argument, label or feature gate that this version does not take, or a "
        "file that does not parse. Upgrades remove old arguments.",
        "Correct or remove what the line names, in the cluster's arguments or in the node's config.yaml.",
        "grep -rE -A8 -- '-arg|node-label' /etc/rancher/*/config.yaml*",
        'level=error msg="kubelet exited: failed to parse kubelet flag: unknown flag: --network-plugin"',
        "https://github.com/k3s-io/k3s/issues/11781",
        Nature.LASTING,
    ),
    Cause(
        "node/kubelet-down",
        Link.KUBERNETES,
        [
            likely("kubelet exited & !context canceled|signal: terminated|signal: killed"),
            likely("failed to run kubelet|failed to start containermanager|failed to bring up worker plane"),
            likely("failed to verify healthcheck & kubelet|kube-proxy"),
        ],
        "The kubelet or kube-proxy does not stay up. Only its own log says why: often a bad argument, swap, or "
        "cgroups.",
        "Read that log: /var/lib/rancher/rke2/agent/logs/kubelet.log on RKE2, `docker logs kubelet` on RKE1.",
        "tail -n 50 /var/lib/rancher/rke2/agent/logs/kubelet.log || docker logs --tail 50 kubelet",
        'level=error msg="Kubelet exited: exit status 1"',
        "https://github.com/rancher/rke2/issues/3063",
        echo=True,
    ),
    Cause(
        "node/api-not-up",
        Link.KUBERNETES,
        [
            possible(f"{REFUSED} & @6443|@6444 & @loopback & !cacerts", 15),
            possible(f"{REFUSED} & @service & @443 & !webhook", 15),
            possible(
                "waiting for api server to become available|waiting to retrieve kube-proxy configuration"
                "|runtime core not ready|apiserver not ready",
                15,
            ),
            possible("failed to bring up control plane|apiserver exited", 20),
            possible("failed to verify healthcheck & kube-apiserver|kube-controller-manager|kube-scheduler", 20),
        ],
        "The control plane is not up on this node. The API server waits for etcd, and fails on a bad argument or too "
        "little memory.",
        "Read the logs of etcd and kube-apiserver, under /var/log/pods or with `docker logs`, and the kubelet's if "
        "they have none.",
        "tail -n 30 /var/log/pods/kube-system_{etcd,kube-apiserver}-*/*/*.log || docker logs --tail 30 kube-apiserver",
        'level=info msg="Waiting to retrieve kube-proxy configuration; server is not ready: '
        'https://127.0.0.1:9345/v1-rke2/readyz: 500 Internal Server Error"',
        "https://github.com/rancher/rke2/issues/4972",
        Nature.NOISE,
        echo=True,
    ),
    Cause(
        "node/leftovers",
        Link.HOST,
        [
            sure("verification error & kube-ca"),
            likely("rejected connection & bad certificate", 5),
            likely("is already in use by container & rke|etcd|kubelet|kube-apiserver|service-sidekick", 5),
        ],
        "The node seems to keep certificates or containers of an earlier cluster, so its peers and it do not trust "
        "each other.",
        "Take it out and clean it: its containers, /etc/kubernetes, /var/lib/etcd and /var/lib/rancher. Then reboot "
        "it and register it again.",
        "openssl x509 -noout -dates -fingerprint -in /etc/kubernetes/ssl/kube-ca.pem",
        'embed: rejected connection from "192.168.1.189:52508" (error "remote error: tls: bad certificate", '
        'ServerName "")',
        "https://github.com/rancher/rancher/issues/24189",
    ),
    Cause(
        "node/taint-blocks-pod",
        Link.ADDONS,
        [
            likely("untolerated taint|that the pod didn't tolerate & !cloudprovider.kubernetes.io/uninitialized"),
            likely("no nodes available to schedule pods"),
        ],
        "No node will take this pod: each has a taint that it does not tolerate. The cluster's agent and add-ons "
        "need a Ready worker.",
        "Add a node with the worker role and no taints of your own, or give the pod a toleration.",
        "kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints[*].key",
        "Warning FailedScheduling default-scheduler 0/1 nodes are available: 1 node(s) had untolerated taint "
        "{node-role.kubernetes.io/etcd: }.",
        "https://github.com/rancher/rancher/issues/49981",
        Nature.NOISE,
    ),
    Cause(
        "node/silent",
        Link.KUBERNETES,
        [likely("kubelet stopped posting node status|kubelet never posted node status")],
        "The node's kubelet no longer reports: the machine is off or frozen, the kubelet has stopped, or it cannot "
        "reach the API.",
        "Check the machine's power, memory and disk, then its service's journal and its way to port 6443.",
        "kubectl get nodes -o wide; journalctl -u <unit> -n 50",
        "Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.",
        "https://github.com/rancher/rke2/issues/6249",
        echo=True,
    ),
)
