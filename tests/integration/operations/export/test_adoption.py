"""Clusters that someone else made: left alone, described, adopted, converted."""

import json

import pytest
import yaml

from tests.support.ansible import playbook
from tests.support.site import PROXIED, cluster_file, passed

KUBE = "/apis/{}/namespaces/fleet-default/{}"
CLOUD_CONFIG = """#cloud-config
chpasswd:
  users: [{name: root, password: root-Pa55word, type: text}]
runcmd:
- docker ps --format '{{.Names}}'
"""
DRIVER = {
    "creationType": "template",
    "cloneFrom": "/DC0/vm/ubuntu-24.04",
    "datacenter": "/DC0",
    "datastore": "/DC0/datastore/LocalDS_0",
    "folder": "/DC0/vm/kubernetes",
    "network": ["/DC0/network/VM Network"],
    "diskSize": "20000",
    "cfgparam": ["guestinfo.site=a=b"],
    "cloudConfig": CLOUD_CONFIG,
}
VARIABLES = [
    {"name": "HTTP_PROXY", "value": "http://svc:proxy-Pa55word@proxy.example.com:8080/"},
    {"name": "HTTPS_PROXY", "value": "http://svc:proxy-Pa55word@proxy.example.com:8080/"},
    {"name": "NO_PROXY", "value": "localhost,10.0.0.0/8,172.16.0.0/21,.example.com"},
]


def post(rancher, path, body):
    status, reply = rancher.call("POST", path, body)
    assert status == 201, reply
    rancher.settle()
    return reply


def credential(rancher):
    login = {"vcenter": "vcenter.example.com", "username": "ui", "password": "ui-Pa55word"}
    return post(rancher, "/v3/cloudcredentials", {"name": "ui", "vmwarevspherecredentialConfig": login})["id"]


def build_rke2_in_the_ui(rancher):
    pools = [
        {"name": "cp", "quantity": 1, "etcdRole": True, "controlPlaneRole": True},
        {"name": "work", "quantity": 2, "workerRole": True, "drainBeforeDelete": True, "labels": {"tier": "gold"}},
    ]
    for pool in pools:
        pool["machineConfigRef"] = {"kind": "VmwarevsphereConfig", "name": f"nc-prod-{pool['name']}-x7k2p"}
        config = {**DRIVER, "cloudConfig": ""} if pool["name"] == "cp" else DRIVER
        head = {"apiVersion": "rke-machine-config.cattle.io/v1", "kind": "VmwarevsphereConfig"}
        path = KUBE.format(head["apiVersion"], "vmwarevsphereconfigs")
        post(rancher, path, {**head, "metadata": {"name": pool["machineConfigRef"]["name"]}, **config})
    spec = {
        "kubernetesVersion": rancher.call("GET", "/v1-rke2-release/releases")[1]["data"][0]["version"],
        "cloudCredentialSecretName": credential(rancher),
        "agentEnvVars": VARIABLES,
        "rkeConfig": {
            "machinePools": pools,
            "machineGlobalConfig": {"cni": "multus,calico", "etcd-expose-metrics": False},
            "upgradeStrategy": {"controlPlaneConcurrency": "1", "workerConcurrency": "10%"},
        },
    }
    cluster = {"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": "prod"}, "spec": spec}
    post(rancher, KUBE.format(cluster["apiVersion"], "clusters"), cluster)


def build_rke1_in_the_ui(rancher):
    template = {
        "name": "ui",
        "cloudCredentialId": credential(rancher),
        "vmwarevsphereConfig": DRIVER,
        "engineOpt": {"bip": "192.168.9.1/24"},
    }
    template_id = post(rancher, "/v3/nodetemplates", template)["id"]
    config = {"network": {"plugin": "calico"}, "services": {"kubelet": {"extraArgs": {"max-pods": "250"}}}}
    cluster = post(
        rancher, "/v3/clusters", {"name": "prod", "rancherKubernetesEngineConfig": config, "agentEnvVars": VARIABLES}
    )
    shared = {"clusterId": cluster["id"], "nodeTemplateId": template_id}
    post(
        rancher,
        "/v3/nodepools",
        {**shared, "hostnamePrefix": "prod-cp-", "quantity": 1, "etcd": True, "controlPlane": True},
    )
    post(rancher, "/v3/nodepools", {**shared, "hostnamePrefix": "work", "quantity": 2, "worker": True})


BUILDS = {"rke2": build_rke2_in_the_ui, "rke1": build_rke1_in_the_ui}


@pytest.mark.parametrize("distribution", BUILDS)
def test_someone_elses_cluster_is_neither_changed_nor_destroyed(site_211, distribution):
    BUILDS[distribution](site_211.rancher)
    file = cluster_file(distribution=distribution)
    assert site_211.refused(file, replace=["prod/cp", "prod/work"]) == ["rancher/not-ours"]
    assert site_211.refused(file, state="absent", confirm="prod") == ["rancher/not-ours"]
    assert not passed(site_211.call("cluster_info", name="prod"))["cluster"]["ours"]

    site_211.destroy(file, adopt=True)
    assert site_211.vms() == []
    assert [item["name"] for item in site_211.rancher.objects("v3/cloudcredentials")] == ["ui"]


