#!/bin/sh
# Runs once inside a new disk. Leaves it as a stock server: only sshd and the network are on.
set -e
cd /etc/systemd/system
find . -type l -delete
mkdir -p multi-user.target.wants chrony.service.d
for unit in ssh systemd-networkd; do ln -s "/lib/systemd/system/$unit.service" multi-user.target.wants/; done
for unit in systemd-binfmt.service proc-sys-fs-binfmt_misc.automount getty.target console-getty.service \
    systemd-udevd.service systemd-udev-trigger.service systemd-pstore.service systemd-random-seed.service \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount sys-fs-fuse-connections.mount \
    dev-hugepages.mount systemd-journald-audit.socket; do
    ln -s /dev/null "$unit"
done
# chronyd runs without the right to set the clock, which is the host's.
printf '[Unit]\nConditionCapability=\n' > chrony.service.d/lab.conf
echo 'DAEMON_OPTS="-x"' > /etc/default/chrony

rm -f /etc/resolv.conf /etc/ssh/ssh_host_* /var/lib/dbus/machine-id /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/99mmdebstrap
: > /etc/machine-id
echo "deb [trusted=yes] $APT_URL ./" > /etc/apt/sources.list
echo "nameserver $DNS" > /etc/resolv.conf
echo "$NAME" > /etc/hostname
printf '127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n' > /etc/hosts

if [ -z "$DATASOURCE" ]; then
    echo "127.0.1.1 $NAME" >> /etc/hosts
    useradd --create-home --shell /bin/bash --password '*' "$LOGIN"
    echo "$LOGIN ALL=(ALL) NOPASSWD:ALL" > /etc/sudoers.d/lab
    install -d -o "$LOGIN" -m 700 "/home/$LOGIN/.ssh"
    echo "$PUBLIC_KEY" > "/home/$LOGIN/.ssh/authorized_keys"
    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
    exit
fi

# A cloud image, with netplan and systemd-resolved. One datasource, so that no metadata address is ever probed.
systemctl -q enable cloud-init-local cloud-init cloud-config cloud-final systemd-resolved systemd-networkd
ln -sf ../run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
cat > /etc/cloud/cloud.cfg.d/90_lab.cfg <<END
datasource_list: [$DATASOURCE]
locale: false
growpart: {mode: "off"}
resize_rootfs: false
ssh_genkeytypes: [ed25519]
apt: {preserve_sources_list: true}
system_info:
  network: {renderers: [netplan], activators: [netplan]}
  default_user: {name: ubuntu}
END
# netplan asks udev to name the links. Nothing else needs udev here.
printf '#!/bin/sh\n' > /usr/local/bin/udevadm
# cloud-init reads neither firmware nor guestinfo in what it takes for a container.
cat > /usr/local/bin/systemd-detect-virt <<'END'
#!/bin/sh
case "$*" in *-c*) exit 1 ;; *) echo vmware ;; esac
END
chmod +x /usr/local/bin/*
# netplan matches a card by its permanent address, and a veth has only a current one.
# Waiting for an IPv6 router, which the site lacks, would add 12 s to a boot.
mkdir systemd-networkd.service.d
cat > systemd-networkd.service.d/lab.conf <<'END'
[Service]
ExecStartPre=-+/bin/sh -c 'sed -i s/^PermanentMAC/MAC/ /run/systemd/network/*.network'
ExecStartPre=-+/bin/sh -c 'sed -i "/^.Network.$/a IPv6AcceptRA=no" /run/systemd/network/*.network'
END
