---
- name: Prepare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the custom cluster, without nodes
      drover.rancher.cluster:
        cluster: "{{ rancher_cluster }}"
        site: "{{ rancher_site }}"
        wait: false
