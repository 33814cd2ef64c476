---
- name: Forget the outcome of an earlier playbook in this run
  ansible.builtin.set_fact:
    __finished: false
    __cluster_planned: {}
    __cluster_hosted: {}

- name: Ask for the cluster file
  when: not query('ansible.builtin.varnames', '^rancher_cluster$')
  ansible.builtin.fail:
    msg: >-
      The variable rancher_cluster is not set. Pass your cluster file with an @, as in -e @cluster.yml,
      and indent its settings beneath a first line "rancher_cluster:".

# Before 2.19, Ansible quotes the whole variable, passwords and all, when a template inside it fails.
- name: Fill in the templates of the cluster file
  when: ansible_version.full is version('2.19', '<')
  ansible.builtin.debug:
    msg: >-
      {{ rancher_cluster | string | length
         + (rancher_site | string | length if query('ansible.builtin.varnames', '^rancher_site$') else 0) }}
  no_log: true
  ignore_errors: true
  register: __templated

- name: Stop at a template that fails
  when: __templated is failed
  ansible.builtin.fail:
    msg: >-
      rancher_cluster or rancher_site cannot be read:
      {{ __templated.msg | regex_findall(__cause) | last | default('a template in it fails') }}.
      Define the variable, or mark braces that are not Jinja with !unsafe.
  vars:
    __cause: "'\\w+' is undefined|has no attribute '\\w+'|unexpected '.'"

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
