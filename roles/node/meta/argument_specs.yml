---
argument_specs:
  main:
    short_description: Prepare an existing host to be a cluster node
    version_added: 1.0.0
    description:
      - Sets the proxy and the hosts entries on the Debian, RHEL and SUSE families.
      - Where C(rancher_cluster) is defined, they default to that cluster's.
    author:
      - The drover.rancher maintainers (@drover)
    options:
      node_state:
        description: V(absent) undoes everything that the role did.
        type: str
        choices: [present, absent]
        default: present
      node_root:
        description: The folder to treat as C(/). Under any other root, no service is reloaded or restarted.
        type: str
        default: /
      node_restart_services:
        description:
          - Restart the running services whose settings changed, on one host at a time. Nodes are not drained.
          - Otherwise the role names the services.
        type: bool
        default: false
      # The three that may hold a password are raw: a failed conversion would quote the value.
      node_proxy_http:
        description:
          - The proxy for HTTP. The default is the cluster's.
          - With neither this nor O(node_proxy_https), our proxy settings are removed.
        type: raw
        no_log: true
      node_proxy_https:
        description: The proxy for HTTPS. The default is the cluster's, or O(node_proxy_http) where that is set apart.
        type: raw
        no_log: true
      node_proxy_password:
        description: The password at the proxy, as typed, for an address that holds none.
        type: raw
        no_log: true
      node_proxy_username:
        description: The user name at the proxy, as typed, for an address that holds none.
        type: str
      node_proxy_no_proxy:
        description: What to reach directly, as a list or a comma-separated string. The default is the cluster's list.
        type: raw
      node_proxy_consumers:
        description: Which consumers get the proxy, as in M(drover.rancher.node_proxy). Empty means all.
        type: list
        elements: str
        default: []
      node_hosts_entries:
        description:
          - A mapping of each name to its address. The default is the cluster's C(hosts).
          - Entries of earlier runs that it no longer lists are removed.
        type: dict
