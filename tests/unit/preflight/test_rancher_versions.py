"""Where old releases of Rancher and RKE2 behave otherwise than a plan says."""

import pytest

from plugins.module_utils._preflight import catalogue
from plugins.module_utils._rancher.facts import Settings
from plugins.module_utils._rule_engine.judge import Skip, judge
from tests.unit.preflight.example import facts_of
from tests.unit.preflight.examples.site_rancher import CSI_BY_HOSTS, side


def severities(rule_id, example):
    rules = [rule for rule in catalogue.RULES if rule.id == rule_id]
    assert rules
    return [finding.severity for finding in judge(rules, facts_of(example), Skip()).findings]


@pytest.mark.parametrize(
    ("version", "expected"),
    [("v2.5.17", ["error"]), ("v2.6.0", []), ("dev-2f0", [])],
)
def test_a_rancher_without_rke2_is_named(version, expected):
    assert severities("rancher/too-old", side(settings=Settings(version))) == expected


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        *((release, ["warning"]) for release in ("1.30.14", "1.31.12", "1.32.8", "1.33.4")),
        *((release, []) for release in ("1.31.13", "1.32.9", "1.33.5", "1.34.1")),
    ],
)
def test_the_csi_chart_takes_a_dns_policy_from_these_releases(release, expected):
    assert severities("dns/csi-ignores-hosts", side(CSI_BY_HOSTS, running_version=f"v{release}+rke2r1")) == expected


def test_an_old_csi_chart_is_no_matter_while_vcenter_is_not_in_hosts():
    file = {**CSI_BY_HOSTS, "hosts": {"git.example.com": "172.16.1.9"}}
    assert severities("dns/csi-ignores-hosts", side(file, running_version="v1.30.14+rke2r1")) == []
