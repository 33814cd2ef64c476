---
# A node runs this for its cluster, because Ansible ends the playbook when all hosts of a play have failed.
- name: Pass the outcome on to an AWX workflow
  ansible.builtin.set_stats:
    aggregate: false
    data: >-
      {% set host = __own_cluster if __own_play | default('') == 'prepare' else inventory_hostname -%}
      {% set known = hostvars[host] -%}
      {% set finished = known['__finished'] | default(false) -%}
      {% set hosted = known['__cluster_hosted'] | default({}) -%}
      {% set nodes = known['__own_nodes'].present | default([]) | map('extract', hostvars) -%}
      {{ (known.cluster_result | default({}) if finished
          else hosted if hosted.failed | default(false) else known['__cluster_planned'] | default({}))
         | drover.rancher.job_stats(
             host,
             others=[known.preflight_result | default({}), known.node_vm_result | default({})]
               + nodes | map(attribute='node_check_result', default={}) | list,
             failed=not finished,
             preview=ansible_check_mode,
             alone=host not in groups.get('rancher_clusters', [])) }}
