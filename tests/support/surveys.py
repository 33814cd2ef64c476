"""Made-up nodes and paths for the rules of the node checks."""

from dataclasses import replace

from plugins.module_utils._node.survey.facts import (
    BLOCKED,
    OPEN,
    Address,
    Node,
    NodeFacts,
    PathResult,
    Resolver,
    Survey,
)
from plugins.module_utils._preflight.node_checks import path_check
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers.pool_values import ROLES
from tests.support.site import cluster_file

RANCHER = "rancher.example.com"


def node(number, roles=ROLES, ahead=0, mtu=1500, address=None, **seen):
    """A sound node, but for what is given."""
    sound = Survey(
        f"node-{number}",
        machine_id=f"id-{number}",
        product_uuid=f"uuid-{number}",
        cgroup=2,
        addresses=(Address("ens192", address or f"172.16.{number // 200}.{number % 200 + 10}", 21, mtu, True),),
        resolvers=(Resolver("/etc/resolv.conf", ("172.16.0.2",)),),
    )
    return Node(f"node-{number}", tuple(roles), replace(sound, **seen), ahead - 0.1, ahead + 0.8)


def side(*nodes, lose=lambda path: False, size=lambda path: None, facts=None, **settings):
    """One side of a rule's example. Paths are tried as planned: `lose` picks those that fail, `size` narrows some."""
    nodes = nodes or (node(1), node(2), node(3))
    paths = []
    for name, part in path_check.plan(parse(cluster_file(**settings)), nodes).items():
        for attempt in part.tries:
            path = PathResult(name, attempt.target, attempt.protocol, attempt.port, OPEN)
            if lose(path):
                path = replace(path, state=BLOCKED, detail="no answer within 5 s", mtu=0 if attempt.sizes else None)
            elif attempt.sizes:
                path = replace(path, mtu=min(size(path) or attempt.sizes[-1], attempt.sizes[-1]))
            paths.append(path)
    seen = {"nodes": NodeFacts(nodes, **(facts or {})), "paths": tuple(paths), "endpoints": Endpoints(RANCHER)}
    return {**settings, "facts": seen}
