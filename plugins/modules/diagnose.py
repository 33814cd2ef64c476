#!/usr/bin/python
# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: diagnose
short_description: Name the cause of a stuck cluster
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Reads the output of Rancher, its vSphere driver and agents, RKE, RKE2, K3s, the kubelet, etcd, a CNI, cloud-init or
    EKS, and returns the causes that it shows, likeliest first. The cluster need not be one that this collection made.
  - Succeeds whatever it finds. It fails only if it cannot read its input.
extends_documentation_fragment:
  - drover.rancher._attributes.read_only
options:
  log:
    description:
      - The text of a log, or a list of its lines. Give exactly one of O(log) and O(path).
      - Ansible renders Jinja braces in text that is typed into a playbook. Mark such text C(!unsafe), or use O(path).
    type: raw
  path:
    description: A log file on the host that runs the task, plain or gzip. It is streamed, up to 2 GiB.
    type: path
  cluster:
    description: The cluster file, or a part of it. Its ranges, proxy and CNI sharpen the ranking and the fixes.
    type: raw
  site:
    description: Settings in the same shape that lie beneath O(cluster).
    type: raw
"""

EXAMPLES = r"""
- name: Explain one line
  drover.rancher.diagnose:
    log: "Waiting for probes: kube-controller-manager, kube-scheduler"

- name: Explain a node's log where it lies
  drover.rancher.diagnose:
    path: /var/lib/rancher/rke2/agent/logs/kubelet.log
    cluster: "{{ rancher_cluster }}"
  become: true
  register: diagnosis
"""

RETURN = r"""
findings:
  description:
    - The causes, worst and likeliest first.
    - Each has C(id), C(severity), C(where), C(message), C(fix), C(evidence) with secrets masked, and the command
      C(confirm).
  returned: always
  type: list
  elements: dict
unexplained:
  description: Up to 20 kinds of error line that no cause explains, each with C(where), C(text) and C(count).
  returned: success
  type: list
  elements: dict
summary:
  description: The outcome in a sentence.
  returned: success
  type: str
  sample: Read 412 lines. The likeliest cause is proxy/login-refused.
lines:
  description: How many lines were read.
  returned: success
  type: int
"""

from ..module_utils._core.runner import DiscreetModule, run
from ..module_utils._flows.diagnose import diagnose_log


def main() -> None:
    module = DiscreetModule(
        argument_spec={
            "log": {"type": "raw", "no_log": True},
            "path": {"type": "path"},
            "cluster": {"type": "raw", "no_log": True},
            "site": {"type": "raw", "no_log": True},
        },
        supports_check_mode=True,
    )
    run(module, diagnose_log)


if __name__ == "__main__":
    main()
