---
# The hosts of the play named __own_play. There are no hostvars while Ansible only lists or checks a playbook.
__own_hosts: >-
  {{ ((groups.get('rancher_clusters') or ['localhost']) | map('extract', hostvars) | selectattr('__own_next', 'defined')
      | map(attribute='__own_next') | selectattr(__own_play, 'defined') | map(attribute=__own_play) | flatten
      if hostvars is defined else []) or ['!all'] }}

# Ansible ends the playbook when all hosts of a play fail. So the clusters' hosts stand by while their nodes work.
__own_hosts_and_bystanders: >-
  {{ __own_hosts if __own_hosts == ['!all']
     else __own_hosts + (groups.get('rancher_clusters') or ['localhost']) | map('extract', hostvars)
       | selectattr('__own_next.' ~ __own_play, 'defined') | map(attribute='inventory_hostname') | list }}
__own_is_called: "{{ __own_cluster is defined and inventory_hostname in hostvars[__own_cluster]['__own_next'][__own_play] | default([]) }}"

# What the cluster's host has planned, on that host and on its nodes alike.
__own: "{{ hostvars[__own_cluster if __own_play not in ['cluster', 'finish'] else inventory_hostname]['__own_nodes'] }}"

# A host that passes a step notes the run's id, so that what an earlier run in this process left does not count.
__own_unprepared: >-
  {{ __own.present | difference(__own.present | map('extract', hostvars) | selectattr('__own_prepared', 'defined')
     | selectattr('__own_prepared', 'eq', __own.run) | map(attribute='inventory_hostname') | list) }}
__own_unregistered: >-
  {{ __own.present | difference(__own.present | map('extract', hostvars) | selectattr('__own_registered', 'defined')
     | selectattr('__own_registered', 'eq', __own.run) | map(attribute='inventory_hostname') | list) }}
__own_turns_behind: >-
  {{ __own.turns | reject('in', __own.turns | map('extract', hostvars) | selectattr('__own_turned', 'defined')
     | selectattr('__own_turned', 'eq', __own.run) | map(attribute='inventory_hostname') | list) | list }}
