---
# In a file of its own, because this task takes no condition before ansible-core 2.19.
- name: Log in again
  ansible.builtin.meta: reset_connection
