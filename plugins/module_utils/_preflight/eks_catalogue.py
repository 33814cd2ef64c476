"""The preflight rules of an EKS cluster."""

from __future__ import annotations

from .._eks.rules import access, network
from .._eks.rules import cluster as aws_cluster
from .._rule_engine.rule import rules_of
from .rules import pools, rancher_server, rancher_versions, tls
from .rules.network import node_proxy, proxy_site
from .rules.overrides import rules as overrides

_NOT_ON_EKS = (rancher_server.driver_inactive, node_proxy.completed, proxy_site.registry_certificate)
_SHARED = [rule for rule in rules_of(rancher_server, tls, proxy_site, node_proxy) if rule not in _NOT_ON_EKS]

OWN_RULES = rules_of(access, network, aws_cluster)
EKS_RULES = (
    *_SHARED,
    rancher_versions.downgrade,
    rancher_versions.skipped_minor,
    pools.reserved_label,
    overrides.key_overruled,
    *OWN_RULES,
)
