"""What a real Rancher is slow to show, held back in the stand-in for as long as a test needs."""

import json

import pytest

from tests.support.site import cluster_file, passed

pytestmark = pytest.mark.usefixtures("quick_digests")


def is_ready(site):
    return passed(site.call("cluster_info", name="prod"))["cluster"]["ready"]


def test_late_rights_make_no_second_rke1_cluster(site_211):
    rancher = site_211.rancher
    token = rancher.add_user()

    def is_a_look_at_the_new_cluster(request):
        return request.path == "/v3/clusters" and not request.is_write and rancher.get("v3/clusters", "prod")

    rancher.pace = "settled"
    rancher.faults.before(lambda request: rancher.hold("rights"), method="POST", path="/v3/clusters$")
    rancher.faults.before(lambda request: rancher.resume(), where=is_a_look_at_the_new_cluster, nth=3)
    site_211.create(cluster_file(distribution="rke1"), rancher_token=token)
    assert sorted(cluster["name"] for cluster in rancher.objects("v3/clusters")) == ["local", "prod"]


def overriding(**spec):
    return {"rancher_overrides": {"spec": spec}}


CHANGES = {
    "etcd": {"etcd": {"retention": 9}},
    "chart values": {"network": {"mtu": 1400}},
    "endpoint": overriding(localClusterAuthEndpoint={"enabled": True}),
    "certificates": overriding(rkeConfig={"rotateCertificates": {"generation": 1}}),
    "provisioning": overriding(rkeConfig={"provisionGeneration": 1}),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_old_conditions_do_not_pass_for_a_finished_update(site, change):
    site.create(cluster_file(network={"mtu": 1450}))
    site.rancher.hold("pools")
    site.create(cluster_file(**{"network": {"mtu": 1450}, **change}), wait=False)
    site.rancher.settle()
    assert not is_ready(site)
    site.rancher.resume()
    site.rancher.settle()
    assert is_ready(site)


def test_an_rke1_upgrade_is_not_over_before_it_starts(site_211):
    file = cluster_file(distribution="rke1", etcd={"snapshots": False})
    site_211.create(file | {"kubernetes_version": "v1.31"})
    site_211.rancher.hold()
    site_211.create(file | {"kubernetes_version": "v1.32"}, wait=False)
    assert not is_ready(site_211)


def test_a_cluster_that_rancher_cannot_apply_is_not_ready_and_can_be_mended(site):
    rancher = site.rancher
    site.create(cluster_file())
    for config in rancher.objects("vmwarevsphereconfigs"):
        name = config["metadata"]["name"]
        rancher.call("DELETE", f"/v1/rke-machine-config.cattle.io.vmwarevsphereconfigs/fleet-default/{name}")
    rancher.settle()
    assert not is_ready(site)
    site.create(cluster_file(), replace=["prod/cp", "prod/work"], timeout=20)
    assert is_ready(site)


def test_a_field_that_an_old_pool_cannot_have_does_not_make_its_vms_stale(site):
    rancher, file = site.rancher, cluster_file()
    site.create(file)
    pools = rancher.get("clusters", "prod")["spec"]["rkeConfig"]["machinePools"]
    schema = json.loads(pools[1]["dynamicSchemaSpec"])
    del schema["resourceFields"]["gracefulShutdownTimeout"]
    pools[1]["dynamicSchemaSpec"] = json.dumps(schema)
    rancher.edit("clusters", "prod", {"spec": {"rkeConfig": {"machinePools": pools}}})
    rancher.edit("vmwarevsphereconfigs", pools[1]["machineConfigRef"]["name"], {"gracefulShutdownTimeout": "30"})
    rancher.settle()
    assert is_ready(site)
