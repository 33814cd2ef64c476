---
- name: Destroy each Rancher cluster
  # A slice of an AWX job may hold none of the group's hosts, and then has nothing to do.
  hosts: >-
    {{ 'rancher_clusters' if groups.get('rancher_clusters') or ('rancher_clusters' in groups and rancher_cluster is undefined)
       else 'localhost' }}
  gather_facts: false
  become: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove the cluster
      block:
        - name: Check the variables
          ansible.builtin.import_tasks: tasks/variables.yml

        - name: Destroy the cluster
          ansible.builtin.import_role:
            name: drover.rancher.cluster
          vars:
            cluster_state: absent

        - name: Delete the VMs that were cloned for it
          when: cluster_result.has_vms
          ansible.builtin.include_role:
            name: drover.rancher.node_vm
          vars:
            node_vm_spec: "{{ cluster_spec }}"
            node_vm_site: "{{ cluster_site }}"
            node_vm_state: absent
            node_vm_rancher_url: "{{ cluster_result.server_url }}"
            node_vm_vcenter_host: "{{ cluster_vcenter_host }}"
            node_vm_vcenter_port: "{{ cluster_vcenter_port }}"
            node_vm_vcenter_username: "{{ cluster_vcenter_username }}"
            node_vm_vcenter_password: "{{ cluster_vcenter_password }}"
            node_vm_vcenter_validate_certs: "{{ cluster_vcenter_validate_certs }}"
            node_vm_vcenter_ca_path: "{{ cluster_vcenter_ca_path }}"
            node_vm_skip: "{{ cluster_skip }}"
            node_vm_confirm: "{{ cluster_confirm }}"

        - name: Note how far the cluster has come
          ansible.builtin.set_fact:
            __finished: true
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/report.yml
