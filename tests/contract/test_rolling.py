"""Cluster API replaces a pool's VMs exactly when its MachineDeployment gets another machine spec."""

import pytest

from plugins.module_utils._vsphere.driver import DRIVER_DEFAULTS
from tests.contract.api import CONFIGS, PLANES, TEMPLATES, condition
from tests.support.site import PROXIED

pytestmark = pytest.mark.only("rke2")


def machine_specs(cluster):
    return {
        pool: (found["metadata"]["uid"], found["spec"]["template"]["spec"])
        for pool, found in cluster.deployments().items()
    }


def rolled(cluster, file, **params):
    """The pools that Rancher would roll, after checking that the plan named exactly those."""
    before = machine_specs(cluster)
    plan = cluster.create(file, **cluster.consent, **params)["plan"]
    after = machine_specs(cluster)
    pools = {pool for pool in before if before[pool] != after[pool]}
    assert pools == {change["name"].partition("/")[2] for change in plan if change["action"] == "replace"}
    return pools


def test_what_leaves_the_vms_alone(cluster):
    def proxied(password):
        return {**PROXIED, "proxy": {**PROXIED["proxy"], "username": "svc-k8s", "password": password}}

    def plane_has(word):
        return cluster.target.api.once(f"{PLANES}/{cluster.name}", lambda plane: word in str(plane["spec"]))

    cluster.create(cluster.file(**proxied("proxy-Secret-1")), **cluster.consent)
    before = machine_specs(cluster)
    file = cluster.file(**proxied("proxy-Secret-2"))
    assert rolled(cluster, file) == set()
    plane_has("proxy-Secret-2")
    for change in ({"count": 2}, {"labels": {"tier": "web"}}, {"taints": ["gpu:NoSchedule"]}, {"drain": False}):
        file["pools"][1].update(change)
        assert rolled(cluster, file) == set(), change
    file["pools"].reverse()
    assert rolled(cluster, file, vcenter_password="rotated-Secret-2") == set()
    file["registries"] = {"mirrors": {"docker.io": ["https://mirror.example.com"]}}
    assert rolled(cluster, file) == set()
    plane_has("mirror.example.com")
    assert machine_specs(cluster) == before


@pytest.mark.parametrize(
    ("settings", "pools"),
    [
        ({"work": {"memory_mb": 6144}}, {"work"}),
        ({"work": {"revision": "2"}}, {"work"}),
        ({"guest": {"cloud_config": {"runcmd": ["true"]}}}, {"cp", "work"}),
    ],
    ids=["memory", "revision", "cloud-config"],
)
def test_what_replaces_them(cluster, settings, pools):
    assert rolled(cluster, cluster.file(**settings)) == pools


def test_the_old_config_can_go_right_after_the_switch(cluster):
    api = cluster.target.api
    old = cluster.view()["pools"]["work"]["machineConfigRef"]["name"]
    old_template = machine_specs(cluster)["work"][1]["infrastructureRef"]["name"]
    assert rolled(cluster, cluster.file(work={"cpus": 3})) == {"work"}
    assert api.status(f"{CONFIGS}/{old}") == 404
    # The old VMs are deleted through their own copy of it.
    assert api.get(f"{TEMPLATES}/{old_template}")["spec"]["template"]["spec"]["cpuCount"] == "2"
    api.until(lambda: condition(cluster.stored(), "RKECluster").get("status") == "True")


def test_a_vm_is_made_from_an_exact_copy_of_its_config(cluster):
    """The wait tells old VMs from new ones by this."""
    name = machine_specs(cluster)["work"][1]["infrastructureRef"]["name"]
    copied = cluster.target.api.get(f"{TEMPLATES}/{name}")["spec"]["template"]["spec"]
    config = cluster.view()["machines"]["work"]
    assert {key: copied.get(key) for key in DRIVER_DEFAULTS} == {key: config.get(key) for key in DRIVER_DEFAULTS}
    assert copied["cloudConfig"].startswith("#cloud-config")
