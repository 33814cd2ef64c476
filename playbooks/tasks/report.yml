---
- name: Pass the outcome on to an AWX workflow
  ansible.builtin.set_stats:
    aggregate: false
    data: >-
      {% set known = hostvars[inventory_hostname] -%}
      {% set finished = known['__finished'] | default(false) -%}
      {% set hosted = known['__cluster_hosted'] | default({}) -%}
      {% set nodes = known['__own_nodes'].present | default([]) | map('extract', hostvars) -%}
      {{ (known.cluster_result | default({}) if finished
          else hosted if hosted.failed | default(false) else known['__cluster_planned'] | default({}))
         | drover.rancher.job_stats(
             inventory_hostname,
             others=[known.preflight_result | default({}), known.node_vm_result | default({})]
               + nodes | map(attribute='node_check_result', default={}) | list,
             failed=not finished,
             preview=ansible_check_mode,
             alone=inventory_hostname not in groups.get('rancher_clusters', [])) }}
