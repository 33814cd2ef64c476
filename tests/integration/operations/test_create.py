"""A first cluster, of each kind."""

import re

import pytest

from plugins.module_utils._cloud_config.node_settings.first_boot import unpacked
from tests.support.site import PLACEMENT, PROXIED, cluster_file, ids, passed

EVERYTHING = {
    **PROXIED,
    "proxy": {"http": "proxy.example.com:8080", "username": "svc", "password": "proxy Pa55@word"},
    "hosts": {"rancher.example.com": "172.16.1.245"},
    "registries": {
        "default": "registry.example.com",
        "mirrors": {"docker.io": ["https://mirror.example.com"]},
        "auth": {"registry.example.com": {"username": "puller", "password": "registry-Pa55word"}},
    },
    "etcd": {"s3": {"bucket": "snapshots", "access_key": "AK", "secret_key": "s3-Pa55word"}},
}
KINDS = ("clusters", "vmwarevsphereconfigs", "v3/cloudcredentials", "v3/nodetemplates", "v3/nodepools")


def leftovers(rancher):
    found = [item for kind in (*KINDS, "secrets", "v3/clusters") for item in rancher.objects(kind)]
    return [item for item in found if "drover.rancher/mark" in str(item)]


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_preview_create_rerun_and_destroy(site_211, vcsim, distribution):
    site, before = site_211, vcsim.vm_names()
    file = cluster_file(distribution=distribution, **EVERYTHING)

    preview = site.create(file, check=True, diff=True)
    assert preview["changed"]
    assert preview["diff"]
    assert site.rancher.writes() == []

    result = site.create(file)
    assert (result["changed"], result["plan"], result["plan_digest"]) == (True, preview["plan"], preview["plan_digest"])
    assert result["id"].startswith("c-")
    assert ids(result, "warning") == []
    assert len(set(vcsim.vm_names()) - set(before)) == 3
    site.assert_unchanged(file)

    mark = site.rancher.mark()
    preview = site.destroy(file, check=True)
    assert site.rancher.writes(since=mark) == []
    assert site.destroy(file)["plan"] == preview["plan"]
    assert vcsim.vm_names() == before
    site.rancher.settle()
    assert leftovers(site.rancher) == []
    assert not site.destroy(file)["changed"]


def test_the_guest_gets_its_settings_and_the_agent_through_ranchers_merge(site, vcsim):
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl admin@example.com"
    site.create(cluster_file(**EVERYTHING, guest={"ssh_authorized_keys": [key], "cloud_config": {"timezone": "UTC"}}))

    assert len(site.rancher.guests) == 3
    for guest in site.rancher.guests.values():
        assert guest.has_agent
        assert guest.cloud_config["timezone"] == "UTC"
        assert "default" in guest.cloud_config["users"]
        installer = unpacked(guest.cloud_config["write_files"][-1]["content"])
        settings = unpacked(re.search(r'^DROVER_NODE="(.*)"$', installer, re.MULTILINE)[1])
        for expected in (key, "proxy.example.com:8080", "172.16.1.245"):
            assert expected in settings


def test_rancheros_gets_a_url_where_a_clone_gets_the_text(site_211, vcsim, web):
    (web.root / "config").write_text("#cloud-config\nhostname: hosted\n")
    place = {**PLACEMENT, "template": None, "iso_url": f"{web.url}/rancheros.iso"}
    guest = {"flavor": "rancheros", "server": "files1", "base_url": web.url}
    file = cluster_file(distribution="rke1", vsphere=place, guest=guest)

    assert "cloud_config_url" in site_211.attempt(file)["msg"]
    assert site_211.rancher.writes() == []
    site_211.create(file, cloud_config_url=f"{web.url}/config")

    assert [guest.cloud_config for guest in site_211.rancher.guests.values()] == [{"hostname": "hosted"}] * 3
    assert [item["vmwarevsphereConfig"]["cloudConfig"] for item in site_211.rancher.objects("v3/nodetemplates")] == [
        "",
        "",
    ]


def test_a_full_folder_path_works_beside_a_bare_datacenter(site, vcsim):
    site.create(cluster_file(vsphere={**PLACEMENT, "folder": "/DC0/vm/kubernetes"}))
    assert len(site.vms()) == 3


def test_no_proxy_names_the_address_that_nodes_dial(site):
    site.rancher.settings["server-url"] = "https://rancher.corp.example"
    site.create(cluster_file(**PROXIED))
    variables = {item["name"]: item["value"] for item in site.rancher.get("clusters", "prod")["spec"]["agentEnvVars"]}
    assert {"rancher.corp.example", "vcenter.example.com"} <= set(variables["NO_PROXY"].split(","))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"distribution": "rke1"}, "rancher/rke1-removed"),
        ({"kubernetes_version": "v1.99"}, "rancher/version-not-offered"),
        ({"network": {"cni": "flannel", "encryption": True}}, "cni/no-encryption"),
        ({"guest": {"cloud_config": "#cloud-config\nruncmd:\n- echo note: x\n"}}, "cloud-config/"),
        ({"pools": [{"name": "cp", "roles": ["etcd", "controlplane"], "count": 1}]}, "spec/missing-role"),
        ({"vsphre": {}}, "spec/unknown-key"),
    ],
)
def test_what_cannot_work_is_refused_before_any_write(site, settings, expected):
    assert site.refused(cluster_file(**settings))[0].startswith(expected)


