---
galaxy_info:
  author: The drover.rancher maintainers
  description: Stop at a template that fails, without quoting the secrets around it.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
allow_duplicates: true
dependencies: []
