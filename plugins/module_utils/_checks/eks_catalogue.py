"""The preflight rules of an EKS cluster."""

from __future__ import annotations

from .rule import rules_of
from .rules import (
    aws_access,
    aws_cluster,
    aws_network,
    node_proxy,
    overrides,
    pools,
    proxy_site,
    rancher_server,
    rancher_versions,
    tls,
)

_NOT_ON_EKS = (rancher_server.driver_inactive, node_proxy.completed, proxy_site.registry_certificate)
_SHARED = [rule for rule in rules_of(rancher_server, tls, proxy_site, node_proxy) if rule not in _NOT_ON_EKS]

OWN_RULES = rules_of(aws_access, aws_network, aws_cluster)
EKS_RULES = (
    *_SHARED,
    rancher_versions.downgrade,
    rancher_versions.skipped_minor,
    pools.reserved_label,
    overrides.key_overruled,
    *OWN_RULES,
)
