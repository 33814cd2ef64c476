---
- name: Register the node and wait for it
  when: not __own_member.ready and not ansible_check_mode
  ansible.builtin.include_role:
    name: drover.rancher.node_register

- name: Note that the node is registered
  ansible.builtin.set_fact:
    __own_registered: "{{ __own.run }}"
