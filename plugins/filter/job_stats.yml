---
DOCUMENTATION:
  name: job_stats
  short_description: A cluster's outcome, for set_stats
  version_added: 1.0.0
  author: The drover.rancher maintainers (@drover)
  description:
    - Picks the id, the plan, its digest and the findings from results, and never a secret.
    - The playbooks of this collection pass these on to the later jobs of an AWX workflow. Yours can do the same.
  positional: name
  options:
    _input:
      description: The result of M(drover.rancher.cluster), or an empty mapping.
      type: dict
      required: true
    name:
      description: The cluster's name, in case no result has it.
      type: str
      required: true
    others:
      description: More results, whose findings are added.
      type: list
      elements: dict
    failed:
      description: Whether the run failed although the input did not.
      type: bool
      default: false
    preview:
      description: Whether this is a preview. One that has not failed passes on C(rancher_plan_digest_NAME).
      type: bool
      default: false
    alone:
      description:
        - Whether this is the workflow's only cluster.
        - If so, C(rancher_cluster_id), C(rancher_findings) and a preview's C(rancher_plan_digest) are added.
      type: bool
      default: false

EXAMPLES: |
  - name: Pass the outcome on
    ansible.builtin.set_stats:
      data: "{{ cluster_result | drover.rancher.job_stats('prod', others=[preflight_result], preview=ansible_check_mode) }}"
      aggregate: false

RETURN:
  _value:
    description:
      - Variables. C(rancher_report_NAME) has C(format), C(name), C(id), C(failed), C(changed), C(plan), C(plan_digest)
        and C(findings). In C(NAME), dashes have become underscores.
    type: dict
