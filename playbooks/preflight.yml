---
- name: Check each Rancher cluster
  hosts: "{{ 'rancher_clusters' if groups.get('rancher_clusters') else 'localhost' }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/variables.yml

    - name: Run the preflight
      ansible.builtin.import_role:
        name: drover.rancher.preflight
