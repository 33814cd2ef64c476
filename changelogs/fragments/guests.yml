---
bugfixes:
  - On Python 3.13, a private CA without the key usage extension, as a plain ``openssl req -x509`` makes it, was refused for
    Rancher, vCenter, cloud-config URLs and proxies. All clients now verify as curl does, and take an issuing CA alone.
  - Rancher's certificate is also verified by the system's CAs when no CA file is given.
  - "``proxy_host`` for vCenter works with pyvmomi 8.0.3."
  - With ``guest.ntp``, new nodes on Rocky and AlmaLinux keep a working chrony under cloud-init before 24.4.
  - At first boot, apt and dnf reach the mirrors under ``no_proxy`` directly. An RKE1 node template whose cloud-config names
    such a mirror is updated once, for new nodes only.
  - New VMs of ``count`` pools get forwarding that wicked keeps, the kernel modules, iptables and AppArmor's parser, and have
    nm-cloud-setup disabled. Existing pools keep their cloud-config; change ``revision`` to give an RKE2 or K3s pool the new one.
  - VMs that are cloned from a SUSE template keep their name servers.
  - "``create`` retries the first login to a new VM, and waits for its cloud-init without Python."
  - A node whose Python is older than 3.9 gets an error that says so.
  - The pinned host key of a cloned VM is enforced also where ``host_key_checking`` is off, as under AWX. In your own playbooks,
    pass ``host_vars.ansible_ssh_host_key_checking`` to ``add_host`` too.
  - On SL Micro and other read-only roots, the node modules name the packages that the image lacks, also in check mode.
  - nodes inventory plugin - no longer imports ``ansible.utils.unsafe_proxy`` on ansible-core 2.19 and later.
  - cluster - returns ``findings`` also when it defers to the hosting of a cloud-config or to the plan of the VMs.
  - The vCenter login, its TLS settings and the consent in the ``cluster_*`` variables also apply when ``create`` and ``destroy``
    clone and delete VMs.
minor_changes:
  - On new VMs of ``count`` pools, a running firewalld is opened for the cluster, unless the template or your cloud-config has
    set it up.
