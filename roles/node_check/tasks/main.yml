---
# The action finds each step's results under these names.
- name: Look at the node
  drover.rancher.node_check:
    step: survey
  args: &order
    cluster: "{{ node_check_spec }}"
    site: "{{ node_check_site }}"
    pool: "{{ node_check_pool }}"
    hosts: "{{ node_check_hosts }}"
    rancher_url: "{{ node_check_rancher_url }}"
    vcenter: "{{ node_check_vcenter }}"
    parts: "{{ node_check_parts }}"
    skip: "{{ node_check_skip }}"
    offline: "{{ node_check_offline }}"
    timeout: "{{ node_check_timeout }}"
    members: "{{ node_check_members }}"
    cacerts: "{{ node_check_cacerts }}"
    kubernetes_version: "{{ node_check_kubernetes_version }}"
    prepared: "{{ node_check_prepared }}"
  register: __node_check_survey

- name: Try the paths between the nodes
  when: "'path' in node_check_parts"
  block:
    - name: Pair the nodes
      drover.rancher.node_check:
        step: plan
      args: *order
      register: __node_check_plan

    - name: Listen on the cluster's ports
      drover.rancher.node_check:
        step: listen
        timeout: "{{ node_check_timeout }}"
      register: __node_check_listen

    - name: Send packets to the neighbours
      drover.rancher.node_check:
        step: send
        timeout: "{{ node_check_timeout }}"
      register: __node_check_send
  always:
    - name: Stop listening
      drover.rancher.node_check:
        step: stop
      register: __node_check_stop

- name: Judge each cluster's nodes
  drover.rancher.node_check:
    step: judge
  args: *order
  register: __node_check_judge

- name: Stop a cluster's nodes at an error
  drover.rancher.node_check:
    step: conclude
  register: node_check_result