def test_a_copy_of_our_mark_is_not_ours(site):
    site.create(cluster_file(name="origin"))
    build_rke2_in_the_ui(site.rancher)
    marks = {key: site.rancher.get("clusters", "origin")["metadata"][key] for key in ("labels", "annotations")}
    site.rancher.edit("clusters", "prod", {"metadata": marks})
    site.rancher.edit("vmwarevsphereconfigs", "nc-prod-cp-x7k2p", {"metadata": marks})

    assert site.refused(cluster_file()) == ["rancher/not-ours"]
    site.destroy(cluster_file(name="origin"))
    assert site.rancher.get("vmwarevsphereconfigs", "nc-prod-cp-x7k2p")


@pytest.mark.parametrize("distribution", BUILDS)
def test_the_described_file_adopts_a_cluster_and_changes_nothing_but_its_marks(site_211, distribution):
    site = site_211
    BUILDS[distribution](site.rancher)
    before = site.vms()
    file = passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file"]
    assert file["network"]["node_cidrs"] == ["172.16.0.0/21"]
    assert file["vsphere"]["template"] == "/DC0/vm/ubuntu-24.04"

    result = site.create(file, adopt=True)
    assert {(step["action"], step["effect"], len(step["fields"])) for step in result["plan"]} == {
        ("adopt", "in place", 0)
    }
    site.assert_unchanged(file)
    assert site.vms() == before

    next(pool for pool in file["pools"] if pool["name"] == "work")["count"] = 3
    site.create(file)
    assert set(before) < set(site.vms())


def test_the_file_of_a_cluster_of_ours_costs_no_node_either(site):
    auth = {"registry.example.com": {"username": "puller", "password": "registry-Pa55word"}}
    site.create(cluster_file(**PROXIED, hosts={"db.example.com": "172.16.0.9"}, registries={"auth": auth}))
    file = passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file"]
    site.assert_unchanged(file)


def test_the_text_runs_through_the_playbook_with_its_braces_intact(site, tmp_path):
    build_rke2_in_the_ui(site.rancher)
    path = tmp_path / "prod.yml"
    path.write_text(passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file_text"])
    run = playbook("drover.rancher.create", "-e", f"@{path}", "-e", "rancher_adopt=true", env=site.rancher.env)
    assert run.changed == 1
    assert "adopt cluster prod" in run.output


def test_secrets_in_the_file_are_masked_unless_revealed(site):
    build_rke2_in_the_ui(site.rancher)
    result = passed(site.call("cluster_info", name="prod", as_file=True))
    assert "Pa55word" not in json.dumps(result)
    assert "reveal" in result["notes"][0]


def test_an_rke1_cluster_becomes_a_file_for_a_new_rke2_cluster(site_211):
    site = site_211
    build_rke1_in_the_ui(site.rancher)
    assert "must differ" in site.call("cluster_info", name="prod", rke2_name="prod")["msg"]
    result = passed(site.call("cluster_info", name="prod", rke2_name="next", reveal=True))

    notes = "\n".join(result["notes"])
    for untranslated in ("engineOpt", "services.kubelet.extraArgs", "Workloads"):
        assert untranslated in notes
    assert [(item["kind"], item["name"]) for item in result["rke1_objects"]] == [
        ("cluster", "prod"),
        ("node template", "ui"),
    ]
    assert (
        yaml.safe_load(result["cluster_file_text"].replace("!unsafe", ""))["rancher_cluster"] == result["cluster_file"]
    )

    site.create(result["cluster_file"])
    info = passed(site.call("cluster_info", name="next"))["cluster"]
    assert (info["distribution"], info["ready"], len(info["nodes"])) == ("rke2", True, 3)
    assert site.rancher.get("clusters", "next")["spec"]["rkeConfig"]["machineGlobalConfig"]["cni"] == "calico"


def test_a_missing_cluster_is_no_error(site):
    assert passed(site.call("cluster_info", name="prod"))["exists"] is False


def test_a_registry_login_without_a_url_is_docker_hubs(site_211):
    build_rke1_in_the_ui(site_211.rancher)
    login = {"rancherKubernetesEngineConfig": {"privateRegistries": [{"user": "puller"}]}}
    site_211.rancher.edit("v3/clusters", "prod", login)
    result = passed(site_211.call("cluster_info", name="prod", as_file=True, reveal=True))
    assert any("registries.auth for docker.io" in note for note in result["notes"])
    site_211.create(result["cluster_file"], adopt=True)


def test_an_adopted_rke1_pool_keeps_its_docker_settings_in_our_own_template(site_211):
    build_rke1_in_the_ui(site_211.rancher)
    file = passed(site_211.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file"]
    next(pool for pool in file["pools"] if pool["name"] == "work")["cpus"] = 8
    site_211.create(file, adopt=True)
    assert [item["engineOpt"] for item in site_211.rancher.objects("v3/nodetemplates")] == [
        {"bip": "192.168.9.1/24"}
    ] * 2


def test_removing_a_setting_from_an_adopted_pool_is_a_change(site):
    build_rke2_in_the_ui(site.rancher)
    site.rancher.edit("vmwarevsphereconfigs", "nc-prod-work-x7k2p", {"tag": ["urn:old"]})
    site.rancher.settle()
    file = passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file"]
    site.create(file, adopt=True)
    del file["pools"][1]["tags"]
    assert site.refused(file) == ["rancher/replace-needs-consent"]
    site.create(file, replace=["prod/work"])
    site.assert_unchanged(file)
