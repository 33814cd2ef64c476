---
bugfixes:
  - Masking a cloud-config with private files takes memory in proportion to its size. One of 1 MiB ran out of memory.
  - cluster_info - the ``notes`` of an export or a conversion name each live setting that the file lacks.
  - cluster_info - a converted RKE1 cluster passes preflight, and keeps a disabled ingress, disabled snapshots, and the
    ``hosts`` and ``ca_certs`` of a cloud-config of ours.
security_fixes:
  - Text in ``rancher_overrides`` and ``machine_overrides``, or in their place in Rancher, is masked in diffs, errors and
    exports unless its field is known to be harmless. Before, only names that sounded secret were.
breaking_changes:
  - A value that holds the mask ``********`` is refused, also inside a URL, a cloud-config or a manifest. Export with
    ``reveal=true`` to get a file for ``create``. If a line of yours has exactly eight stars, use another number.
  - An override that disagrees with a key of the file, or with an option of ``machine_config`` or ``node_template``, is
    refused. Remove the key to keep the cluster as it is. For a key under the cluster's ``vsphere``, move the override's value
    to the pool's own ``vsphere``.
  - A new ``machine_overrides.cloudConfig`` that lacks the file's proxy, CAs or hosts is refused. Move its settings to
    ``guest.cloud_config``. Pools that already run with theirs keep it.
  - A Windows pool needs ``machine_overrides.cloudConfig``. To keep the VMs of an existing one, copy the text from its export.
