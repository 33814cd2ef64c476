---
- name: Diagnose a Rancher cluster
  hosts: "{{ 'rancher_clusters' if groups.get('rancher_clusters') else 'localhost' }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    # A log comes from one cluster, and among several nothing says which: --limit does.
    __with_file: "{{ ansible_play_hosts_all | length == 1 and query('ansible.builtin.varnames', '^rancher_cluster$') | length > 0 }}"
  tasks:
    - name: Ask for a log
      when: rancher_log is not defined
      ansible.builtin.fail:
        msg: Name the log to read with -e rancher_log=FILE.

    - name: Check the variables
      when: __with_file | bool
      ansible.builtin.import_tasks: tasks/variables.yml

    - name: Read the log
      when: inventory_hostname == ansible_play_hosts | first
      drover.rancher.diagnose:
        path: "{{ rancher_log }}"
        cluster: "{{ rancher_cluster if __with_file | bool else omit }}"
        site: "{{ rancher_site if __with_file | bool and query('ansible.builtin.varnames', '^rancher_site$') else omit }}"
      register: rancher_diagnosis
