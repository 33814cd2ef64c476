---
# On all hosts first: while a service is down from an earlier run, no second node may follow it.
- name: Find the pending restarts
  drover.rancher.node_services:
    restart: "{{ 'down' if node_restart_services | bool else 'none' }}"
    cluster: "{{ __node_needs.name | default('') }}"
    timeout: "{{ node_restart_timeout }}"
    settle: "{{ node_restart_settle }}"
    predicted: "{{ __node_pending_restarts }}"
  register: __node_services

- name: Restart them, on one node at a time
  drover.rancher.node_services:
    cluster: "{{ __node_needs.name | default('') }}"
    timeout: "{{ node_restart_timeout }}"
    settle: "{{ node_restart_settle }}"
    predicted: "{{ __node_services.restart_owed }}"
  throttle: 1
  when:
    - node_restart_services | bool
    - __node_services.restart_owed | length > 0

- name: Name the services that still have their old settings
  ansible.builtin.debug:
    msg: >-
      Restart these when the node can be spared: {{ __node_services.restart_owed | join('.service, ') }}.service.
      A run with node_restart_services: true does it, one node at a time.
  when:
    - not node_restart_services | bool
    - __node_services.restart_owed | length > 0
