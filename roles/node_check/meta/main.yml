---
galaxy_info:
  author: The drover.rancher maintainers
  description: Check the hosts of a cluster, and the network paths between them.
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
      - node_check_spec
      - node_check_site
