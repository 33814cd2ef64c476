---
galaxy_info:
  author: The drover.rancher maintainers
  description: Register a host with a custom Rancher cluster.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - node_register_spec
      - node_register_site
      - node_register_rancher_token
