---
argument_specs:
  main:
    short_description: Register a host with a custom Rancher cluster
    version_added: 1.0.0
    author: The drover.rancher maintainers
    description:
      - Registers each host that is not a node yet, waits for it to join, and removes those that are named for deletion.
      - Needs root on the host. Sets C(node_register_result) to the first result of M(drover.rancher.node_register).
    options:
      node_register_spec:
        description: The cluster file; only C(name) is required. By default C(rancher_cluster).
        type: raw
      node_register_site:
        description: Settings beneath it. By default C(rancher_site).
        type: raw
      node_register_pool:
        description: The host's pool. By default the one whose C(group) holds the host, or whose C(vms) name it.
        type: str
      node_register_roles:
        description: Roles in place of the pool's. With neither pools nor roles, all three.
        type: list
        elements: str
      node_register_labels:
        description: Labels on top of the pool's.
        type: dict
      node_register_taints:
        description: Taints in place of the pool's.
        type: list
        elements: raw
      node_register_address:
        description: The address for cluster traffic. By default that of the interface, else of the default route.
        type: str
      node_register_interface:
        description: The interface for cluster traffic. By default C(network.interface).
        type: str
      node_register_vm:
        description: The instance UUID of a VM that the role C(node_vm) cloned.
        type: str
      node_register_rancher_url:
        description: Rancher's address, for the controller. By default C(rancher_url), then E(RANCHER_URL).
        type: str
      node_register_rancher_token:
        description: Its bearer token. By default C(rancher_token), then E(RANCHER_TOKEN).
        type: raw
      node_register_rancher_ca_path:
        description: Its CA, on the controller. By default C(rancher_ca_path), then E(RANCHER_CA_PATH).
        type: str
      node_register_rancher_validate_certs:
        description: Whether the controller verifies its certificate. By default C(rancher_validate_certs), then true.
        type: raw
      node_register_wait:
        description: Wait until the node has joined. By default C(rancher_wait), then true.
        type: bool
      node_register_timeout:
        description: Seconds after which a wait gives up. By default C(rancher_timeout), then 3600.
        type: float
      node_register_install_timeout:
        description: Seconds for the agent to be installed and to call Rancher. By default 600.
        type: float
      node_register_poll_interval:
        description: The longest pause between two looks at Rancher. By default C(rancher_poll_interval), then 5.
        type: float
      node_register_skip:
        description: Ids or areas of warnings to leave out. By default C(rancher_skip).
        type: list
        elements: str
      node_register_delete:
        description: The hosts to drain and remove, as C(cluster/host). By default C(rancher_delete).
        type: list
        elements: str
