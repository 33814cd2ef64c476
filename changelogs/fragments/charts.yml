---
breaking_changes:
  - >-
    cluster - adding ``vsphere.cloud_provider`` to a running cluster is refused
    (``vsphere/cannot-change``). Keep in the file what the cluster has.
  - >-
    cluster - changing ``network.interface`` of a K3s cluster is refused, because it moves the address of etcd.
    Keep the value that the cluster has.
  - >-
    cluster - changing ``network.mtu`` of canal or Calico, or ``network.interface`` of canal, is refused on RKE1, which
    restarts no pod for it. Make the change in Rancher, restart the CNI's DaemonSet, and then edit the file.
  - >-
    cluster, preflight - an RKE2 or K3s file in which every control plane pool has a taint that keeps out the CNI's Helm
    jobs or CoreDNS is refused (``node/control-plane-tainted``). Use ``CriticalAddonsOnly``; for a cluster that already
    runs so, list the id in ``rancher_skip``.
bugfixes:
  - >-
    cluster - Rancher's driver dials a vCenter on the port that was given, and not on 443. Existing pools keep their VMs, and
    get a warning until their ``revision`` changes.
  - >-
    cluster - after a change that restarts nodes, the wait no longer ends in the seconds before Rancher notices the restart.
    On Rancher 2.15 it also waits until the UI shows the cluster as Active.
  - >-
    cluster - on RKE2, a change of Cilium's encryption, MTU or interface, of canal's MTU or interface, or of flannel's MTU
    restarts the CNI's pods. Before, turning on Cilium's encryption left traffic in clear until they restarted by chance.
    If the file has one of these settings, the next run restarts those pods once, and no node.
  - >-
    cluster - RKE2's flannel runs on tainted pools, and Cilium's operator on etcd nodes. Cilium's operator and Calico's
    Typha tolerate the taints of the control plane's pools. The next run restarts once the pods of flannel, Cilium's
    operator and, with a tainted control plane, Calico's Typha and controllers.
  - >-
    cluster - IPv6 ranges set Rancher's ``stackPreference`` and K3s's ``flannel-ipv6-masq``. The next run of such a cluster
    may restart RKE2 or K3s, node by node.
  - >-
    cluster - ``etcd.retention`` counts in S3 too, on Rancher 2.14 and later; an older Rancher gets a warning. With
    ``etcd.s3`` and a retention other than 5, the next run restarts RKE2 or K3s on the etcd nodes.
  - >-
    cluster - a proxy, registry or S3 endpoint that is added together with its CA or ``hosts`` entry is applied after the
    VMs are replaced. Before, the old nodes failed on it and the roll never began.
  - >-
    cluster - removing a dead etcd node together with other dead nodes or pools no longer waits for ever.
  - >-
    node_proxy - a proxy that is removed also leaves ``/etc/systemd/system/rancher-system-agent.env``. Where version
    1.0.0 removed one, delete its lines from that file and restart ``rancher-system-agent``.
  - >-
    docs - the example override is ``ingress-controller: none``. With ``disable: [rke2-ingress-nginx]``, a new cluster
    of RKE2 1.36 gets Traefik.
minor_changes:
  - >-
    cluster - the plan says when the CNI's pods will restart (``cni/restarts``), when a new MTU needs a reboot
    (``cni/old-mtu``), and when no etcd snapshot will outlast a roll (``etcd/snapshots-not-kept``).
