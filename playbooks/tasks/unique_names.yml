---
# The whole group counts, not only this run's hosts: --limit or a sliced job could hide the namesake.
- name: Refuse two hosts with one cluster name
  when:
    - groups.get('rancher_clusters', []) | length > 1
    - rancher_cluster.name is defined
    - __names | select('eq', rancher_cluster.name | string | trim) | list | length > 1
  ansible.builtin.fail:
    msg: >-
      More than one host of rancher_clusters describes the cluster {{ rancher_cluster.name }}.
      Give each host its own rancher_cluster.name.
  vars:
    __names: >-
      {{ groups['rancher_clusters'] | map('extract', hostvars) | selectattr('rancher_cluster.name', 'defined')
         | map(attribute='rancher_cluster.name') | map('string') | map('trim') | list }}
