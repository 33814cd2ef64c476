---
major_changes:
  - >-
    The playbooks and modules ``status``, ``snapshot``, ``restore``, ``rotate`` and ``replace_node`` work on any RKE2 or K3s cluster, and
    have job templates in ``examples/awx``.
minor_changes:
  - create - the groups ``rancher_wave_1`` and so on change a fleet in order, and a failure stops the later waves.
  - cluster - the keys under ``upgrade`` set the concurrency and the drain. An upgrade succeeds once every kubelet reports the new version.
  - cluster - a change is refused while a restore, a rotation or the replacement of a node is under way.
  - cluster_info - lists the etcd snapshots.
breaking_changes:
  - >-
    cluster - a new RKE2 or K3s cluster drains each node before an upgrade. Existing clusters keep their setting. For the old behaviour,
    set ``drain`` to false under ``upgrade.control_plane`` and ``upgrade.workers``.
  - >-
    preflight - an upgrade is refused if the cluster is not healthy, or a disruption budget would block a drain. To go ahead, put
    ``rancher/not-ready`` or ``rancher/drain-blocked`` in ``rancher_skip``.
