#!/bin/sh
# boot.sh FOLDER COMMAND...: process 1 of a node, in its new namespaces. COMMAND drops rights and starts systemd.
set -e
folder=$1
shift
cd "$folder/root"

mount -t proc proc proc
# Of the kernel's settings, only the network's are the node's own.
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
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

mount -t tmpfs -o mode=755 run run
mkdir run/host
# systemd learns here that it is in a container. cloud-init would see `container=` in the environment, and believe it.
echo lab > run/host/container-manager

pivot_root . mnt
umount -l /mnt
exec env -i "$@"
