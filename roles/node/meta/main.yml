---
galaxy_info:
  author: The drover.rancher maintainers
  description: Prepare an existing host to be a cluster node.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
    - name: SLES
    - name: opensuse
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - node_spec
      - node_site
      - __node_cluster
      - node_proxy_password
      - node_proxy_http
      - node_proxy_https
