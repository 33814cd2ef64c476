---
major_changes:
  - The playbook and module ``export`` write the file of an RKE2 or K3s cluster, or an inventory of all, with the secrets in a file
    of their own. A cluster made from an export has every setting of the first.
minor_changes:
  - New keys of the cluster are ``config``, ``role_config``, ``chart_values``, ``manifests``, ``manifest_files``, ``hardened``,
    ``pod_security``, ``audit_policy``, ``labels``, ``annotations`` and ``members``. Others are under ``rancher``, ``registries``,
    ``network``, ``upgrade`` and ``etcd.s3``.
  - New keys of a pool are ``config``, ``cloud_config``, ``cloud_config_file``, ``disk_mb``, ``extra_disks_gb``, ``tags``, ``vapp``,
    ``health_check`` and ``autoscaler``. ``min`` and ``max`` now work on RKE2 and K3s.
  - A setting may stay in the overrides. Moving it to its key changes nothing.
  - A missing VM folder is made, which needs the privilege ``Folder.Create``. The preflight no longer refuses it.
  - cluster_info - the file of an adopted pool has its cloud-config under ``cloud_config``, and no longer pinned by an override.
bugfixes:
  - With a pod security template, a run no longer reports a change each time for the file and the argument that Rancher adds.
  - An argument that Rancher's UI keeps in ``machineSelectorConfig`` no longer overrules a key such as ``registries.default``. The
    next run sets the file's value there, and restarts the nodes if the two differed.
  - Reordering tags or vApp properties, or changing a field that the driver does not read, no longer replaces VMs.
