---
# Squid lets nothing through without the exact password, so an answer from outside proves how a consumer read it.
- name: Ask the real consumers
  hosts: control:workers
  gather_facts: false
  vars:
    registry: https://{{ rancher_site.registries.default }}/v2/
    curl: curl -sS -m 20 -o /dev/null -w %{http_code}
  tasks:
    - name: Ask as the login user
      ansible.builtin.shell: |
        set -o pipefail
        echo "session: $(sudo -H env https_proxy="$https_proxy" {{ curl }} {{ registry }})"
        echo "login: $(sudo env -i bash -lc '{{ curl | replace("curl", "curl -q") }} {{ registry }}')"
        echo "readable: $(grep -rIsl 'qu[0]ted' /etc /run /var/lib /var/log | xargs)"
        echo "rancher: $({{ curl }}@%{remote_ip} -k {{ lookup('ansible.builtin.env', 'RANCHER_URL') }}/ping)"
        echo "getent: $(getent ahostsv4 git.lab.test | awk '/STREAM/ {print $1}' | xargs)"
      args:
        executable: /bin/bash
      register: user
      changed_when: false

    - name: Ask as root, with no proxy in the environment
      become: true
      ansible.builtin.command:
        cmd: env -i PATH=/usr/sbin:/usr/bin bash -e
        stdin: |
          { apt-get update --error-on=any && apt-get install -y lab-hello; } >&2 < /dev/null
          echo "apt: $(lab-hello)"
          echo "rke2: $(systemd-run -qP -p EnvironmentFile=/etc/default/rke2-agent {{ curl }} {{ registry }} < /dev/null)"
          systemctl start containerd
          echo "chrony: $(systemctl is-active chrony) $(chronyd -p | grep -c '^server ntp.lab.test')"
          echo "agent: $(systemctl is-active rancher-system-agent)"
          for unit in containerd rancher-system-agent; do
            echo "$unit: $(grep -z ^HTTPS_PROXY= /proc/$(systemctl show -P MainPID $unit)/environ | tr -d '\0')"
          done
        expand_argument_vars: false
      register: root
      changed_when: false

    - name: Check the answers
      vars:
        login: "{{ rancher_site.proxy.username }}:{{ rancher_site.proxy.password | urlencode }}"
        unit_proxy: HTTPS_PROXY={{ rancher_site.proxy.http | replace('//', '//' ~ login ~ '@') }}
      ansible.builtin.assert:
        that:
          - "user.stdout_lines == ['session: 200', 'login: 200', 'readable: ', 'rancher: 200@172.16.0.4', 'getent: 172.16.0.9']"
          - "root.stdout_lines[:4] == ['apt: hello', 'rke2: 200', 'chrony: active 1', 'agent: active']"
          - "root.stdout_lines[4:] == ['containerd: ' ~ unit_proxy, 'rancher-system-agent: ' ~ unit_proxy]"
        fail_msg: "{{ user.stdout_lines + user.stderr_lines + root.stdout_lines }}"
