# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: bypassed_by
short_description: Whether a client skips the proxy for a URL
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Clients disagree about what C(NO_PROXY) means. This test applies the rules of one of them, offline.
  - The rules are those of Go 1.26 (Rancher, Kubernetes, Docker, containerd), curl 7.88, wget 1.21, requests 2.34
    and Python 3.11.
notes:
  - Older curl knows no CIDR ranges. That includes the releases in RHEL 8, RHEL 9 and Ubuntu 22.04.
  - No client resolves a name to compare it with an address or a range.
positional: no_proxy, client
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
"""

EXAMPLES = r"""
- name: Check that the Rancher server reaches a node directly
  ansible.builtin.assert:
    that: "'https://172.16.3.19:6443' is drover.rancher.bypassed_by('localhost,172.16.0.0/21')"

- name: List the hosts for which wget would use the proxy
  ansible.builtin.debug:
    msg: "{{ ['files.example.com', '10.1.2.3'] | reject('drover.rancher.bypassed_by', entries, 'wget') | list }}"
  vars:
    entries: [example.com, 10.0.0.0/8]
"""

RETURN = r"""
_value:
  description: True if the client goes directly, false if it uses the proxy.
  type: bool
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ..module_utils._core.errors import InputError
from ..module_utils._spec.bypass import bypasses


def bypassed_by(url: Any, no_proxy: Any, client: Any = "go") -> bool:
    if no_proxy is None:
        no_proxy = []
    entries = no_proxy if isinstance(no_proxy, (list, tuple)) else [no_proxy]
    try:
        joined = ",".join(_text(entry, "no_proxy, or each of its entries,") for entry in entries)
        return bypasses(_text(url, "The URL"), joined, _text(client, "client").strip().lower())
    except InputError as error:
        raise AnsibleFilterError(f"bypassed_by: {error}") from None


def _text(value: Any, what: str) -> str:
    # str() makes an undefined variable raise Ansible's own error, and decrypts a vaulted value.
    if isinstance(value, (str, Undefined)) or hasattr(value, "__ENCRYPTED__"):
        return str(value)
    raise InputError(f"{what} must be text, not {type(value).__name__}.")


class TestModule:
    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"bypassed_by": bypassed_by}
