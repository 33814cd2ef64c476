---
galaxy_info:
  author: The drover.rancher maintainers
  description: Build, change or destroy a Rancher cluster on vSphere from a cluster file.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
dependencies: []
