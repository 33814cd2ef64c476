---
argument_specs:
  main:
    short_description: Serve cloud-config to nodes from a private nginx instance
    version_added: 1.0.0
    author: The drover.rancher maintainers
    description:
      - Publishes documents at unguessable, stable URLs, for the node networks and the controller only.
      - Fetches each URL back from the controller and compares it, then sets the fact C(cloud_config_server_urls).
    options:
      cloud_config_server_state:
        description: With V(absent), the named documents are removed, and with the last one the whole instance.
        type: str
        choices: [present, absent]
        default: present
      cloud_config_server_host:
        description: The inventory host that serves. By default C(guest.server) of the cluster file, or the play's host.
        type: str
      cloud_config_server_base_url:
        description: The URL under which nodes fetch. By default C(guest.base_url) of the cluster file.
        type: str
      cloud_config_server_allow:
        description: The networks of the nodes. By default C(network.node_cidrs) of the cluster file.
        type: list
        elements: str
      cloud_config_server_documents:
        description:
          - A list of mappings with C(name) and C(content). By default the cloud-config of the cluster file.
          - The module checks its shape, because the messages of role validation can quote a value.
        type: raw
      cloud_config_server_controller_networks:
        description: Networks that the controller may come from. When empty, its present address is let in.
        type: list
        elements: str
        default: []
      cloud_config_server_become:
        description: Whether to work as root. By default true, unless the server is the controller itself.
        type: bool
      cloud_config_server_service:
        description: How nginx runs. V(auto) means V(systemd) for root on a machine that runs systemd.
        type: str
        choices: [auto, systemd, process]
        default: auto
      cloud_config_server_dir:
        description:
          - The instance's folder on the server.
          - By default C(/var/lib/drover-cloud-config) for root, and C(~/.local/state/drover-cloud-config) for others.
        type: str
      cloud_config_server_user:
        description: As root, the user of nginx's workers. By default the first of C(nginx), C(www-data) and C(nobody).
        type: str
      cloud_config_server_tls_cert:
        description: A PEM file on the server with the certificate and its chain.
        type: str
      cloud_config_server_tls_key:
        description: A PEM file on the server with the certificate's key.
        type: str
      cloud_config_server_fetch_back:
        description: Whether the controller fetches and compares the documents.
        type: bool
        default: true
      cloud_config_server_ca_path:
        description: A PEM file on the controller with further CAs to trust when it fetches.
        type: str
      cloud_config_server_validate_certs:
        description: Whether the controller verifies the server's certificate when it fetches.
        type: bool
        default: true
      cloud_config_server_listen:
        description: The addresses to listen on. By default the loopback address of the base URL, or else all.
        type: list
        elements: str
        default: []
      cloud_config_server_port:
        description: The port to listen on, when a reverse proxy makes it differ from that of the base URL.
        type: raw
      cloud_config_server_path_prefix:
        description: The path that requests arrive under, when a reverse proxy makes it differ from the base URL's.
        type: str
      cloud_config_server_trusted_proxies:
        description: Addresses or networks of reverse proxies in front, whose C(X-Forwarded-For) header is believed.
        type: list
        elements: str
        default: []
