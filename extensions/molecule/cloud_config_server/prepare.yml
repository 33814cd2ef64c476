---
- name: Prepare
  hosts: all
  gather_facts: false
  tasks:
    - name: Find a free port
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -c
          - import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])
      register: free_port
      changed_when: false

    - name: Keep it for the other steps
      ansible.builtin.copy:
        content: "{{ free_port.stdout }}"
        dest: "{{ scenario_folder }}/port"
        mode: "0600"
