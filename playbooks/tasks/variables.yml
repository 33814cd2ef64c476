---
- name: Forget the outcome of an earlier playbook in this run
  ansible.builtin.set_fact:
    __cluster_planned: {}
    __cluster_hosted: {}
    __run: {}
    __failed_turns: []

- name: Ask for the cluster file
  when: not query('ansible.builtin.varnames', '^rancher_cluster$')
  ansible.builtin.fail:
    msg: >-
      The variable rancher_cluster is not set. Pass your cluster file with an @, as in -e @cluster.yml,
      and indent its settings beneath a first line "rancher_cluster:".

- name: Fill in the templates of the cluster file
  drover.rancher.check_variables:
    names: [rancher_cluster, rancher_site]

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
