---
cluster_spec: "{{ rancher_cluster }}"
# Not `default`: before ansible-core 2.19 it would drop the whole site for one undefined variable inside it.
cluster_site: "{{ rancher_site if query('ansible.builtin.varnames', '^rancher_site$') else {} }}"
cluster_state: present
cluster_stage: all
cluster_vms: {}
cluster_own_nodes: {}

cluster_rancher_url: "{{ rancher_url | default('') }}"
cluster_rancher_token: "{{ rancher_token | default('') }}"
cluster_rancher_ca_path: "{{ rancher_ca_path | default('') }}"
cluster_rancher_validate_certs: "{{ rancher_validate_certs | default('') }}"
cluster_vcenter_host: "{{ vmware_host | default('') }}"
cluster_vcenter_port: "{{ vmware_port | default('') }}"
cluster_vcenter_username: "{{ vmware_user | default('') }}"
cluster_vcenter_password: "{{ vmware_password | default('') }}"
cluster_vcenter_validate_certs: "{{ vmware_validate_certs | default('') }}"
cluster_vcenter_ca_path: "{{ vmware_ca_path | default('') }}"
cluster_watch_vms: "{{ rancher_watch_vms | default('') }}"
cluster_aws_access_key: "{{ aws_access_key | default('') }}"
cluster_aws_secret_key: "{{ aws_secret_key | default('') }}"

# An AWX survey sends a blank for no answer, which may arrive as null. `default` with true would drop a false or a 0 too.
cluster_wait: "{{ rancher_wait if rancher_wait | default(none) not in ['', none] else true }}"
cluster_timeout: "{{ rancher_timeout if rancher_timeout | default(none) not in ['', none] else 3600 }}"
cluster_poll_interval: "{{ rancher_poll_interval if rancher_poll_interval | default(none) not in ['', none] else 5 }}"
cluster_skip: "{{ rancher_skip | default([], true) }}"
cluster_kubeconfig_path: "{{ rancher_kubeconfig_path | default('', true) }}"

cluster_replace: "{{ rancher_replace | default([], true) }}"
cluster_delete: "{{ rancher_delete | default([], true) }}"
cluster_moved_from: "{{ rancher_moved_from | default([], true) }}"
cluster_in_place_only: "{{ rancher_in_place_only | default(false, true) }}"
# A preview passes on each cluster's digest under a name of its own.
cluster_plan_digest: >-
  {{ lookup('ansible.builtin.vars', 'rancher_plan_digest_' ~ cluster_spec.name | default(cluster_site.name) | default('')
            | string | trim | replace('-', '_'), default='') or rancher_plan_digest | default('', true) }}
cluster_require_digest: "{{ rancher_require_digest | default(false, true) }}"
cluster_adopt: "{{ rancher_adopt | default(false, true) }}"
cluster_confirm: "{{ rancher_confirm | default([], true) }}"
