"""What Calico, flannel, Cilium and Weave each say. Canal is the first two."""

from __future__ import annotations

from ..cause import UNREACHABLE, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "cni/calico-not-running",
        Link.CNI,
        [
            likely("var/lib/calico/nodename & no such file", 5),
            likely(
                "calico/node is not ready|felix is not ready|felix is not live|bird is not ready"
                "|bird/confd is not live & !bgp not established"
            ),
            likely("probe failed & @9099"),
            likely("calico api server is unavailable|error getting clusterinformation & !unauthorized|dial tcp|x509"),
            possible("readiness probe failed|liveness probe failed & canal|calico-node", 10),
        ],
        "The calico-node container is not running or not ready on this node, so pods there get no network. After a "
        "change of CNI, its configuration may just be left over.",
        "Read the log of that node's calico-node container. If Calico is no longer used, delete its files from "
        "/etc/cni/net.d.",
        "kubectl get pods -A -o wide | grep -E 'calico-node|canal'",
        Nature.WAIT,
        echo=True,
    ),
    Cause(
        "cni/token-expired",
        Link.CNI,
        [
            sure("connection is unauthorized & clusterinformation|calico|datastore & !forbidden"),
            sure("multus & unauthorized & error getting pod|error waiting for pod"),
        ],
        "The API server refuses the token in the CNI's kubeconfig on this node: it expired and was not renewed, or "
        "the node's clock jumped.",
        "Restart that node's calico-node, canal or multus pod, which writes a new token. Upgrade if it comes back.",
        "ls -l /etc/cni/net.d/calico-kubeconfig; timedatectl",
    ),
    Cause(
        "cni/ipset-mismatch",
        Link.CNI,
        [
            sure("kernel and userspace incompatible"),
            likely("bad return code from 'ipset|failed to update ip sets after multiple retries", 10),
        ],
        "Calico cannot use the kernel's IP sets: its ipset is older than the sets that another program made, or the "
        "kernel lacks the modules.",
        "Upgrade Calico, or the Kubernetes release that brings it, and reboot the node. Check that ip_set and xt_set "
        "load.",
        "ipset version; modprobe -nv xt_set",
    ),
    Cause(
        "cni/flannel-not-running",
        Link.CNI,
        [likely("flannel/subnet.env & no such file", 5)],
        "Flannel has not written its subnet file on this node: it has not started, it crashes, or the node has no "
        "pod block.",
        "Read flannel's log, which for K3s is the service's journal. If flannel is no longer used, delete its file "
        "from /etc/cni/net.d.",
        "cat /run/flannel/subnet.env; kubectl get nodes -o custom-columns=NAME:.metadata.name,PODS:.spec.podCIDR",
        Nature.WAIT,
        echo=True,
    ),
    Cause(
        "cni/no-tunnel-module",
        Link.HOST,
        [
            sure(
                "operation not supported|unknown device type|protocol not supported & flannel exited"
                "|error registering network|register flannel network|vxlan|wireguard"
            )
        ],
        "The kernel cannot make the overlay's device: its vxlan or wireguard module is missing.",
        "Install the kernel's extra modules (linux-modules-extra on Ubuntu, kernel-modules-extra on RHEL) and "
        "reboot, or choose another backend.",
        "modprobe -v vxlan; modprobe -v wireguard",
        Nature.LASTING,
    ),
    Cause(
        "cni/cilium-not-running",
        Link.CNI,
        [
            likely("unable to connect to cilium daemon|failed to create cilium agent client", 5),
            likely("cilium.sock & no such file|connection refused"),
            likely("waiting for cilium operator|unable to find all cilium crds"),
            likely("probe failed & @9879|@9876"),
            likely("unable to create endpoint|putendpointidtoomanyrequests|cilium api client timeout exceeded"),
        ],
        "Cilium's agent is not running on this node. It crashes, waits for an operator that cannot be scheduled, or "
        "was removed while its configuration stayed.",
        "Read the logs of the cilium and cilium-operator pods. If Cilium is no longer used, delete its file from "
        "/etc/cni/net.d.",
        "kubectl -n kube-system get pods -o wide | grep cilium",
        Nature.WAIT,
        echo=True,
    ),
    Cause(
        "cni/cilium-without-kube-proxy",
        Link.CNI,
        [
            likely(
                "unable to contact k8s api-server|unable to initialize kubernetes subsystem & @service"
                f" & {UNREACHABLE}",
                20,
            )
        ],
        "Cilium calls the API at its service address, <target>, which does not work without kube-proxy until Cilium "
        "itself runs.",
        "With kubeProxyReplacement, set k8sServiceHost and k8sServicePort in Cilium's values to a real address of "
        "the API. Otherwise repair kube-proxy.",
        "kubectl -n kube-system get ds cilium -o yaml | grep -A1 KUBERNETES_SERVICE_HOST",
    ),
    Cause(
        "cni/weave-password-differs",
        Link.CNI,
        [
            sure(
                "but peer requested an unencrypted connection|but peer requested an encrypted connection"
                "|unable to decrypt tcp msg"
            )
        ],
        "Weave's peers do not share one password, so they refuse each other.",
        "Give all of them the same network.weave_password, and restart every weave-net pod.",
        "kubectl -n kube-system exec ds/weave-net -c weave -- /home/weave/weave --local status connections",
    ),
    Cause(
        "cni/weave-split",
        Link.CNI,
        [
            sure("ip allocation was seeded by different peers|received update for ip range i own"),
            sure("inconsistent entries for & owned by"),
        ],
        "Weave's peers began as separate networks, or one keeps data from an earlier cluster, so they will not "
        "connect.",
        "On the odd nodes delete /var/lib/weave/weave-netdata.db, and reboot them.",
        "kubectl -n kube-system exec ds/weave-net -c weave -- /home/weave/weave --local status ipam",
    ),
    Cause(
        "cni/tunnel-device",
        Link.CNI,
        [
            likely(
                "failed configure vxlan tunnel device|failed to configure vxlan tunnel device"
                "|failed configure ipip tunnel device|failed to configure ipip tunnel device",
                10,
            ),
            likely(
                "missing local vtep information|failed to find vxlan tunnel device parent"
                "|unable to find parent interface"
            ),
            likely("address already in use|file exists & flannel.1|cilium_vxlan|vxlan.calico|vxlan device", 10),
            likely(
                "failed to add vxlanroute|failed to add v6 vxlanroute|failed to set interface flannel.1 to up"
                "|failed to ensure address of interface",
                5,
            ),
        ],
        "The CNI cannot set up its tunnel device or routes: a leftover device holds the port or address, the node's "
        "address is on no interface, or the kernel's module is missing.",
        "Delete the leftover tunnel devices or reboot the node, and check the address that the CNI detected.",
        "ip -d link show type vxlan; ip -br address",
        Nature.WAIT,
    ),
    Cause(
        "cni/cilium-datapath",
        Link.CNI,
        [
            likely(
                "error while creating daemon|daemon creation failed|failed while reinitializing datapath"
                "|failed to compile bpf|bpf filesystem: not ok|bpf system config check: not ok & !dial tcp"
                "|direct routing device"
            )
        ],
        "Cilium cannot load its datapath on this node. Mostly the kernel is too old for this release, or lacks a BPF "
        "or netfilter option.",
        "Compare the kernel with Cilium's system requirements, install its extra modules, and use a Cilium that is "
        "as new as the OS.",
        "uname -r; mount | grep bpf; kubectl -n kube-system logs ds/cilium --previous --tail 30",
    ),
    Cause(
        "cni/not-permitted",
        Link.CNI,
        [
            likely(
                "serviceaccount:kube-system:canal|serviceaccount:kube-system:calico|serviceaccount:calico-system"
                "|serviceaccount:kube-system:flannel|serviceaccount:kube-flannel|serviceaccount:kube-system:cilium"
                "|serviceaccount:kube-system:weave-net & forbidden",
                15,
            )
        ],
        "The CNI's service account may not do what its pods ask: its role is from another version than its image, or "
        "parts of two CNIs are mixed.",
        "Apply the CNI's whole chart or manifest in one version, and remove what is left of the other.",
        "kubectl get clusterroles | grep -E 'canal|calico|cilium|flannel|weave'; ls /etc/cni/net.d",
    ),
)
