from tests.unit.preflight.example import Example


def pool(**settings):
    return {"pools": [{"name": "all", "roles": ["etcd", "controlplane", "worker"], "count": 3, **settings}]}


EXAMPLES = {
    "spec/missing-role": Example(pool(roles=["etcd", "controlplane"]), pool()),
    "spec/empty-role": Example(pool(count=0), pool()),
    "etcd/even-count": Example(pool(count=2), pool(count=1)),
    "node/name-too-long": Example(pool(name="n" * 60), pool()),
    "node/bad-name": Example(pool(count=None, vms=["db_1"]), pool(count=None, vms=["db-1"])),
    "node/too-small": Example(pool(memory_mb=1024), pool(cpus=2, memory_mb=2048, disk_gb=20)),
    "node/control-plane-tainted": Example(
        pool(taints=["dedicated=infra:NoSchedule"]), pool(taints=["CriticalAddonsOnly=true:NoExecute"])
    ),
    "node/reserved-label": Example(
        pool(labels={"node-role.kubernetes.io/db": "true"}), pool(labels={"node.kubernetes.io/db": "true"})
    ),
}
