---
- name: Bring the cluster to the wanted state
  drover.rancher.cluster: &arguments
    rancher_url: &url "{{ cluster_rancher_url or omit }}"
    rancher_token: &token "{{ cluster_rancher_token or omit }}"
    ca_path: &ca_path "{{ cluster_rancher_ca_path or omit }}"
    validate_certs: &validate_certs "{{ omit if cluster_rancher_validate_certs in ['', none] else cluster_rancher_validate_certs }}"
    vcenter_host: "{{ cluster_vcenter_host or omit }}"
    vcenter_port: "{{ cluster_vcenter_port or omit }}"
    vcenter_username: "{{ cluster_vcenter_username or omit }}"
    vcenter_password: "{{ cluster_vcenter_password or omit }}"
    vcenter_validate_certs: "{{ omit if cluster_vcenter_validate_certs in ['', none] else cluster_vcenter_validate_certs }}"
    vcenter_ca_path: "{{ cluster_vcenter_ca_path or omit }}"
    watch_vms: "{{ omit if cluster_watch_vms in ['', none] else cluster_watch_vms }}"
    aws_access_key: "{{ cluster_aws_access_key or omit }}"
    aws_secret_key: "{{ cluster_aws_secret_key or omit }}"
    cluster: "{{ cluster_spec }}"
    site: "{{ cluster_site or omit }}"
    state: "{{ cluster_state }}"
    wait: "{{ cluster_wait }}"
    timeout: "{{ cluster_timeout }}"
    poll_interval: "{{ cluster_poll_interval }}"
    skip: "{{ cluster_skip }}"
    replace: "{{ cluster_replace }}"
    delete: "{{ cluster_delete }}"
    moved_from: "{{ cluster_moved_from }}"
    in_place_only: "{{ cluster_in_place_only }}"
    plan_digest: "{{ cluster_plan_digest or omit }}"
    require_digest: "{{ cluster_require_digest }}"
    adopt: "{{ cluster_adopt }}"
    confirm: "{{ cluster_confirm }}"
    missing_folders: "{{ preflight_result.missing_folders | default([]) }}"
    defer_hosted: true
    stage: "{{ cluster_stage }}"
    vms: "{{ cluster_vms or omit }}"
    own_nodes: "{{ cluster_own_nodes or omit }}"
  register: __cluster_planned

- name: Publish or withdraw the cloud-config that RancherOS fetches
  when: __cluster_planned.hosting is defined
  ansible.builtin.include_role:
    name: drover.rancher.cloud_config_server
  vars:
    cloud_config_server_state: "{{ cluster_state }}"
    cloud_config_server_host: "{{ __cluster_planned.hosting.host }}"
    cloud_config_server_base_url: "{{ __cluster_planned.hosting.base_url }}"
    cloud_config_server_allow: "{{ __cluster_planned.hosting.allow }}"
    cloud_config_server_documents:
      - name: "{{ __cluster_planned.hosting.name }}"
        content: >-
          {{ cluster_spec | drover.rancher.cloud_config(cluster_site, __cluster_planned.server_url, __cluster_planned.vcenter)
             if cluster_state == 'present' else '' }}

- name: Build the cluster on the published cloud-config
  when: __cluster_planned.hosting is defined and cluster_state == 'present'
  drover.rancher.cluster:
    <<: *arguments
    cloud_config_url: "{{ cloud_config_server_urls[__cluster_planned.hosting.name] }}"
  register: __cluster_hosted

- name: Write or remove the kubeconfig
  when:
    - cluster_kubeconfig_path | length > 0
    - cluster_stage in ['all', 'finish'] or (cluster_stage == 'plan' and __cluster_planned.own_nodes is not defined)
  drover.rancher.kubeconfig:
    rancher_url: *url
    rancher_token: *token
    ca_path: *ca_path
    validate_certs: *validate_certs
    name: "{{ __cluster_planned.name }}"
    path: "{{ cluster_kubeconfig_path }}"
    state: "{{ cluster_state }}"

- name: Remember the result
  ansible.builtin.set_fact:
    cluster_result: "{{ __cluster_planned if __cluster_hosted is skipped else __cluster_hosted }}"
