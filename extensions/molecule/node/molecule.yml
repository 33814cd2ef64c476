---
# Each host is a file tree of one family under node_root, so the scenario needs no privilege.
platforms:
  - name: debian
  - name: rhel
  - name: suse
provisioner:
  inventory:
    group_vars:
      all:
        scenario_tree: "{{ playbook_dir }}/trees/{{ inventory_hostname }}"
        node_root: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/roots/{{ inventory_hostname }}"
        rancher_url: https://rancher.example.com
        rancher_cluster:
          name: prod
          proxy:
            http: proxy.example.com:8080
            username: svc
            password: 'p@ss "w0rd" 100%'
          hosts:
            rancher.example.com: 172.16.1.245
          network:
            node_cidrs: [172.16.0.0/21]
          pools:
            - name: metal
              roles: [etcd, controlplane, worker]
              group: all
