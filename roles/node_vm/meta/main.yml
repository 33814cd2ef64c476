---
galaxy_info:
  author: The drover.rancher maintainers
  description: Clone, size, address and delete the VMs that a cluster file names.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
dependencies:
  - role: drover.rancher.check_variables
    check_variables_names:
      - node_vm_spec
      - node_vm_site
      - node_vm_vcenter_password
