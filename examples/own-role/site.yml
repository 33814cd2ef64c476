---
# A platform team's own role, built on this collection's. Against the lab, which has no way to a registry:
#   make lab && . .lab/env && ansible-playbook examples/own-role/site.yml -e rancher_offline=true
- name: Give each team its cluster
  hosts: localhost
  gather_facts: false
  vars:
    teams:
      - {name: search, size: small}
      - {name: billing, size: large}
  tasks:
    - name: Build the team's cluster
      ansible.builtin.include_role:
        name: team_cluster
      vars:
        team_cluster_team: "{{ team.name }}"
        team_cluster_size: "{{ team.size }}"
      loop: "{{ teams }}"
      loop_control:
        loop_var: team
