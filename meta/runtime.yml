---
requires_ansible: ">=2.16.0"
action_groups:
  rancher:
    - cloud_credential
    - cluster
    - cluster_info
    - diagnose
    - eks_cluster
    - export
    - kubeconfig
    - machine_config
    - node_pool
    - node_register
    - node_template
    - preflight
    - registration_info
    - replace_node
    - restore
    - rotate
    - snapshot
    - status
  vsphere:
    - vsphere_guestinfo
    - vsphere_guestinfo_info
    - vsphere_vms
