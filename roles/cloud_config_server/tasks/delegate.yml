---
# Without these variables, a play's `connection: local` and its Python would apply to the server too.
- name: Work on the server as the inventory describes it
  delegate_to: "{{ __cloud_config_server_target.host }}"
  vars:
    ansible_connection: "{{ __cloud_config_server_target.connection }}"
    ansible_python_interpreter: "{{ __cloud_config_server_target.python }}"
  block:
    - name: Publish there
      ansible.builtin.import_tasks: publish.yml
