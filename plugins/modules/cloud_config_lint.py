#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cloud_config_lint
short_description: Find what a guest would ignore or fail on in a cloud-config
version_added: 1.0.0
description:
  - Judges a cloud-config as cloud-init or RancherOS does at boot, and gives a line number and a fix for each finding.
  - Fails if any finding is an error. An error means that something will fail; a doubt is a warning.
  - Reads at most 1 MiB, 40 levels of nesting and 20000 values.
author:
  - The drover.rancher maintainers (@drover)
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
requirements:
  - PyYAML
  - requests, for O(url)
options:
  content:
    description:
      - The text of the cloud-config. Give exactly one of O(content), O(path) and O(url).
      - Ansible renders Jinja braces in it first. Use O(path) for a file that has any.
    type: str
  path:
    description: A file on the host that runs the task. It is judged byte for byte, encoding and line ends included.
    type: path
  url:
    description: An http or https URL, fetched from the host that runs the task. It is kept out of logs.
    type: str
  flavor:
    description: The guest's dialect, V(cloud-init) or V(rancheros), in any letter case.
    type: str
    default: cloud-init
  merged_by_rancher:
    description:
      - Also report what breaks when Rancher rewrites the file for a cloned VM, adding its user and its installer.
      - Has no effect for RancherOS, which fetches the file itself.
    type: bool
    default: false
  ca_path:
    description: A PEM file of the CAs to trust for O(url).
    type: path
  validate_certs:
    description: Verify the TLS certificate of O(url).
    type: bool
    default: true
  use_proxy:
    description:
      - Obey the proxy variables of the environment, and C(~/.netrc), for O(url).
      - Off by default, because a booting guest has neither.
    type: bool
    default: false
  timeout:
    description: Seconds allowed for the whole download.
    type: int
    default: 30
"""

EXAMPLES = r"""
- name: Lint a file before it goes into a Rancher machine config
  drover.rancher.cloud_config_lint:
    path: files/user-data.yml
    merged_by_rancher: true

- name: Lint what RancherOS nodes will download
  drover.rancher.cloud_config_lint:
    url: http://files.example.com/rancheros.yml
    flavor: rancheros
  register: hosted
"""

RETURN = r"""
findings:
  description: What is wrong, worst and likeliest first. Secrets are left out.
  returned: always
  type: list
  elements: dict
  contains:
    id:
      description: The stable name of the kind of fault.
      type: str
      sample: cloud-config/misspelt-key
    severity:
      description: V(error), V(warning) or V(info).
      type: str
      sample: error
    where:
      description: The line, or V(path) or V(url) if the file could not be read.
      type: str
      sample: line 2
    message:
      description: What the guest will do.
      type: str
    fix:
      description: What to change.
      type: str
    evidence:
      description: Empty, because a line of the file may hold a secret.
      type: str
"""

from ..module_utils._cloud_config.lint_source import lint_cloud_config
from ..module_utils._core.runner import run


def main() -> None:
    options = {
        "content": {"type": "str", "no_log": True},
        "path": {"type": "path"},
        "url": {"type": "str", "no_log": True},
        "flavor": {"type": "str", "default": "cloud-init"},
        "merged_by_rancher": {"type": "bool", "default": False},
        "ca_path": {"type": "path"},
        "validate_certs": {"type": "bool", "default": True},
        "use_proxy": {"type": "bool", "default": False},
        "timeout": {"type": "int", "default": 30},
    }
    run(lint_cloud_config, options)


if __name__ == "__main__":
    main()
