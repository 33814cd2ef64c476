---
# A job template can name only a playbook of its own project.
- name: Run the collection's replace_node
  ansible.builtin.import_playbook: drover.rancher.replace_node
