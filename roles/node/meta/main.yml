---
galaxy_info:
  author: The drover.rancher maintainers
  description: Give an existing host the proxy and the hosts entries that a cluster node needs.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
    - name: SLES
    - name: opensuse
dependencies: []
