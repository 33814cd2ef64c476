"""The rules about a cluster's own nodes. They are judged on the controller, so the preflight does not ship them."""

from __future__ import annotations

from .rule import NODES, PATHS, rules_of
from .rules import node_identity, node_outbound, node_paths, node_system

# Among findings of one severity, this is the order.
_AREAS = (node_identity, node_paths, node_outbound, node_system)

RULES = rules_of(*_AREAS)
NODE_RULES = tuple(rule for rule in RULES if rule.source == NODES)
PATH_RULES = tuple(rule for rule in RULES if rule.source == PATHS)
# The paths are tried after the node role has run, and mean little without these.
WITH_PATHS = (node_identity.unreachable, node_identity.no_address, node_system.clock_skew)
