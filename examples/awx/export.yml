---
# A job template can name only a playbook of its own project.
- name: Run the collection's export
  ansible.builtin.import_playbook: drover.rancher.export
