---
galaxy_info:
  author: The drover.rancher maintainers
  description: Build, change or destroy a Rancher cluster on vSphere from a cluster file.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - cluster_spec
      - cluster_site
      - cluster_rancher_token
      - cluster_vcenter_password
      - cluster_aws_secret_key