def test_skip_drops_a_finding_but_is_no_consent(site):
    file = cluster_file()
    file["pools"][0]["count"] = 2
    assert ids(site.create(file, skip=["etcd"]), "warning") == []
    assert ids(site.create(file), "warning") == ["etcd/even-count"]
    file["pools"][1]["cpus"] = 8
    assert site.refused(file, skip=["rancher"]) == ["rancher/replace-needs-consent"]


def test_an_incomplete_vcenter_login_is_named(site):
    assert "VMWARE_PASSWORD" in site.attempt(cluster_file(), vcenter_password="")["msg"]
    assert site.rancher.writes() == []


def test_a_credential_of_someone_else_can_be_used_and_survives(site):
    passed(site.call("cloud_credential", name="shared", **site.vcenter))
    file = cluster_file(rancher={"credential": "shared"})
    site.create(file, vcenter_host=None, vcenter_password=None)
    site.destroy(file)
    assert [item["name"] for item in site.rancher.objects("v3/cloudcredentials")] == ["shared"]


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
@pytest.mark.parametrize(
    ("settings", "login", "expected"),
    [
        ({}, {"vcenter_password": "not-the-password"}, "vsphere/login-refused"),
        ({"vsphere": {**PLACEMENT, "folder": "nowhere"}}, {}, "vsphere/not-found"),
    ],
)
def test_a_driver_error_that_cannot_heal_ends_the_wait_and_the_next_run_mends_it(
    site_211, vcsim, distribution, settings, login, expected
):
    site_211.rancher.pace = 0.1
    result = site_211.attempt(cluster_file(distribution=distribution, **settings), **login)
    assert (ids(result), result["changed"]) == ([expected], True), result

    site_211.rancher.pace = 0.02
    site_211.create(cluster_file(distribution=distribution), replace=["prod/cp", "prod/work"])
    assert len(site_211.vms()) == 3


def test_node_pools_wait_for_the_namespace_of_a_new_cluster(site_211):
    site_211.rancher.pace = 0.5
    site_211.create(cluster_file(distribution="rke1"), wait=False)
    assert len(site_211.rancher.objects("v3/nodepools")) == 2


def test_a_timeout_names_what_was_awaited_and_errors_of_machines_that_are_gone(site):
    site.rancher.pace = "request"
    site.rancher.fail_machines("insufficient disk space on datastore", "work", 6)
    site.rancher.stall_machines("waiting for agent to check in and apply initial plan", "cp", None)
    site.create(cluster_file(), wait=False)
    result = site.attempt(cluster_file(), timeout=3)

    assert ids(result) == ["rancher/timeout"]
    assert "cp 0/1" in result["msg"]
    assert "insufficient disk space" in result["msg"]
    assert any("cp 0/1" in line for line in result["progress"])


def test_destroy_removes_pools_that_rancher_forgot(site_211):
    file = cluster_file(distribution="rke1")
    site_211.create(file)
    site_211.rancher.hold("garbage")
    site_211.destroy(file, timeout=20)
    assert site_211.vms() == []


def test_destroy_wants_the_name(site):
    file = cluster_file()
    site.create(file)
    for confirm in ([], ["true"], ["other"]):
        assert site.refused(file, state="absent", confirm=confirm) == ["rancher/destroy-needs-consent"]


def test_destroy_leaves_other_clusters_alone_and_ignores_mistakes_elsewhere_in_the_file(site):
    site.create(cluster_file(**EVERYTHING))
    site.create(cluster_file(name="prod-eu", **EVERYTHING))
    site.destroy({"name": "prod", "pools": "broken"})
    site.assert_unchanged(cluster_file(name="prod-eu", **EVERYTHING))
    assert [name.startswith("prod-eu-") for name in site.vms()] == [True] * 3


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_pools_of_two_clusters_cannot_spell_one_name(site_211, distribution):
    first, second = cluster_file(distribution=distribution), cluster_file(name="prod-eu", distribution=distribution)
    first["pools"][1]["name"] = "eu-work"
    site_211.create(first)
    assert site_211.refused(second) == ["rancher/name-clash"]


@pytest.mark.parametrize("awaited", ["hosting", "vms"])
def test_a_deferred_call_returns_its_findings(site_211, awaited):
    if awaited == "hosting":
        place = {**PLACEMENT, "template": None, "iso_url": "http://192.0.2.7/rancheros.iso"}
        guest = {"flavor": "rancheros", "server": "files1", "base_url": "http://192.0.2.7/configs"}
        file, options = cluster_file(distribution="rke1", vsphere=place, guest=guest), {"defer_hosted": True}
    else:
        pool = {"name": "all", "roles": "etcd controlplane worker", "vms": [{"name": "db-1"}]}
        file, options = cluster_file(pools=[pool]), {"stage": "plan"}
    file["pools"][0].update({"count": 2} if awaited == "hosting" else {"vms": [{"name": "a"}, {"name": "b"}]})
    result = site_211.create(file, **options)
    assert "hosting" in result or result["own_nodes"]["awaits_vms"]
    assert "etcd/even-count" in ids(result, "warning")
