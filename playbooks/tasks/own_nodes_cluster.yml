---
- name: Call off the later plays until this one has passed
  ansible.builtin.set_fact:
    __own_next: {}

- name: Stop before registration if a node has failed
  when: __own_unprepared | length > 0
  ansible.builtin.fail:
    msg: >-
      Nothing was registered with {{ __own.result.name }}, because of {{ __own_unprepared | sort | join(', ') }}.
      The causes are above.

- name: Write the cluster, and remove the named nodes that are down
  when: __own.result.own_nodes.has_changes and not ansible_check_mode
  ansible.builtin.include_role:
    name: drover.rancher.cluster
  vars:
    cluster_state: present
    cluster_stage: cluster
    cluster_own_nodes: "{{ __own.result.own_nodes }}"

- name: Name the hosts of the later plays
  ansible.builtin.set_fact:
    __own_next:
      register: "{{ __own.present }}"
      turn: "{{ __own.turns }}"
      finish: ["{{ inventory_hostname }}"]
