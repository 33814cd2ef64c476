---
# An AWX survey gives an empty text for a question that was left open, and a slice of a job may hold no host of the group.
__named: "{{ rancher_name | default('', true) | string | trim }}"
__hosts: >-
  {{ groups.get('rancher_clusters', []) + ['localhost'] if __named and ansible_limit is defined
     else __named if __named in groups.get('rancher_clusters', [])
     else 'rancher_clusters' if 'rancher_clusters' in groups and not __named and rancher_cluster is undefined else 'localhost' }}
ansible_connection: local
ansible_python_interpreter: "{{ ansible_playbook_python }}"
