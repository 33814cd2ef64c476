---
- name: Check each Rancher cluster
  # A slice of an AWX job may hold none of the group's hosts, and then has nothing to do.
  hosts: >-
    {{ 'rancher_clusters' if groups.get('rancher_clusters') or ('rancher_clusters' in groups and rancher_cluster is undefined)
       else 'localhost' }}
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check the cluster
      block:
        - name: Check the variables
          ansible.builtin.import_tasks: tasks/variables.yml

        - name: Run the preflight
          ansible.builtin.import_role:
            name: drover.rancher.preflight
      always:
        - name: Pass the outcome on to an AWX workflow
          drover.rancher._step: {name: report}
