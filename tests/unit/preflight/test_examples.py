import re

import pytest

from plugins.module_utils._preflight import catalogue, eks_catalogue
from plugins.module_utils._preflight.node_checks import catalogue as node_catalogue
from plugins.module_utils._rule_engine.judge import Skip, judge
from tests.unit.preflight.example import all_examples, facts_of

RULES = (*catalogue.RULES, *eks_catalogue.OWN_RULES, *node_catalogue.RULES)
EXAMPLES = all_examples()
AREAS = "spec|proxy|cloud-config|ssh|vsphere|dns|tls|cni|cidr|firewall|runtime|etcd|time|node|rancher|aws"
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


def test_each_id_has_one_rule_and_one_example():
    assert sorted(rule.id for rule in RULES) == sorted(EXAMPLES)


@each_rule
def test_the_failing_example_is_found_and_explained(rule):
    assert re.fullmatch(rf"({AREAS})/[a-z0-9-]+", rule.id)
    assert rule.check.__doc__
    verdict = judge([rule], facts_of(EXAMPLES[rule.id].failing), Skip())
    assert verdict.findings
    for finding in verdict.findings:
        assert finding.id == rule.id
        assert finding.where
        assert finding.fix
        assert len(finding.message + finding.fix) <= 500


@each_rule
def test_the_passing_example_passes(rule):
    verdict = judge([rule], facts_of(EXAMPLES[rule.id].passing), Skip())
    assert (verdict.findings, verdict.passed) == ([], [rule.id])
