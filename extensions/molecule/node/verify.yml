---
- name: Verify
  hosts: all
  gather_facts: false
  vars:
    proxy_url: http://svc:p%40ss%20%22w0rd%22%20100%25@proxy.example.com:8080
    package_settings:
      debian: {path: apt/apt.conf.d/95drover-proxy, line: 'Acquire::http::Proxy "{{ proxy_url }}";'}
      rhel: {path: dnf/dnf.conf, line: "proxy={{ proxy_url }}"}
      suse: {path: sysconfig/proxy, line: 'HTTP_PROXY="http://proxy.example.com:8080"'}
    package_setting: "{{ package_settings[inventory_hostname] }}"
  tasks:
    - name: Ask a shell what the profile script sets
      ansible.builtin.command:
        argv: [sh, -c, '. "$0" && printenv https_proxy NO_PROXY', "{{ node_root }}/etc/profile.d/zz-drover-proxy.sh"]
      register: login
      changed_when: false

    - name: Check the settings
      ansible.builtin.assert:
        that:
          - login.stdout_lines[0] == proxy_url
          - login.stdout_lines[1].split(',') is superset(['172.16.0.0/21', '.svc', 'rancher.example.com'])
          - package_setting.line in lookup('ansible.builtin.file', node_root ~ '/etc/' ~ package_setting.path).splitlines()
          - hosts_lines | select('search', 'rancher') | list == ['172.16.1.245 rancher.example.com']
          - "'10.0.0.9 git.example.com' in hosts_lines"
          - "'net.ipv4.ip_forward = 1' in lookup('ansible.builtin.file', node_root ~ '/etc/sysctl.d/zz-drover.conf')"
      vars:
        hosts_lines: "{{ lookup('ansible.builtin.file', node_root ~ '/etc/hosts').splitlines() | reject('match', '#') | list }}"

    - name: Undo it
      ansible.builtin.include_role:
        name: drover.rancher.node
      vars:
        node_state: absent

    - name: Check that the tree is as it was
      ansible.builtin.command:
        argv: [diff, -r, "{{ scenario_tree }}", "{{ node_root }}"]
      changed_when: false
