---
argument_specs:
  main:
    short_description: Check a cluster file and its site before anything is built
    version_added: 1.0.0
    author: The drover.rancher maintainers
    description:
      - Checks the clusters of all the play's hosts in one task, so that a login which they share is tried once.
      - Sets the fact C(preflight_result) on each host, and fails the hosts whose cluster has an error.
      - Needs the linear strategy.
    options:
      preflight_spec:
        description: The cluster file. By default C(rancher_cluster).
        type: raw
      preflight_site:
        description: Settings beneath it. By default C(rancher_site).
        type: raw
      preflight_rancher_url:
        description: Rancher's address. By default C(rancher_url), then E(RANCHER_URL).
        type: str
      preflight_rancher_token:
        description: Its bearer token. By default C(rancher_token), then E(RANCHER_TOKEN).
        type: raw
      preflight_rancher_ca_path:
        description: Its CA. By default C(rancher_ca_path), then E(RANCHER_CA_PATH).
        type: str
      preflight_rancher_validate_certs:
        description: Whether to verify its certificate. By default C(rancher_validate_certs), then true.
        type: raw
      preflight_vcenter_host:
        description: By default C(vmware_host), then E(VMWARE_HOST).
        type: str
      preflight_vcenter_port:
        description: By default C(vmware_port), then E(VMWARE_PORT).
        type: raw
      preflight_vcenter_username:
        description: By default C(vmware_user), then E(VMWARE_USER).
        type: str
      preflight_vcenter_password:
        description: By default C(vmware_password), then E(VMWARE_PASSWORD).
        type: raw
      preflight_vcenter_validate_certs:
        description: By default C(vmware_validate_certs), then E(VMWARE_VALIDATE_CERTS), then true.
        type: raw
      preflight_vcenter_ca_path:
        description: By default C(vmware_ca_path), then E(VMWARE_CA_PATH).
        type: str
      preflight_aws_access_key:
        description: For EKS. By default C(aws_access_key), then E(AWS_ACCESS_KEY_ID).
        type: str
      preflight_aws_secret_key:
        description: By default C(aws_secret_key), then E(AWS_SECRET_ACCESS_KEY).
        type: raw
      preflight_offline:
        description: Judge the file alone. By default C(rancher_offline), then false.
        type: bool
      preflight_skip:
        description: Ids or areas of findings to leave out. By default C(rancher_skip).
        type: list
        elements: str
      preflight_host:
        description: The inventory host to probe from. By default C(rancher_probe_host), then the play's host.
        type: str
      preflight_timeout:
        description: Seconds that a probe waits for an answer. By default C(rancher_probe_timeout), then 5.
        type: float
