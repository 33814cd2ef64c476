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
dependencies: []
