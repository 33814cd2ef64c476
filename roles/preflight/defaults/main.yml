---
preflight_spec: "{{ rancher_cluster }}"
# Not `default`: before ansible-core 2.19 it would drop the whole site for one undefined variable inside it.
preflight_site: "{{ rancher_site if query('ansible.builtin.varnames', '^rancher_site$') else {} }}"

preflight_rancher_url: "{{ rancher_url | default('') }}"
preflight_rancher_token: "{{ rancher_token | default('') }}"
preflight_rancher_ca_path: "{{ rancher_ca_path | default('') }}"
preflight_rancher_validate_certs: "{{ rancher_validate_certs | default('') }}"
preflight_vcenter_host: "{{ vmware_host | default('') }}"
preflight_vcenter_port: "{{ vmware_port | default('') }}"
preflight_vcenter_username: "{{ vmware_user | default('') }}"
preflight_vcenter_password: "{{ vmware_password | default('') }}"
preflight_vcenter_validate_certs: "{{ vmware_validate_certs | default('') }}"
preflight_vcenter_ca_path: "{{ vmware_ca_path | default('') }}"
preflight_aws_access_key: "{{ aws_access_key | default('') }}"
preflight_aws_secret_key: "{{ aws_secret_key | default('') }}"

preflight_offline: "{{ rancher_offline | default(false, true) }}"
preflight_skip: "{{ rancher_skip | default([], true) }}"
preflight_host: "{{ rancher_probe_host | default('', true) }}"
preflight_timeout: "{{ rancher_probe_timeout | default(5, true) }}"
