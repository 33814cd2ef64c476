---
- name: Verify
  hosts: all
  gather_facts: false
  vars:
    url: "{{ lookup('ansible.builtin.file', scenario_folder ~ '/url') }}"
  tasks:
    - name: Ask as a node, as the controller and as a stranger
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -c
          - |
            import http.client, sys, urllib.parse
            url = urllib.parse.urlsplit(sys.argv[1])
            connection = http.client.HTTPConnection(url.netloc, timeout=10, source_address=(sys.argv[2], 0))
            connection.request("GET", url.path)
            answer = connection.getresponse()
            print(answer.status, answer.read().decode())
          - "{{ item.url }}"
          - "{{ item.source }}"
      loop:
        - { url: "{{ url }}", source: 127.0.8.5, expected: "200 #cloud-config\nhostname: prod" }
        - { url: "{{ url }}", source: 127.0.0.1, expected: "200 #cloud-config\nhostname: prod" }
        - { url: "{{ url }}", source: 127.0.9.5, expected: "403" }
        - { url: "{{ url | dirname }}/", source: 127.0.8.5, expected: "404" }
      register: answer
      changed_when: false
      failed_when: not answer.stdout.startswith(item.expected)
