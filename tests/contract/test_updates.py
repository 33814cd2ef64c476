"""Each setting is added and taken away again. Rancher must hold exactly that, and a second run must write nothing."""

import json

import pytest

from plugins.module_utils._core.documents import dig
from tests.contract.api import RKE, SECRETS
from tests.contract.target import Cluster
from tests.support.site import PROXIED, ids

LOGIN = {"username": "pull", "password": "registry-Secret-1"}
# Name: the file's settings, a word that they leave in Rancher, and where: on RKE2 and K3s, and on RKE1.
SETTINGS = {
    "labels": ({"work": {"labels": {"tier": "front"}}}, "front", "pools.work.labels", "machines.work.labels"),
    "taints": ({"work": {"taints": ["gpu=yes:NoSchedule"]}}, "gpu", "pools.work.taints", "pools.work.nodeTaints"),
    "proxy": (PROXIED, "proxy.example.com", "cluster.agentEnvVars", "cluster.agentEnvVars"),
    "hosts": ({"hosts": {"git.example.com": "172.16.1.9"}}, "172.16.1.9", "config", "config.addons"),
    "registry": (
        {"registries": {"auth": {"registry.example.com": LOGIN}}},
        "registry.example.com",
        "config.registries.configs",
        "config.privateRegistries",
    ),
    "mirror": (
        {"registries": {"mirrors": {"docker.io": ["https://mirror.example.com"]}}},
        "mirror.example.com",
        "config.registries.mirrors",
        "machines.work.engineRegistryMirror",
    ),
    "override": (
        {"work": {"machine_overrides": {"customAttribute": ["101=finance"]}}},
        "finance",
        "machines.work.customAttribute",
        "machines.work.customAttribute",
    ),
}


def held(cluster, provisioned, rke1):
    return dig(cluster.view(), *(rke1 if cluster.distribution == "rke1" else provisioned).split("."))


@pytest.mark.only("rke2", "rke1")
@pytest.mark.parametrize("setting", SETTINGS)
def test_a_setting_comes_and_goes(cluster, setting):
    settings, word, *places = SETTINGS[setting]
    cluster.create(cluster.file(**settings), **cluster.consent)
    assert word in json.dumps(held(cluster, *places))
    cluster.create(cluster.file(), **cluster.consent)
    assert word not in json.dumps(held(cluster, *places))
    assert "pull" not in json.dumps(held(cluster, "config.registries", "config.privateRegistries"))


@pytest.mark.only("rke2", "rke1")
def test_the_cloud_provider_comes_and_goes(target, distribution):
    cluster = Cluster(target, target.name(f"provider-{distribution}"), distribution)
    login = {"username": "csi-user", "password": "csi-Secret-1"}
    # The file refuses cloud_provider for RKE1 from Kubernetes 1.30, and v2.11 offers nothing older.
    vcenters = {"virtualCenter": {"vcenter.example.com": {"user": "csi-user", "password": login["password"]}}}
    by_override = {RKE: {"cloudProvider": {"name": "vsphere", "vsphereCloudProvider": vcenters}}}
    by_key = {**target.placement, "cloud_provider": login}
    cluster.create(
        cluster.file(rancher_overrides=by_override) if distribution == "rke1" else cluster.file(vsphere=by_key)
    )
    assert "csi-user" in json.dumps(cluster.view()["config"])
    cluster.create(cluster.file(), **cluster.consent)
    config = cluster.view()["config"]
    assert "csi-user" not in json.dumps(config)
    assert not (dig(config, "cloudProvider", "name") or dig(config, "machineGlobalConfig", "cloud-provider-name"))


@pytest.mark.only("k3s")
def test_hosts_come_and_go_on_k3s(cluster):
    cluster.create(cluster.file(hosts={"git.example.com": "172.16.1.9"}), **cluster.consent)
    assert "172.16.1.9" in cluster.view()["config"]["additionalManifest"]
    cluster.create(cluster.file(), **cluster.consent)
    assert "172.16.1.9" not in json.dumps(cluster.view())


@pytest.mark.only("rke2", "rke1")
def test_s3_comes_and_goes(target, distribution):
    if not target.s3:
        pytest.skip("needs DROVER_CONTRACT_S3: a bucket that Rancher can reach")
    # A new cluster: for an existing RKE1 cluster, Rancher looks for the bucket through a node.
    cluster = Cluster(target, target.name(f"s3-{distribution}"), distribution)
    places = ("config.etcd.s3", "config.services.etcd.backupConfig.s3BackupConfig")
    cluster.create(cluster.file(etcd={"s3": target.s3}))
    assert held(cluster, *places)["endpoint"] == target.s3["endpoint"]
    assert target.s3["secret_key"] not in json.dumps(cluster.stored())
    cluster.create(cluster.file(), **cluster.consent)
    # RKE1 takes even an empty block for a wish to use S3.
    assert held(cluster, *places) is None
    assert target.objects("/v3/cloudcredentials", f"{cluster.name}-s3") == []


@pytest.mark.only("rke2", "rke1")
def test_snapshots_and_draining_turn_off_and_on(cluster):
    def switches():
        snapshots = held(cluster, "config.etcd", "config.services.etcd.backupConfig")
        drains = cluster.view()["pools"]["work"].get("drainBeforeDelete", False)
        return snapshots.get("enabled", not snapshots.get("disableSnapshots")), drains

    cluster.create(cluster.file(work={"drain": False}, etcd={"snapshots": False}), **cluster.consent)
    assert switches() == (False, False)
    cluster.create(cluster.file())
    assert switches() == (True, True)


@pytest.mark.only("rke2", "rke1")
def test_pools_scale_come_and_go(target, cluster):
    def counts():
        return {name: pool["quantity"] for name, pool in cluster.view()["pools"].items()}

    grown = cluster.file(work={"count": 2})
    grown["pools"].append({"name": "extra", "roles": ["worker"], "count": 1})
    cluster.create(grown)
    assert counts() == {"cp": 1, "work": 2, "extra": 1}

    refused = target.attempt("cluster", **cluster.params(cluster.file()))
    assert (ids(refused), refused["writes"]) == (["rancher/delete-needs-consent"], [])
    target.run("cluster", **cluster.params(cluster.file(), delete=[f"{cluster.name}/extra"]))
    cluster.settle()
    assert counts() == {"cp": 1, "work": 1}


@pytest.mark.only("rke2", "rke1")
def test_a_hidden_password_is_rotated_once(target, cluster):
    rotated = cluster.create(cluster.file(), vcenter_password="rotated-Secret-2")
    restored = cluster.create(cluster.file())
    for result in (rotated, restored):
        assert [change["kind"] for change in result["plan"] if change["action"] == "update"] == ["cloud credential"]
    assert len(target.objects("/v3/cloudcredentials", f"{cluster.name}-vsphere")) == 1


@pytest.mark.only("rke2", "rke1")
def test_a_registry_password_is_rotated_once(target, cluster):
    for password in ("registry-Secret-1", "registry-Secret-2"):
        auth = {"registry.example.com": {**LOGIN, "password": password}}
        assert cluster.create(cluster.file(registries={"auth": auth}), **cluster.consent)["changed"]
    assert len(target.objects(SECRETS, f"{cluster.name}-registry")) == (cluster.distribution == "rke2")
