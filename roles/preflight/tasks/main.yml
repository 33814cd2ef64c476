---
# Accounts lock, so one host checks the clusters of all, and each login is tried once.
- name: Put this cluster up for checking
  no_log: true
  ansible.builtin.set_fact:
    __preflight_request:
      cluster: "{{ preflight_spec }}"
      site: "{{ preflight_site }}"
      offline: "{{ preflight_offline }}"
      skip: "{{ preflight_skip }}"
      rancher_url: "{{ preflight_rancher_url }}"
      rancher_token: "{{ preflight_rancher_token }}"
      ca_path: "{{ preflight_rancher_ca_path }}"
      validate_certs: "{{ preflight_rancher_validate_certs }}"
      vcenter_host: "{{ preflight_vcenter_host }}"
      vcenter_port: "{{ preflight_vcenter_port }}"
      vcenter_username: "{{ preflight_vcenter_username }}"
      vcenter_password: "{{ preflight_vcenter_password }}"
      vcenter_validate_certs: "{{ preflight_vcenter_validate_certs }}"
      vcenter_ca_path: "{{ preflight_vcenter_ca_path }}"
      aws_access_key: "{{ preflight_aws_access_key }}"
      aws_secret_key: "{{ preflight_aws_secret_key }}"
    __preflight_via:
      cluster: "{{ inventory_hostname }}"
      host: "{{ preflight_host }}"
      # What the inventory says of that host, so that a play's own local connection and Python do not apply to it.
      connection: "{{ __preflight_connection if preflight_host else '' }}"
      python: "{{ __preflight_python if preflight_host else '' }}"

- name: Check the clusters
  when: inventory_hostname == __preflight_peers[0] and not preflight_host
  drover.rancher.preflight: &check
    clusters: "{{ dict(__preflight_peers | zip(__preflight_peers | map('extract', hostvars, '__preflight_request'))) }}"
    timeout: "{{ preflight_timeout }}"
  register: __preflight_here
  failed_when: __preflight_here.clusters is not defined

- name: Check the clusters from the probe host
  when: inventory_hostname == __preflight_peers[0] and preflight_host | length > 0
  delegate_to: "{{ preflight_host or 'localhost' }}"
  vars:
    ansible_connection: "{{ hostvars[inventory_hostname]['__preflight_via'].connection or 'local' }}"
    ansible_python_interpreter: "{{ hostvars[inventory_hostname]['__preflight_via'].python }}"
  drover.rancher.preflight: *check
  register: __preflight_there
  failed_when: __preflight_there.clusters is not defined

- name: Take this cluster's findings
  ansible.builtin.set_fact:
    preflight_result: >-
      {{ hostvars[__preflight_peers[0]]['__preflight_there' if preflight_host else '__preflight_here']
         ['clusters'][inventory_hostname] | default({}) }}

- name: Stop at an error
  when: preflight_result.findings is not defined or __preflight_errors | length > 0
  ansible.builtin.fail:
    msg: >-
      {{ 'The preflight found what cannot work (' ~ __preflight_errors | join(', ') ~ '); the findings and fixes are above.'
         if preflight_result.findings is defined else 'The preflight did not run; its error is above.' }}
