"""One step runs each controller once.

Most controllers come before the ones that feed them, so an effect takes a step to travel. That is why a write is
followed by a moment in which the old conditions still say True.
"""

from tests.lab.rancher.controllers import (
    clusters,
    custom,
    deployments,
    eks,
    housekeeping,
    kubernetes,
    machines,
    planner,
    pools,
    rke1_clusters,
    rke1_nodes,
)

CONTROLLERS = {
    "garbage": housekeeping.collect_garbage,
    "registration": housekeeping.fill_registration_tokens,
    "conditions": clusters.mirror_conditions,
    "planner": planner.reconcile,
    "nodes": kubernetes.retire,
    "machines": machines.reconcile,
    "custom": custom.reconcile,
    "deployments": deployments.reconcile,
    "pools": pools.reconcile,
    "clusters": clusters.reconcile,
    "rke1-clusters": rke1_clusters.reconcile,
    "rke1-pools": rke1_nodes.reconcile_pools,
    "rke1-nodes": rke1_nodes.reconcile_nodes,
    "eks": eks.reconcile,
    "rights": housekeeping.grant_rights,
}
