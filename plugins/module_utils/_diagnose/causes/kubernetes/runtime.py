"""Docker, containerd and runc on the node."""

from __future__ import annotations

from ..cause import REFUSED, TIMEOUT, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "runtime/docker-start-failed",
        Link.RUNTIME,
        [
            likely(
                "job for docker.service failed|failed to start docker application container engine"
                "|docker.service: failed with result"
            ),
            likely(
                "failed to start daemon|error starting daemon|unable to configure the docker daemon with file"
                " & !daemon creation failed"
            ),
        ],
        "Docker does not start. After Rancher's driver has configured it, the usual reasons are a storage driver "
        "that the kernel or this Docker lacks, or an option that is also in daemon.json.",
        "Read Docker's journal. Set the engine's storage driver to overlay2, and keep each option in one place.",
        "journalctl -u docker -n 50 --no-pager; cat /etc/docker/daemon.json",
        echo=True,
    ),
    Cause(
        "runtime/storage-driver",
        Link.RUNTIME,
        [
            sure(
                "snapshotter cannot be enabled|error initializing graphdriver|not supported as upperdir"
                "|does not support d_type|failed to find snapshotter"
            ),
            likely(
                "failed to mount overlay|failed to mount rootfs component|error creating overlay mount"
                " & !no space left",
                10,
            ),
            likely("failed to get rootfs info & could not find device|cannot find filesystem info", 10),
        ],
        "The runtime's storage driver does not work on this file system or kernel. overlayfs fails on NFS, older "
        "ZFS, another overlay, and XFS without ftype=1.",
        "Put /var/lib/rancher or /var/lib/docker on local ext4 or XFS, and use overlay2 in Docker.",
        "findmnt -T /var/lib/rancher; findmnt -T /var/lib/docker; grep overlay /proc/filesystems",
    ),
    Cause(
        "runtime/docker-version",
        Link.RUNTIME,
        [
            # RKE only warns when it is told to ignore the version.
            sure("unsupported docker version found & !warn|warning"),
            sure("minimum supported api version|maximum supported api version"),
        ],
        "The node's Docker is a version that this RKE or Kubernetes release does not support.",
        "Install a version from Rancher's support matrix and hold it there. ignore_docker_version lifts RKE's check, "
        "but not a mismatch of the API.",
        "docker version",
        Nature.LASTING,
    ),
    Cause(
        "runtime/docker-down",
        Link.RUNTIME,
        [
            likely(
                "cannot connect to the docker daemon|is the docker daemon running & !permission denied|ssh: rejected"
                "|ssh: handshake"
            ),
            likely("docker: command not found|docker: not found"),
        ],
        "Docker is not running on the node, or was never installed there.",
        "Install and start Docker. Rancher's install script needs a way out to its package source, and must know the "
        "node's release.",
        "systemctl status docker; docker info",
    ),
    Cause(
        "runtime/containerd-down",
        Link.RUNTIME,
        [
            likely(f"containerd.sock|cri-dockerd.sock|dockershim.sock & {REFUSED}|no such file|{TIMEOUT}"),
            likely("containerd exited|waiting for containerd startup|container runtime is down"),
            likely("unknown service runtime.v1|unknown service runtime.v1alpha2|failed to load toml", 10),
            likely("transport is closing|ttrpc: closed & sandbox|container & !etcd"),
            likely("failed to get sandbox runtime|no runtime for & is configured"),
            likely(
                "failed to run kubelet|command failed & validate service connection|validate cri v1 runtime api"
                "|failed to get docker version"
            ),
        ],
        "The container runtime does not answer on its socket: it crashed, its configuration or template is broken, "
        "or the client asks at another socket.",
        "Read containerd's log, and remove a config.toml.tmpl that was written for another version. RKE2 and K3s "
        "listen at /run/k3s/containerd/containerd.sock.",
        "tail -n 50 /var/lib/rancher/*/agent/containerd/containerd.log",
        Nature.NOISE,
    ),
    Cause(
        "runtime/hung",
        Link.RUNTIME,
        [
            likely("pleg is not healthy & last seen active", 10),
            likely("failed to reserve sandbox name|failed to reserve container name"),
            likely("operation timeout: context deadline exceeded & sandbox|container|docker"),
            likely(
                "deadlineexceeded & from runtime service failed|failed to create pod sandbox & !dial tcp|pull|network"
            ),
        ],
        "The container runtime answers the kubelet too slowly or not at all: one container hangs, or the node's disk "
        "or CPU is overloaded.",
        "Find the container whose inspection hangs and remove it, or restart the runtime. Lower the node's load.",
        "time crictl ps -a; uptime",
    ),
    Cause(
        "runtime/cgroup-driver",
        Link.RUNTIME,
        [sure("is different from docker cgroup driver|expected cgroupspath to be of format")],
        "The kubelet and the container runtime use different cgroup drivers.",
        "Give both the same one, which on a systemd host is systemd: native.cgroupdriver in Docker, SystemdCgroup in "
        "containerd, cgroup-driver in the kubelet.",
        "docker info | grep -i cgroup; grep -r SystemdCgroup /etc/containerd /var/lib/rancher/*/agent/etc/containerd",
        Nature.LASTING,
    ),
    Cause(
        "runtime/cgroup-version",
        Link.HOST,
        [
            sure(
                "cgroup subsystem not mounted|cgroup mountpoint does not exist|cannot find cgroup mount destination"
                "|not run on a host using cgroup v1"
            ),
            likely(
                "mountpoint for cpu not found|unable to find cgroup mountpoint"
                "|failed to find subsystem mount for required subsystem",
                5,
            ),
        ],
        "The node's cgroup version does not suit this release: old Kubernetes and Docker need v1, and the newest "
        "Kubernetes wants v2.",
        "Use a release that fits the OS, or boot with systemd.unified_cgroup_hierarchy set to 0 for v1 or 1 for v2.",
        "stat -fc %T /sys/fs/cgroup",
    ),
    Cause(
        "runtime/no-apparmor-parser",
        Link.RUNTIME,
        [
            sure("apparmor_parser & executable file not found|no such file|permission denied"),
            likely("apparmor failed to apply profile|profile could not be loaded & apparmor", 5),
        ],
        "The kernel has AppArmor on, but the runtime cannot run apparmor_parser, so it creates no container.",
        "Install apparmor-parser (apparmor on Debian and Ubuntu), and restart the service.",
        "cat /sys/module/apparmor/parameters/enabled; command -v apparmor_parser",
    ),
    Cause(
        "runtime/selinux",
        Link.RUNTIME,
        [
            sure("failed to apply container_runtime_exec_t|failed to find the k3s-selinux policy"),
            likely(
                "is not running in context 'container_runtime_t'|selinux relabeling of"
                "|write /proc/self/attr/keycreate|failed to set /proc/self/attr/keycreate",
                10,
            ),
            likely(
                "avc: denied & container_t|container_runtime_t|rke2_service_t|rke2_service_db_t|spc_t & !permissive=1"
            ),
            likely("requires: container-selinux|nothing provides container-selinux"),
        ],
        "SELinux is enforcing, and the policy for the runtime is missing or does not fit.",
        "Install container-selinux and rke2-selinux or k3s-selinux before the distribution, set `selinux: true`, and "
        "reboot.",
        "getenforce; rpm -qa '*-selinux'; ausearch -m avc -ts recent",
    ),
    Cause(
        "runtime/exec-denied",
        Link.RUNTIME,
        [
            likely(
                "fork/exec|exec & operation not permitted|permission denied & var/lib/rancher|opt/cni|containerd|runc"
                "|kubelet|rancher-system-agent",
                15,
            ),
            likely("k3s-server|k3s-agent & executable file not found", 5),
            likely("error during container init|failed to extract layer & operation not permitted & !sysctl", 5),
        ],
        "The node forbids running the distribution's programs: fapolicyd denies them, or their file system is "
        "mounted noexec, as on hardened images.",
        "Allow /var/lib/rancher, /opt/cni, /run/k3s and /var/lib/kubelet in fapolicyd's rules, and mount them "
        "without noexec.",
        "systemctl is-active fapolicyd; findmnt -T /var/lib/rancher",
    ),
    Cause(
        "runtime/mount-not-shared",
        Link.RUNTIME,
        [sure("is not a shared mount|is not a shared or slave mount")],
        "A directory that the kubelet or the CNI passes to containers lies on a mount without shared propagation.",
        "Run `mount --make-rshared /` at each boot, and remove MountFlags=slave from Docker's unit.",
        "findmnt -o TARGET,PROPAGATION /; systemctl show docker -p MountFlags",
    ),
    Cause(
        "runtime/path-read-only",
        Link.RUNTIME,
        [
            likely(
                "error while creating mount source path|failed to mkdir|failed to generate spec"
                " & read-only file system|permission denied",
                10,
            )
        ],
        "The runtime cannot make a directory on the host: Docker came as a snap, or that part of the OS is read-only.",
        "Install Docker from packages. On an immutable OS, point prefix_path or the volume plugin directory at a "
        "writable place.",
        "snap list docker; findmnt -O ro",
    ),
    Cause(
        "runtime/container-start-failed",
        Link.RUNTIME,
        [
            possible(
                "oci runtime create failed|oci runtime start failed|failed to create shim task"
                "|failed to create containerd task|runc create failed|starting container process caused"
                "|runcontainererror & !context canceled",
                10,
            )
        ],
        "runc could not start a container. The end of the line says why; a runc or libseccomp that is too old for "
        "the image or the kernel is common.",
        "Update the runtime and the kernel, and check the container's command, mounts and limits.",
        "runc --version; uname -r; dmesg | tail -n 20",
        echo=True,
    ),
)
