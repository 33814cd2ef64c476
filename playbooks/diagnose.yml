---
- name: Diagnose each Rancher cluster, a bundle or a log
  # A slice of an AWX job may hold none of the group's hosts, and then has nothing to do.
  hosts: >-
    {{ 'rancher_clusters' if groups.get('rancher_clusters') or ('rancher_clusters' in groups and rancher_cluster is undefined
       and rancher_name is undefined and rancher_log is undefined and rancher_bundle is undefined) else 'localhost' }}
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    # An AWX survey gives an empty text for a question that was left open.
    __saved: "{{ (rancher_log | default('', true) ~ rancher_bundle | default('', true)) | length > 0 }}"
    __has_file: "{{ query('ansible.builtin.varnames', '^rancher_cluster$') | length > 0 }}"
    # A log comes from one cluster, and among several nothing says which: --limit does.
    __with_file: "{{ __has_file | bool and (not __saved | bool or ansible_play_hosts_all | length == 1) }}"
    __with_site: "{{ __with_file | bool and query('ansible.builtin.varnames', '^rancher_site$') | length > 0 }}"
  tasks:
    - name: Ask what to diagnose
      when: not (__saved | bool or __has_file | bool or rancher_name | default('', true) or 'rancher_clusters' in group_names)
      ansible.builtin.fail:
        msg: >-
          Say what to diagnose: a cluster with -e rancher_name=NAME or with its cluster file,
          a log with -e rancher_log=FILE, or a bundle with -e rancher_bundle=FILE.

    - name: Diagnose
      block:
        - name: Check the variables
          when: __with_file | bool
          ansible.builtin.import_tasks: tasks/variables.yml

        - name: Read the log or the bundle
          when: __saved | bool and inventory_hostname == ansible_play_hosts | first
          drover.rancher.diagnose:
            path: "{{ rancher_log | default(omit, true) }}"
            bundle: "{{ rancher_bundle | default(omit, true) }}"
            cluster: "{{ rancher_cluster if __with_file | bool else omit }}"
            site: "{{ rancher_site if __with_site | bool else omit }}"
          register: __from_saved

        - name: Look at the cluster
          when: not __saved | bool
          # Accounts lock: in turn, the clusters that share a vCenter login try a wrong password once.
          throttle: 1
          drover.rancher.diagnose:
            name: "{{ rancher_name | default(omit if __has_file | bool else inventory_hostname, true) }}"
            cluster: "{{ rancher_cluster if __with_file | bool else omit }}"
            site: "{{ rancher_site if __with_site | bool else omit }}"
            dest: >-
              {{ (rancher_bundle_path ~ ('/' if groups.get('rancher_clusters', []) | length > 1 else ''))
                 if rancher_bundle_path | default('', true) else omit }}
            rancher_url: "{{ rancher_url | default(omit, true) }}"
            rancher_token: "{{ rancher_token | default(omit, true) }}"
            ca_path: "{{ rancher_ca_path | default(omit, true) }}"
            validate_certs: "{{ omit if rancher_validate_certs | default('') in ['', none] else rancher_validate_certs }}"
            vcenter_host: "{{ vmware_host | default(omit, true) }}"
            vcenter_port: "{{ vmware_port | default(omit, true) }}"
            vcenter_username: "{{ vmware_user | default(omit, true) }}"
            vcenter_password: "{{ vmware_password | default(omit, true) }}"
            vcenter_validate_certs: "{{ omit if vmware_validate_certs | default('') in ['', none] else vmware_validate_certs }}"
            vcenter_ca_path: "{{ vmware_ca_path | default(omit, true) }}"
            aws_access_key: "{{ aws_access_key | default(omit, true) }}"
            aws_secret_key: "{{ aws_secret_key | default(omit, true) }}"
          register: __from_live
      always:
        - name: Keep the diagnosis
          ansible.builtin.set_fact:
            rancher_diagnosis: "{{ (__from_saved if __saved | bool else __from_live) | default({'failed': true}) }}"

        - name: Pass the findings on to an AWX workflow
          when: rancher_diagnosis is not skipped
          ansible.builtin.set_stats:
            aggregate: false
            data: >-
              {{ rancher_diagnosis | drover.rancher.job_stats(
                   inventory_hostname, alone=__saved | bool or 'rancher_clusters' not in group_names) }}
