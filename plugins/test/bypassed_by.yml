---
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION:
  name: bypassed_by
  short_description: Whether a client skips the proxy for a URL
  version_added: 1.0.0
  author:
    - The drover.rancher maintainers (@drover)
  description:
    - Clients disagree about what C(NO_PROXY) means. This test applies the rules of one of them, offline.
    - The rules are those of Go 1.26 (Rancher, Kubernetes, Docker, containerd), curl 7.88, wget 1.21, requests 2.34
      and Python 3.11.
    - The arguments are O(no_proxy) and O(client), in that order.
  notes:
    - Older curl knows no CIDR ranges. That includes the releases in RHEL 8, RHEL 9 and Ubuntu 22.04.
    - No client resolves a name to compare it with an address or a range.
  options:
    _input:
      description: A URL, or a bare host or C(host:port), which counts as C(http).
      type: str
      required: true
    no_proxy:
      description: The value of C(NO_PROXY), taken exactly as it is, or a list of entries, which are joined by commas.
      type: raw
      required: true
    client:
      description: Whose rules to apply.
      type: str
      choices: [go, curl, wget, requests, urllib]
      default: go

EXAMPLES: |
  - name: Check that the Rancher server reaches a node directly
    ansible.builtin.assert:
      that: "'https://172.16.3.19:6443' is drover.rancher.bypassed_by('localhost,172.16.0.0/21')"

  - name: List the hosts for which wget would use the proxy
    ansible.builtin.debug:
      msg: "{{ ['files.example.com', '10.1.2.3'] | reject('drover.rancher.bypassed_by', entries, 'wget') | list }}"
    vars:
      entries: [example.com, 10.0.0.0/8]

RETURN:
  _value:
    description: True if the client goes directly, false if it uses the proxy.
    type: bool
