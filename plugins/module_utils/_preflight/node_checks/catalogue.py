"""The rules about a cluster's own nodes. They are judged on the controller, so the preflight does not ship them."""

from __future__ import annotations

from ..._rule_engine.rule import NODES, PATHS, rules_of
from . import identity, outbound, paths, system

# Among findings of one severity, this is the order.
_AREAS = (identity, paths, outbound, system)

RULES = rules_of(*_AREAS)
NODE_RULES = tuple(rule for rule in RULES if rule.source == NODES)
PATH_RULES = tuple(rule for rule in RULES if rule.source == PATHS)
# The paths are tried after the node role has run, and mean little without these.
WITH_PATHS = (identity.unreachable, identity.no_address, system.clock_skew)
