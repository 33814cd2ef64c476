"""One cluster is upgraded, restored, rotated and has a node replaced. Each test goes on from the last."""

import json
import threading

import pytest

from tests.e2e.cluster import eventually
from tests.lab.kubernetes import programs
from tests.support.site import PLACEMENT

OLD, NEW = (f"v{version}" for version in (programs.EARLIER, programs.VERSION))
SERVING = "/var/lib/rancher/rke2/server/tls/serving-kube-apiserver.crt"
WEB = {"matchLabels": {"app": "web"}}


def apply(cluster, version, kind, name, spec):
    document = {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}
    cluster.kubectl("apply", "--validate=false", "--filename=-", stdin=json.dumps(document))


def budget(cluster, least):
    apply(cluster, "policy/v1", "PodDisruptionBudget", "web", {"minAvailable": least, "selector": WEB})
    eventually(lambda: cluster.get("pdb", "web")["status"]["disruptionsAllowed"] == 2 - least, "the budget")


def begin(cluster, **keys):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 1},
        {"name": "work", "roles": ["worker"], "count": 2},
    ]
    cluster.file = {"name": "prod", "kubernetes_version": OLD, "vsphere": PLACEMENT, "pools": pools, **keys}
    assert cluster.create().changed
    container = {"name": "web", "image": cluster.site.env["LAB_IMAGE"], "command": ["httpd", "-f", "-h", "/bin"]}
    pod = {
        "metadata": {"labels": WEB["matchLabels"]},
        "spec": {"containers": [container], "terminationGracePeriodSeconds": 1},
    }
    apply(cluster, "apps/v1", "Deployment", "web", {"replicas": 2, "selector": WEB, "template": pod})
    cluster.kubectl("rollout", "status", "--timeout=120s", "deployment/web")
    return cluster


@pytest.fixture(scope="module")
def cluster(blank):
    return begin(blank)


def kubelets(cluster):
    return {node["status"]["nodeInfo"]["kubeletVersion"] for node in cluster.nodes().values()}


def web_pods(cluster):
    return {pod["metadata"]["name"] for pod in cluster.get("pods", "--selector=app=web")["items"]}


def serving_during(cluster, work):
    """How many web servers ran at each look. The API is away at times, so their processes are counted."""
    counts, done = [], threading.Event()

    def look():
        while not done.wait(0.3):
            found = cluster.site.cgroup.rglob("cgroup.procs")
            counts.append(sum(_is_httpd(pid) for path in found for pid in _read(path).split()))

    watcher = threading.Thread(target=look)
    watcher.start()
    try:
        return work(), counts
    finally:
        done.set()
        watcher.join()


def _read(path):
    try:
        with open(path) as file:
            return file.read()
    except OSError:  # it has just ended
        return ""


def _is_httpd(pid):
    return _read(f"/proc/{pid}/cmdline").startswith("httpd\0")


def test_the_preflight_names_a_budget_that_would_block_the_upgrade(cluster):
    budget(cluster, 2)
    cluster.file["kubernetes_version"] = NEW
    run = cluster.create()
    assert "ERROR rancher/drain-blocked at default/web" in run.output, run.output
    assert kubelets(cluster) == {OLD}


def test_an_upgrade_drains_the_nodes_and_always_leaves_a_pod_running(cluster):
    budget(cluster, 1)
    cluster.file["kubernetes_version"] = NEW
    before = web_pods(cluster)
    run, counts = serving_during(cluster, cluster.create)
    assert run.changed
    assert (kubelets(cluster), json.loads(cluster.kubectl("get", "--raw=/version"))["gitVersion"]) == ({NEW}, NEW)
    assert min(counts) >= 1
    assert not web_pods(cluster) & before
    assert not any(node["spec"].get("unschedulable") for node in cluster.nodes().values())


def test_an_object_that_was_deleted_after_a_snapshot_is_back_after_the_restore(cluster):
    cluster.kubectl("create", "configmap", "precious", "--from-literal=word=kept")
    taken = cluster.playbook("snapshot")
    assert taken.changed == 1
    name = taken.output.partition("has the new snapshot ")[2].split()[0].rstrip(".")
    cluster.kubectl("delete", "configmap", "precious")
    cluster.kubectl("create", "configmap", "later")
    assert "ERROR etcd/restore-needs-consent" in cluster.playbook("restore", rancher_snapshot=name).output
    run = cluster.playbook("restore", rancher_snapshot="latest", rancher_confirm="prod")
    assert f"prod is back at {name}" in run.output, run.output
    assert cluster.get("configmap", "precious")["data"] == {"word": "kept"}
    assert "NotFound" in cluster.kubectl("get", "configmap", "later", check=False)
    assert cluster.create().changed == 0


def test_a_rotation_gives_the_api_server_a_new_certificate(cluster):
    (server,) = (node for name, node in cluster.site.nodes.items() if name.startswith("prod-cp-"))
    served = "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509 -noout -serial"
    before = server.out(served)
    assert cluster.playbook("rotate", rancher_rotate="certificates").changed == 1
    assert before != server.out(served) == server.out(f"openssl x509 -noout -serial -in {SERVING}")
    assert len(cluster.ready_nodes()) == 3


def test_a_node_is_drained_and_replaced_once(cluster):
    cluster.kubectl("rollout", "status", "--timeout=120s", "deployment/web")
    budget(cluster, 1)
    before = cluster.ready_nodes()
    old = cluster.get("pods", "--selector=app=web")["items"][0]["spec"]["nodeName"]
    run, counts = serving_during(cluster, lambda: cluster.playbook("replace_node", rancher_node=old))
    assert run.changed == 1
    assert (before - cluster.ready_nodes(), len(cluster.ready_nodes())) == ({old}, 3)
    assert min(counts) >= 1
    assert cluster.playbook("replace_node", rancher_node=old).changed == 0


def test_status_finds_all_well(cluster):
    run = cluster.playbook("status", rancher_fail_on="drift,unhealthy")
    assert run.changed == 0
    row = next(line for line in run.output.splitlines() if line.startswith("prod "))
    assert [cell for cell in ("ready", NEW, "3/3", "valid", "none") if cell not in row] == []
