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
dependencies: []
