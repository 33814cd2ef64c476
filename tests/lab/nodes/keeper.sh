#!/bin/sh
# keeper.sh FOLDER CGROUP: holds a site's namespaces until its input closes, as it does when the owner ends or is killed.
# The holder is process 1 of the site, so the kernel ends all the rest with it, and every mount and link goes too.
unshare --net --mount --pid --ipc --fork --mount-proc sh -ec '
    mount -t tmpfs -o mode=700 disks "$0/disks"
    mount -t tmpfs shm /dev/shm
    for file in hosts resolv.conf ssh/ssh_config; do
        if [ -e "/etc/$file" ]; then mount --bind "$0/${file#*/}" "/etc/$file"; fi
    done
    if [ -d ~root/.ssh ]; then mount -t tmpfs keys ~root/.ssh; fi
    ip -batch "$0/links"
    echo 0 > /proc/sys/net/ipv4/ip_forward
    echo ready
    exec env --ignore-signal=CHLD cat
' "$1"
find "$2" -depth -type d -delete
rm -rf "$1"
