---
galaxy_info:
  author: The drover.rancher maintainers
  description: Check a cluster file, Rancher, vCenter and the proxy before anything is built.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - preflight_spec
      - preflight_site
      - preflight_rancher_token
      - preflight_vcenter_password
      - preflight_aws_secret_key
