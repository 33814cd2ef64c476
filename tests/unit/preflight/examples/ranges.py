from tests.support.site import PROXIED
from tests.unit.preflight.example import Example


def network(distribution="rke2", **settings):
    return {"distribution": distribution, "network": settings}


def pods_by_override(cidr):
    return {**PROXIED, "rancher_overrides": {"spec": {"rkeConfig": {"machineGlobalConfig": {"cluster-cidr": cidr}}}}}


EXAMPLES = {
    "cidr/overlap": Example(network(node_cidrs="10.42.8.0/24"), network(node_cidrs="10.44.8.0/24")),
    "cidr/docker-bridge": Example(network("rke1", pod_cidr="172.17.0.0/16"), network("rke1", pod_cidr="172.20.0.0/16")),
    "cidr/family": Example(network(pod_cidr="fd00::/56"), network(pod_cidr="fd00::/56", service_cidr="fd01::/112")),
    "cidr/too-small": Example(network(pod_cidr="10.42.0.0/23"), network(pod_cidr="10.42.0.0/22")),
    "cidr/overridden": Example(pods_by_override("10.52.0.0/16"), pods_by_override("10.42.0.0/17")),
}
