---
# sshd answers while logins are still refused: with cloud-init 23.3 to 24.1, until its config stage has ended.
- name: Log in to the VM
  ansible.builtin.raw: "true"
  become: false
  changed_when: false
  ignore_unreachable: true
  register: __own_login
  vars:
    # Ansible pauses for 26 s in all before the first five retries, and for 30 s before each later one.
    ansible_ssh_retries: "{{ 5 + ([__own.given.timeout | int, 300] | min) // 30 }}"

# A failure can be rescued, and an unreachable host cannot.
- name: Stop at a VM that lets nobody in
  when: __own_login is unreachable
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }} answers on SSH, but the login still fails. {{ __own_login.msg }}"
