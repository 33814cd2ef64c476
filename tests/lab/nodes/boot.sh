#!/bin/sh
# boot.sh FOLDER KUBERNETES COMMAND...: process 1 of a node, in its new namespaces. KUBERNETES is the folder of those
# programs, or empty. COMMAND drops rights and starts systemd.
set -e
folder=$1 KUBERNETES=$2
shift 2
cd "$folder/root"

mount -t proc proc proc
# Of the kernel's settings, only the network's are the node's own.
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
if [ -n "$KUBERNETES" ]; then
    # The kubelet insists on these values, and a node must not set the host's.
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        file=$folder/$(basename "${setting%=*}")
        echo "${setting#*=}" > "$file"
        mount --bind "$file" "proc/sys/${setting%=*}"
    done
    # An overlay, as a container's root is, cannot lie on an overlay.
    for place in var/lib/rancher var/lib/kubelet; do
        mkdir -p "$folder/$place" "$place"
        mount --bind "$folder/$place" "$place"
    done
    mkdir -p opt/kubernetes
    mount --bind -o ro "$KUBERNETES" opt/kubernetes
fi
if [ -e proc/sysrq-trigger ]; then mount --bind /dev/null proc/sysrq-trigger; fi
if [ -e proc/swaps ]; then
    head -n 1 /proc/swaps > "$folder/swaps"
    mount --bind "$folder/swaps" proc/swaps
fi
mount -t sysfs -o ro sysfs sys
# Its links and its own firmware, in place of the host's devices.
mount --bind sys/class/net "$folder/class/net"
mount --rbind "$folder/class" sys/class
mount -o remount,bind,ro sys/class
mount -t cgroup2 cgroup2 sys/fs/cgroup

mount -t tmpfs -o mode=755 dev dev
for device in null zero full random urandom tty; do cp -a "/dev/$device" dev/; done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
if [ -n "$KUBERNETES" ]; then cp -a /dev/null dev/kmsg; fi

mount -t tmpfs -o mode=755 run run
mkdir run/host
# systemd learns here that it is in a container. cloud-init would see `container=` in the environment, and believe it.
echo lab > run/host/container-manager
if [ -n "$LAB_CACHE" ]; then
    mkdir run/host/cache
    mount --bind "$LAB_CACHE" run/host/cache
fi

pivot_root . mnt
umount -l /mnt
if [ -n "$KUBERNETES" ]; then mount --make-rshared /; fi
exec env -i "$@"
