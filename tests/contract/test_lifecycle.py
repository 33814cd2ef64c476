"""A cluster from its first run to its removal, for an admin and for a standard user."""

import pytest
import yaml

from tests.contract.api import CLUSTERS, SECRETS
from tests.contract.target import Cluster
from tests.support.checkout import ROOT
from tests.support.site import ids

PROXY = {"http": "http://proxy.example.com:8080", "username": "svc-k8s", "password": "proxy p@ss/1"}
REGISTRIES = {
    "default": "registry.example.com",
    "mirrors": {"docker.io": ["https://mirror.example.com"]},
    "auth": {"registry.example.com": {"username": "pull", "password": "registry-Secret-1"}},
}


def every_feature(cluster):
    target, kind = cluster.target, cluster.distribution
    network = {"node_cidrs": ["172.16.0.0/21"], "mtu": 1400, "interface": "ens192", "encryption": kind != "rke1"}
    provider = {"cloud_provider": {"username": "csi", "password": "csi-Secret-1"}} if kind == "rke2" else {}
    # Rancher respells a duration when it next writes the object.
    timeout = {"spec": {"rkeConfig": {"machinePools": [{"name": "work", "drainBeforeDeleteTimeout": "5m"}]}}}
    return cluster.file(
        work={
            "labels": {"tier": "web", "blank": ""},
            "taints": ["dedicated=web:NoSchedule"],
            "machine_overrides": {"cfgparam": ["guestinfo.team=web"], "gracefulShutdownTimeout": 30},
        },
        kubernetes_version=target.minors(kind)[-2],
        proxy=PROXY,
        ca_certs=[(ROOT / "tests" / "data" / "render" / "ca.crt").read_text()],
        hosts={"rancher.example.com": "172.16.1.245"},
        network=network,
        guest={"ntp": ["ntp.example.com"]},
        vsphere={**target.placement, **provider},
        registries=REGISTRIES,
        # For RKE1, Rancher checks the bucket at each update, through a node.
        etcd={"retention": 7, "s3": target.s3 if target.s3 and kind != "rke1" else {}},
        rancher_overrides={"description": "from the file"} if kind == "rke1" else timeout,
    )


def steps(result):
    return [(change["action"], change["kind"], change["name"]) for change in result["plan"]]


def test_create_upgrade_and_destroy(target, distribution):
    cluster = Cluster(target, target.name(f"all-{distribution}"), distribution)
    file = every_feature(cluster)
    preview = target.run("cluster", check=True, **cluster.params(file))
    assert (preview["writes"], target.leftovers(cluster.name)) == ([], [])

    created = cluster.create(file, plan_digest=preview["plan_digest"])
    assert steps(created) == steps(preview)
    facts = target.run("cluster_info", name=cluster.name)["cluster"]
    assert (facts["distribution"], facts["ours"]) == (distribution, True)
    assert {pool["name"]: pool["count"] for pool in facts["pools"]} == {"cp": 1, "work": 1}

    older, newer = target.minors(distribution)[-2:]
    assert created["kubernetes_version"].startswith(f"{older}.")
    cluster.create({**file, "kubernetes_version": newer})
    view = cluster.view()
    assert {**view["cluster"], **view["config"]}["kubernetesVersion"].startswith(f"{newer}.")
    downgrade = target.attempt("cluster", **cluster.params(file))
    assert (downgrade["failed"], downgrade["writes"]) == (True, [])

    assert cluster.destroy()["changed"]
    target.api.until(lambda: not target.objects("/v3/clusters", cluster.name))
    assert target.leftovers(cluster.name) == []
    assert cluster.destroy()["writes"] == []


@pytest.mark.only("rke2", "rke1")
def test_a_standard_user_creates_changes_and_destroys(target, user, distribution, tmp_path):
    cluster = Cluster(target, target.name(f"user-{distribution}"), distribution, user)
    file = every_feature(cluster)
    target.run("cluster", **cluster.params(file))
    cluster.settle()
    target.changes_once("kubeconfig", api=user, name=cluster.name, path=str(tmp_path / "config"))
    assert not cluster.create(file)["changed"]

    file["pools"][1].update(count=2, memory_mb=6144)
    cluster.create(file, **cluster.consent)
    view = cluster.view()
    assert (view["pools"]["work"]["quantity"], view["machines"]["work"]["memorySize"]) == (2, "6144")
    assert target.run("cluster_info", api=user, name=cluster.name)["cluster"]["ours"]

    # Their rights end with the cluster, so they cannot wait for the RKE1 nodes that still hold its templates.
    target.api.until(lambda: "rancher/still-in-use" not in ids(cluster.destroy(), "warning"))
    # They may create a Secret in the workspace, but never read or delete it.
    target.api.until(lambda: {path for path, name in target.leftovers(cluster.name)} <= {SECRETS})


@pytest.mark.only("rke2", "rke1")
def test_a_standard_user_cannot_take_an_admins_cluster(target, user, cluster):
    before = cluster.view()["pools"]["work"]["quantity"]
    theirs = Cluster(target, cluster.name, cluster.distribution, user)
    assert not target.run("cluster_info", api=user, name=cluster.name)["exists"]
    result = target.attempt("cluster", **theirs.params(theirs.file(), state="absent", confirm=cluster.name))
    assert not result.get("changed")
    assert bool(result.get("failed")) == (cluster.distribution != "rke1")  # of RKE1's, Rancher tells nothing
    assert cluster.view()["pools"]["work"]["quantity"] == before


@pytest.mark.only("rke2")
def test_someone_elses_cluster_is_left_alone(target, distribution):
    cluster = Cluster(target, target.name("theirs"), distribution)
    head = {"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": cluster.name}}
    target.api.ok("POST", CLUSTERS, {**head, "spec": {}})
    for params in ({}, {"state": "absent", "confirm": cluster.name}):
        result = target.attempt("cluster", **cluster.params(cluster.file(), **params))
        assert (ids(result), result["writes"]) == (["rancher/not-ours"], [])


@pytest.mark.only("rke2", "rke1")
def test_each_kubeconfig_has_a_token_which_is_revoked_with_it(target, cluster, tmp_path):
    def token_in(path):
        (entry,) = yaml.safe_load(path.read_text())["users"]
        return f"/v3/tokens/{entry['user']['token'].partition(':')[0]}"

    first, second = tmp_path / "first", tmp_path / "second"
    target.changes_once("kubeconfig", name=cluster.name, path=str(first))
    old = token_in(first)
    assert target.api.get(old)["clusterId"] == target.run("cluster_info", name=cluster.name)["cluster"]["id"]

    target.changes_once("kubeconfig", name=cluster.name, path=str(second))
    new = token_in(second)
    assert (target.api.status(old), target.api.status(new)) == (200, 200)

    target.changes_once("kubeconfig", name=cluster.name, path=str(second), state="absent")
    assert (target.api.status(old), target.api.status(new), second.exists()) == (200, 404, False)


@pytest.mark.only("rke2", "rke1")
def test_the_registration_command_matches_its_parts(target, cluster):
    result = target.run("registration_info", name=cluster.name, reveal=True, poll_interval=target.api.pause)
    command, token = result["registration"]["node_command"], result["registration"]["token"]
    assert f"--server {result['server_url']} --" in command
    assert f"--token {token}" in command
    assert "{token}" not in command
    assert ("--ca-checksum" in command) == bool(result["ca_checksum"])
    assert result["ca_checksum"] in command
    assert result["writes"] == []
