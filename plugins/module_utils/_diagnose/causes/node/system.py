"""The machine itself: its resources, its kernel and its addresses."""

from __future__ import annotations

from ..cause import Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "node/disk-full",
        Link.HOST,
        [
            sure("no space left on device & !inotify|inotify_add_watch|cgroup|watch|session key"),
            sure(
                "nodehasdiskpressure|kubelethasdiskpressure|freediskspacefailed"
                "|failed to garbage collect required amount of images|kubelet has disk pressure"
            ),
            sure("node.kubernetes.io/disk-pressure & had taint|had untolerated taint|taints"),
            sure(
                "low on resource|attempting to reclaim|must evict pod|node had condition & ephemeral-storage"
                "|diskpressure|nodefs|imagefs"
            ),
            likely("disk usage on image filesystem is over the high threshold|disk quota exceeded & !session key", 10),
        ],
        "The node's disk is full or nearly so. From about 85% the kubelet deletes images, and then evicts pods.",
        "Grow the disk and its file system, or free space under /var/lib/rancher, /var/lib/kubelet, /var/lib/docker "
        "and /var/log.",
        "df -h / /var/lib/*; df -i /",
    ),
    Cause(
        "node/out-of-memory",
        Link.HOST,
        [
            sure(
                "invoked oom-killer|out of memory: killed process|out of memory: kill process|system oom encountered"
                "|nodehasinsufficientmemory|runtime: out of memory|result 'oom-kill'|low on resource: memory"
            ),
            likely("oomkilled & !oomkilled: false"),
            likely("cannot allocate memory"),
        ],
        "The node ran out of memory, or a container hit its limit, and a process was killed.",
        "Give the node more memory (a server needs 4 GB or more) or raise that limit. Keep workloads off etcd and "
        "control-plane nodes.",
        "free -m; journalctl -k | grep -i 'killed process'",
    ),
    Cause(
        "node/too-small",
        Link.ADDONS,
        [
            likely(
                "insufficient cpu|insufficient memory|too many pods & nodes are available|failedscheduling|preemption"
                "|admit",
                5,
            ),
            likely("invalid node allocatable configuration", 10),
        ],
        "No node has the CPU, memory or pod slots left that this pod or the kubelet's reservation asks for.",
        "Give the nodes more CPU and memory, add nodes, or lower the requests.",
        "kubectl describe nodes | grep -A8 'Allocated resources'",
    ),
    Cause(
        "node/inotify-limit",
        Link.HOST,
        [
            sure("too many open files"),
            sure("no space left on device & inotify|inotify_add_watch|watch"),
            sure("inotify watch limit reached"),
        ],
        "The node has run out of inotify instances, watches or file handles. The default of 128 instances is too few "
        "for many pods.",
        "Raise fs.inotify.max_user_instances to 8192 and fs.inotify.max_user_watches to 524288 in /etc/sysctl.d.",
        "sysctl fs.inotify fs.file-nr",
    ),
    Cause(
        "node/swap-on",
        Link.HOST,
        [sure("running with swap on is not supported & !will be a fatal error")],
        "The kubelet refuses to run while the node has swap.",
        "Run `swapoff -a` and remove swap from /etc/fstab, or give the kubelet fail-swap-on=false.",
        "swapon --show",
        Nature.LASTING,
    ),
    Cause(
        "node/kernel-settings",
        Link.HOST,
        [sure("invalid kernel flag|invalid kernel parameter value")],
        "The kubelet runs with protect-kernel-defaults, as in the CIS profile, and the node's sysctl values are not "
        "the ones that it wants.",
        "Set vm.overcommit_memory=1, vm.panic_on_oom=0, kernel.panic=10 and kernel.panic_on_oops=1 in /etc/sysctl.d, "
        "and apply them before the service starts.",
        "sysctl vm.overcommit_memory vm.panic_on_oom kernel.panic kernel.panic_on_oops",
        Nature.LASTING,
    ),
    Cause(
        "node/no-etcd-user",
        Link.HOST,
        [sure("unknown user etcd|unknown group etcd")],
        "The CIS profile runs etcd as the user etcd, and this node has no such user or group.",
        "Run `useradd -r -M -U -s /sbin/nologin etcd` on each server, or add the user in the template or the "
        "cloud-config.",
        "id etcd",
        Nature.LASTING,
    ),
    Cause(
        "node/cgroup-controller-off",
        Link.HOST,
        [
            sure(
                "failed to find memory cgroup|failed to find cpuset cgroup|failed to find cpu cgroup"
                "|failed to find pids cgroup|open /proc/self/cgroup: no such file"
            ),
            likely(
                "failed to initialize top level qos containers|cgroup kubepods has some missing|cannot enter cgroupv2",
                15,
            ),
        ],
        "A cgroup controller that the kubelet needs is turned off in the kernel, or not handed down to the container "
        "that the node runs in.",
        "Boot with cgroup_memory=1 cgroup_enable=memory cgroup_enable=cpuset (cmdline.txt on a Raspberry Pi), or "
        "delegate the controllers.",
        "cat /sys/fs/cgroup/cgroup.controllers /proc/cgroups /proc/cmdline",
    ),
    Cause(
        "node/kernel-module",
        Link.HOST,
        [
            sure("can't initialize iptables table|failed to check br_netfilter & !ip6tables"),
            likely(
                "couldn't load match|couldn't find match|couldn't load target"
                "|revision 0 not supported, missing kernel module & !ip6tables",
                15,
            ),
            likely("bridge-nf-call-iptables|proc/sys/net/netfilter & no such file|does not exist", 10),
            likely(
                "modprobe: fatal: module & overlay|br_netfilter|ip_tables|iptable_nat|iptable_filter|xt_conntrack"
                "|vxlan",
                5,
            ),
            likely(
                "could not fetch rule set generation id|failed to initialize nft|unable to initialize table"
                " & !ip6tables",
                10,
            ),
        ],
        "The kernel lacks a netfilter or bridge module that Kubernetes needs, or was upgraded without a reboot. "
        "Minimal and RHEL 10 images leave these out.",
        "Install the extra modules for the running kernel and reboot. Load br_netfilter, overlay and iptable_nat "
        "through /etc/modules-load.d.",
        "ls /lib/modules/$(uname -r); modprobe -av br_netfilter overlay iptable_nat xt_conntrack",
    ),
    Cause(
        "node/in-a-container",
        Link.HOST,
        [
            sure("open /dev/kmsg & no such file|permission denied|operation not permitted"),
            likely("open /proc/sys & read-only file system|permission denied", 10),
        ],
        "The node is itself a container, such as LXC, that may not read /dev/kmsg or write to /proc/sys.",
        "Use a VM. Or make the container privileged, pass /dev/kmsg in, and mount /proc and /sys writable.",
        "systemd-detect-virt; ls -l /dev/kmsg",
    ),
    Cause(
        "node/cpu-too-old",
        Link.HOST,
        [sure("cpu does not support x86-64-v2|cpu does not support x86-64-v3|microarchitecture support")],
        "The node's CPU lacks instructions that the image was built for. Mostly the hypervisor hides them, by its "
        "CPU model or a compatibility mode.",
        "Give the VM the host's CPU type or a higher EVC level, and power it off and on.",
        "/lib64/ld-linux-x86-64.so.2 --help | grep x86-64-v",
        Nature.LASTING,
    ),
    Cause(
        "node/no-default-route",
        Link.NETWORK,
        [sure("no default routes found|unable to select an ip from default routes|unable to find default route")],
        "The node has no default route, from which Kubernetes takes its address and which service traffic needs.",
        "Give the node a gateway. An isolated node needs a default route all the same, through a dummy interface if "
        "need be.",
        "ip route show default",
    ),
    Cause(
        "node/address-not-local",
        Link.HOST,
        [
            likely("bind: cannot assign requested address & !ipv6|listen tcp6|listen udp6", 15),
            likely("not found in the host's network interfaces|failed to validate nodeip", 15),
            likely("failed to get node address from cloud provider that matches ip", 5),
        ],
        "A component is told to use an address that the node does not have: the address changed, or it is a public "
        "one behind NAT.",
        "Set node-ip or internal_address to an address of one of the node's interfaces, and keep that address fixed.",
        "ip -br address",
    ),
    Cause(
        "node/busy-port",
        Link.HOST,
        [
            # RKE's port check says so for every node that is already in the cluster.
            sure("bind: address already in use|port is already allocated & !port-listener"),
            possible("bind: address already in use|port is already allocated & port-listener & !warn|warning", 15),
            likely("didn't have free ports for the requested pod ports & ingress|svclb|traefik"),
            likely("is already in use & port 80|port 443", 10),
        ],
        "Another program holds a port that the node needs: an earlier Kubernetes, a server and an agent on one "
        "machine, or a web server on 80 or 443.",
        "Stop and remove that program. Run either the server or the agent service on a node, not both.",
        "ss -ltnp",
    ),
    Cause(
        "node/cloned-identity",
        Link.HOST,
        [sure("peer names collision")],
        "Two nodes share one identity, as clones of a template that kept its machine id do. They may get one MAC for "
        "the overlay, or one DHCP address.",
        "Empty /etc/machine-id in the template. On each clone, make a new one and reboot.",
        "cat /etc/machine-id /sys/class/dmi/id/product_uuid",
    ),
)
