"""Runs a real probe, and the rules that judge what it saw."""

from plugins.module_utils._preflight.catalogue import RULES
from plugins.module_utils._preflight.rules import rancher_server, rancher_versions, tls
from plugins.module_utils._preflight.rules.network import hosting, proxy_site
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.parse import parse
from tests.support.site import cluster_file

PATIENT = 30  # seconds, where no endpoint hangs: a busy machine must not pass for one that does
TOPICS = {"rancher": (rancher_server, rancher_versions, tls), "proxy": (proxy_site,), "hosting": (hosting,)}


def spec_of(**settings):
    return parse(cluster_file(**settings))


def verdict_on(spec, **facts):
    """By the rules of each probe whose facts are given."""
    topics = {topic.__name__ for name in facts for topic in TOPICS.get(name, ())}
    rules = [rule for rule in RULES if rule.check.__module__ in topics]
    verdict = judge(rules, Facts(spec, origin="the-prober", **facts), Skip())
    assert [finding for finding in verdict.findings if len(finding.message + finding.fix) > 500] == []
    return verdict


def found(verdict):
    return {finding.id: finding.severity for finding in verdict.findings}


def only(verdict, finding_id, severity="error"):
    """The message and fix of the one finding."""
    assert [(finding.id, finding.severity) for finding in verdict.findings] == [(finding_id, severity)]
    return f"{verdict.findings[0].message} {verdict.findings[0].fix}"
