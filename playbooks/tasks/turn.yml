---
- name: Drain the node and, if its VM is to be replaced, remove it
  drover.rancher._step: {name: leave}
  register: __left

- name: Replace or resize the VM
  delegate_to: localhost
  become: false
  vars: {ansible_become: false, ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  drover.rancher._step: {name: change_vm}
  register: node_vm_result

- name: Take the VM's new identity
  drover.rancher._step: {name: take_new_address}
  changed_when: false

- name: Prepare and check the new VM
  when: __left.is_replaced
  ansible.builtin.include_tasks: prepare.yml

- name: Wait for the restarted VM's services
  when: not __left.is_replaced
  drover.rancher._step: {name: await_boot}

- name: Bring the node into service and wait for it
  drover.rancher._step: {name: rejoin}
