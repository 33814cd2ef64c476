---
- name: Fill in the templates of the variables that hold secrets
  drover.rancher.check_variables:
    names: "{{ check_variables_names }}"
  tags: always
