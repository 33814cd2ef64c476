---
node_vm_spec: "{{ rancher_cluster }}"
# Not `default`: before ansible-core 2.19 it would drop the whole site for one undefined variable inside it.
node_vm_site: "{{ rancher_site if query('ansible.builtin.varnames', '^rancher_site$') else {} }}"
node_vm_state: present

node_vm_rancher_url: "{{ rancher_url | default('') }}"
node_vm_vcenter_host: "{{ vmware_host | default('') }}"
node_vm_vcenter_port: "{{ vmware_port | default('') }}"
node_vm_vcenter_username: "{{ vmware_user | default('') }}"
node_vm_vcenter_password: "{{ vmware_password | default('') }}"
node_vm_vcenter_validate_certs: "{{ vmware_validate_certs | default('') }}"
node_vm_vcenter_ca_path: "{{ vmware_ca_path | default('') }}"

# An AWX survey sends a blank for no answer, which may arrive as null. `default` with true would drop a false or a 0 too.
node_vm_wait: "{{ rancher_wait if rancher_wait | default(none) not in ['', none] else true }}"
node_vm_timeout: "{{ rancher_timeout if rancher_timeout | default(none) not in ['', none] else 1800 }}"
node_vm_poll_interval: "{{ rancher_poll_interval if rancher_poll_interval | default(none) not in ['', none] else 5 }}"
node_vm_skip: "{{ rancher_skip | default([], true) }}"
node_vm_ssh_port: 22
node_vm_parallel: 8

node_vm_replace: "{{ rancher_replace | default([], true) }}"
node_vm_delete: "{{ rancher_delete | default([], true) }}"
node_vm_moved_from: "{{ rancher_moved_from | default([], true) }}"
node_vm_in_place_only: "{{ rancher_in_place_only | default(false, true) }}"
node_vm_confirm: "{{ rancher_confirm | default([], true) }}"
node_vm_defer: false
node_vm_only: []
