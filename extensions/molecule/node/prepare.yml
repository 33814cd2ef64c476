---
- name: Prepare
  hosts: all
  gather_facts: false
  tasks:
    - name: Copy the family's tree
      ansible.builtin.copy:
        src: "{{ scenario_tree }}/"
        dest: "{{ node_root }}/"
        mode: "0644"
        directory_mode: "0755"
