---
argument_specs:
  main:
    short_description: Check the hosts of a cluster, and the network paths between them
    version_added: 1.0.0
    author: The drover.rancher maintainers
    description:
      - Changes nothing. Prints the findings, sets C(node_check_result), and fails every host of a cluster that has an
        error.
      - Needs become and the linear strategy.
    options:
      node_check_spec:
        description: The cluster file. By default C(rancher_cluster).
        type: raw
      node_check_site:
        description: Settings beneath it. By default C(rancher_site).
        type: raw
      node_check_pool:
        description: This host's pool. By default the one whose group or VMs hold it; with none, every role is checked.
        type: str
      node_check_hosts:
        description: The inventory names of all the cluster's nodes. By default those of its pools.
        type: list
        elements: str
      node_check_rancher_url:
        description: Rancher's server-url. By default C(rancher_url), then E(RANCHER_URL).
        type: str
      node_check_vcenter:
        description: The host of vCenter, for NO_PROXY. By default C(vmware_host), then E(VMWARE_HOST).
        type: str
      node_check_parts:
        description: The node checks, the path check, or by default both.
        type: list
        elements: str
        choices: [node, path]
      node_check_skip:
        description: Ids and areas to leave out. By default C(rancher_skip).
        type: list
        elements: str
      node_check_offline:
        description: Call neither Rancher, a registry nor DNS. By default C(rancher_offline).
        type: bool
      node_check_timeout:
        description: Seconds to wait for any one answer. By default C(rancher_probe_timeout), then 5.
        type: float
      node_check_members:
        description:
          - A list of the node names, machine names and addresses that Rancher has for this cluster.
          - Without it, any host that is registered with this Rancher counts as a member.
        type: raw
      node_check_cacerts:
        description: Rancher's setting C(cacerts). By default the CA that the server offers to the node.
        type: str
      node_check_kubernetes_version:
        description: The version that the cluster will run. By default the cluster file's.
        type: str
      node_check_prepared:
        description: The node role runs between the two parts, so clock skew only warns until it has.
        type: bool
