---
# Only those that run are restarted: starting rke2-agent on a server would stop rke2-server.
- name: Find the services that are running
  ansible.builtin.service_facts:

- name: Reload systemd's units
  ansible.builtin.systemd_service:
    daemon_reload: true
  when:
    - __node_proxy.daemon_reload
    - __node_services.values() | selectattr('source', 'eq', 'systemd') | list | length > 0

- name: Restart them, on one host at a time
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: restarted
  loop: "{{ __node_running_services }}"
  throttle: 1
  register: __node_restart
  # The result holds the unit's Environment, and with it the proxy's password.
  no_log: true
  ignore_errors: true
  when: node_restart_services | bool

- name: Stop where a service did not come back
  ansible.builtin.fail:
    msg: >-
      These did not restart: {{ __node_restart.results | select('failed') | map(attribute='item') | join(', ') }}.
      Their journal on {{ inventory_hostname }} has the cause.
  when: __node_restart is failed

- name: Name the services that still have their old settings
  ansible.builtin.debug:
    msg: >-
      Restart these when the node can be spared: {{ __node_running_services | join(', ') }}.
      A later run will not find them changed.
  when:
    - not node_restart_services | bool
    - __node_running_services | length > 0
