---
# Each role is given its input under its own prefix, so no rancher_cluster is needed. Logins come from the environment.
- name: Refuse what cannot work
  ansible.builtin.include_role:
    name: drover.rancher.preflight
  vars:
    preflight_spec: "{{ team_cluster_file }}"
    preflight_site: "{{ team_cluster_site }}"

- name: Build or change the cluster
  ansible.builtin.include_role:
    name: drover.rancher.cluster
  vars:
    cluster_spec: "{{ team_cluster_file }}"
    cluster_site: "{{ team_cluster_site }}"

- name: Read its nodes
  drover.rancher.cluster_info:
    name: "{{ cluster_result.name }}"
  register: team_cluster_info

- name: Tell the team
  when: team_cluster_info.exists
  ansible.builtin.debug:
    msg: "{{ cluster_result.name }} is {{ cluster_result.id }}, with {{ team_cluster_info.cluster.nodes | length }} nodes."
