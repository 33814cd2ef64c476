"""A played cluster, and the modules that maintain it."""

from dataclasses import dataclass

from tests.support.site import Site, cluster_file, ids, passed

OLD, NEW = "v1.33.9+rke2r1", "v1.34.8+rke2r1"
S3 = {"s3": {"bucket": "snapshots", "access_key": "AKIAEXAMPLE", "secret_key": "s3-first-key"}}


def three_servers(**settings):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 3},
        {"name": "work", "roles": ["worker"], "count": 2},
    ]
    return cluster_file(**{"kubernetes_version": OLD, "pools": pools, **settings})


def pod(name, node, owner="ReplicaSet", **spec):
    owners = {"ownerReferences": [{"kind": owner, "controller": True}]} if owner else {}
    metadata = {"name": name, "namespace": "shop", "labels": {"app": name.partition("-")[0]}, **owners}
    return {"metadata": metadata, "spec": {"nodeName": node, **spec}}


def budget(app, allowed, desired=1, **metadata):
    status = {"disruptionsAllowed": allowed, "desiredHealthy": desired, "currentHealthy": desired + allowed}
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": [app]}]}
    return {
        "metadata": {"name": app, "namespace": "shop", **metadata},
        "spec": {"selector": selector},
        "status": status,
    }


@dataclass
class Operator:
    site: Site

    def __post_init__(self):
        self.rancher = self.site.rancher

    def attempt(self, module, **params):
        return self.site.call(module, **{"name": "prod", "timeout": 600, "request_timeout": 600, **params})

    def run(self, module, **params):
        return passed(self.attempt(module, **params))

    def refused(self, module, **params):
        """The ids of the errors with which it stopped before its first write."""
        mark, self.last = self.rancher.mark(), self.attempt(module, **params)
        assert (self.last.get("failed"), self.last.get("changed") or False) == (True, False), self.last
        assert self.rancher.writes(since=mark) == []
        return ids(self.last)

    def events(self, kind):
        return [name for event, name in self.rancher.history if event == kind]

    def nodes(self, pool):
        return [name for name in self.site.vms() if name.startswith(f"prod-{pool}-")]

    @property
    def cluster(self):
        return self.rancher.get("clusters", "prod")

    def begin(self, module, **params):
        """Asks for it while the planner stands still, so that it stays under way."""
        self.rancher.hold("planner", "machines")
        assert ids(self.attempt(module, timeout=20, **params))[-1] == "rancher/timeout"
