"""Today's code takes up what an earlier release made, with no consent and no node replaced or restarted."""

import json

import pytest

from tests.released import earlier, sent
from tests.released.snapshots import neutral_process
from tests.support.ansible import module

CHARTS = "spec.rkeConfig.chartValues"
# Fixes that the changelog announces. Every other cluster gets a new mark and no more.
FIXED = {
    "d988d5e/cluster-rich-rke2": [f"{CHARTS}.rke2-canal.calico.clusterType"],
    "d988d5e/cluster-flannel": [f"{CHARTS}.rke2-flannel.flannel.tolerations"],
    "d988d5e/cluster-cilium": [
        f"{CHARTS}.rke2-cilium.{field}"
        for field in ("operator.rollOutPods", "operator.tolerations", "rollOutCiliumPods")
    ],
    "d988d5e/cluster-s3-retention": ["spec.rkeConfig.etcd.s3.retention"],
}
# The one fix that costs a restart: of RKE2 or K3s on the etcd nodes, where S3 is to keep other than five snapshots.
RESTARTING = {"d988d5e/cluster-s3-retention"}
KUBERNETES = {earlier.HOST: "rke2-server", earlier.VM: "rke2-agent"}
UNIT = """[Service]
EnvironmentFile=-/etc/default/%N
ExecStart=/bin/sleep infinity
[Install]
WantedBy=multi-user.target
"""


def nodes_of(rancher):
    """Machines, RKE1's nodes and EKS's node groups, and all that has happened to them."""
    assert rancher.settle()
    groups = [group for cluster in rancher.aws.clusters.values() for group in cluster["nodeGroups"]]
    uids = [machine["metadata"]["uid"] for machine in rancher.objects("machines")]
    uids += [node["uuid"] for node in rancher.objects("v3/nodes")]
    assert uids or groups
    return json.loads(json.dumps([uids, groups, rancher.history]))


@pytest.mark.parametrize("path", earlier.records("cluster-*"), ids=earlier.title)
def test_a_cluster_keeps_its_nodes(path):
    record, title = json.loads(path.read_text()), earlier.title(path)
    with neutral_process(), sent.new_rancher(record["cluster"]) as rancher:
        earlier.replay(rancher, record["writes"])
        before = nodes_of(rancher)
        arguments = sent.cluster_arguments(rancher, {"cluster": record["cluster"]}) | {"wait": True}

        result = sent.succeeded(module("cluster", **arguments))
        steps = [(step["kind"], step["action"], step["effect"], step["fields"]) for step in result["plan"]]
        effect = "restarts nodes" if title in RESTARTING else "in place"
        assert steps == [("cluster", "update", effect, FIXED.get(title, []))]
        assert [write.method for write in rancher.writes()] == ["PUT"]
        assert [found for found in result["findings"] if found["severity"] != "info"] == []
        assert result["stale_pools"] == []
        assert nodes_of(rancher) == before

        assert not sent.succeeded(module("cluster", **arguments))["changed"]
        assert len(rancher.writes()) == 1


def starts(node):
    """Each start of a service has an id of its own, so a reboot shows too."""
    services = ("rancher-system-agent", KUBERNETES[node.name], "chrony", "systemd-networkd")
    ids = {name: node.out(f"systemctl show --value -p InvocationID {name}") for name in services}
    assert all(ids.values()), ids
    return ids


def identity(vcsim):
    """Other metadata would have cloud-init set the VM up anew at its next boot."""
    settings = vcsim.extra_config(earlier.VM)
    return settings["drover.mark"], settings["guestinfo.metadata"]


@pytest.mark.parametrize("path", earlier.records("nodes"), ids=earlier.title)
def test_a_host_and_a_cloned_vm_stay_members_and_keep_running(node_site, vcsim, hypervisor, rancher, tmp_path, path):
    record = json.loads(path.read_text())
    hypervisor.prepare = lambda guest: earlier.admit_controller(node_site, guest)
    with node_site.connected(rancher, vcsim) as env:
        earlier.clone(vcsim, record["vm"])
        nodes = [earlier.stock_host(node_site), hypervisor.node(earlier.VM)]
        earlier.replay(rancher, record["writes"])
        for node in nodes:
            # The lab's agent installs no Kubernetes, and a restart of it is what must not happen.
            node.write(f"/etc/systemd/system/{KUBERNETES[node.name]}.service", UNIT)
            node.run(f"systemctl enable {KUBERNETES[node.name]}")
            earlier.join(node, rancher, record["nodes"][node.name])
        before = (nodes_of(rancher), [starts(node) for node in nodes], identity(vcsim))
        assert sorted(machine["status"]["nodeRef"]["name"] for machine in rancher.objects("machines")) == [*KUBERNETES]
        mark = rancher.mark()

        run = earlier.create(node_site, env, tmp_path, record["cluster"])
        assert run.code == 0, run.output
        assert (nodes_of(rancher), [starts(node) for node in nodes], identity(vcsim)) == before
        assert hypervisor.boots == [earlier.VM]
        assert [request for request in rancher.requests[mark:] if request.path == "/v3/connect/agent"] == []
        for node in nodes:
            owed = node.run("cat /run/drover-restarts.json", check=False).stdout
            assert owed == "", f"{node.name} is left owing a restart"
            for name, entry in record["nodes"][node.name]["files"].items():
                if blocks := entry.get("text", "").count("# BEGIN drover.rancher"):
                    assert node.read(name).count("# BEGIN drover.rancher") == blocks, name
            assert "qu0ted" not in node.read("/etc/environment"), "the old release left the proxy's password there"

        again = earlier.create(node_site, env, tmp_path, record["cluster"])
        assert again.changed == 0, again.output
