"""Settings in the places and the shapes in which the UI and Terraform leave them."""

from copy import deepcopy

import pytest
import yaml

from tests.support.foreign import DEFINITIONS, as_nodes_get_it, build, exported
from tests.support.site import cluster_file, passed

pytestmark = pytest.mark.usefixtures("quick_digests")

WORKERS = {"machineLabelSelector": {"matchLabels": {"rke.cattle.io/worker-role": "true"}}}
POOL = {"machineLabelSelector": {"matchLabels": {"rke.cattle.io/rke-machine-pool-name": "work"}}}
RACK = {"machineLabelSelector": {"matchLabels": {"rack": "7"}}}
FEW, MANY = ({"kubelet-arg": [f"max-pods={number}"]} for number in (60, 250))
ADMISSION = "admission-control-config-file=/etc/rancher/rke2/config/rancher-psact.yaml"
TEMPLATE = {"defaultPodSecurityAdmissionConfigurationTemplateName": "rancher-restricted"}
OBJECT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"


def foreign(site, entries=(), shared=None, spec=None, **config):
    definition = deepcopy(DEFINITIONS["helm-template"])
    config |= {"machineGlobalConfig": {"cni": "canal", **(shared or {})}, "machineSelectorConfig": list(entries)}
    definition["spec"]["rkeConfig"] |= config
    definition["spec"] |= spec or {}
    build(site.rancher, definition)


def adopted(site, *entries, **settings):
    foreign(site, entries, **settings)
    file = exported(site)[0]
    assert [step["fields"] for step in site.create(file, adopt=True)["plan"]] == [[]]
    site.assert_unchanged(file)
    return file


def arguments(site, pool):
    pools = as_nodes_get_it(site.rancher, "prod")["rkeConfig"]["machinePools"]
    return next(each["machineGlobalConfig"] for each in pools if each["name"] == pool)


@pytest.mark.parametrize(
    "config",
    [
        {"chartValues": {"vip": {"password": 86753091}}},
        {"chartValues": {"vip": {"template": '[Global]\npassword = "86753091"\n'}}},
        {"chartValues": {"vip": {"secret": {"value": "86753091"}}}},
        {"chartValues": {"vip": {"env": [{"name": "DD_API_KEY", "value": "86753091"}]}}},
        {"additionalManifest": OBJECT + '  vsphere.conf: |\n    password = "86753091"\n'},
        {"additionalManifest": OBJECT + "  flags: --api-token=86753091\n"},
        {"additionalManifest": OBJECT + "  global.licenseKey: abcdefabcdef86753091\n"},
    ],
)
def test_a_plainly_named_secret_goes_to_the_secrets_file(site, tmp_path, config):
    foreign(site, **config)
    passed(site.call("export", name="prod", path=str(tmp_path / "prod.yml")))
    assert ["86753091" in (tmp_path / name).read_text() for name in ("prod.yml", "prod.secrets.yml")] == [False, True]


def test_pod_security_reaches_servers_whose_arguments_stand_in_an_entry(site):
    file = adopted(site, {"config": {"kube-apiserver-arg": ["v=2"]}})
    site.create(file := file | {"pod_security": "rancher-restricted"})
    assert arguments(site, "cp")["kube-apiserver-arg"] == [ADMISSION, "v=2"]
    file["config"]["kube-apiserver-arg"] = ["v=3"]
    site.create(file)
    assert arguments(site, "cp")["kube-apiserver-arg"] == [ADMISSION, "v=3"]


@pytest.mark.parametrize("given", [["v=2"], [ADMISSION, "v=2"], ["v=2", ADMISSION]])
def test_adoption_turns_pod_security_neither_on_nor_off(site, given):
    adopted(site, {"config": {"kube-apiserver-arg": given}}, spec=TEMPLATE)
    assert arguments(site, "cp")["kube-apiserver-arg"] == given


def test_an_override_that_would_hide_pod_security_or_a_roles_argument_is_refused(site):
    file = adopted(site, {**RACK, "config": {"kube-apiserver-arg": ["v=2"], **FEW}})
    for edit in ({"hardened": True}, {"role_config": {"worker": MANY}}):
        assert site.refused(file | edit) == ["spec/key-overruled"]


def test_a_roles_argument_wins_although_the_entry_for_all_stood_last(site):
    file = adopted(site, {**WORKERS, "config": {"selinux": True}}, {"config": FEW})
    file["role_config"]["worker"] |= MANY
    site.create(file)
    assert [arguments(site, pool)["kubelet-arg"] for pool in ("cp", "work")] == [["max-pods=60"], ["max-pods=250"]]
    site.assert_unchanged(file)


def test_a_pools_argument_wins_although_its_roles_entry_stood_last(site):
    file = adopted(site, {**POOL, "config": {"selinux": True}}, {**WORKERS, "config": FEW})
    file["pools"][1]["config"] |= MANY
    site.create(file)
    assert arguments(site, "work")["kubelet-arg"] == ["max-pods=250"]


def test_the_order_in_which_roles_got_their_arguments_does_not_count(site):
    file = cluster_file(role_config={"worker": MANY})
    file["pools"][0]["roles"] = ["etcd", "controlplane", "worker"]
    site.create(file)
    file["role_config"]["controlplane"] = FEW
    site.create(file)
    assert arguments(site, "cp")["kubelet-arg"] == ["max-pods=250"]


@pytest.mark.parametrize("blank", [None, 384])
def test_adoption_does_not_revive_an_argument_that_an_entry_has_taken_away(site, blank):
    adopted(site, {"config": {"profile": blank}}, shared={"profile": "cis"})
    assert "profile" not in arguments(site, "cp")


def test_the_file_shows_a_value_that_an_entry_hides(site):
    file = adopted(site, {"config": MANY}, shared=FEW)
    assert all(value in str(file) for value in ("max-pods=60", "max-pods=250"))


def test_false_turns_off_what_someone_else_turned_on(site):
    file = cluster_file(network={"project_isolation": False}, rancher={"auth_endpoint": {"enabled": False}})
    site.create(file)
    turned_on = {"enableNetworkPolicy": True, "localClusterAuthEndpoint": {"enabled": True}}
    site.rancher.edit("clusters", "prod", {"spec": turned_on})
    site.create(file)
    spec = site.rancher.get("clusters", "prod")["spec"]
    assert not (spec.get("enableNetworkPolicy") or spec["localClusterAuthEndpoint"].get("enabled"))


def test_an_empty_mapping_among_chart_values_is_exported(site):
    values = {"vip": {"cache": {"emptyDir": {}}, "replicas": 1}}
    assert adopted(site, chartValues=values)["chart_values"] == values


def test_an_object_keeps_its_last_line_end_when_its_neighbour_goes(site):
    text = OBJECT + "  x: |\n    foo\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: b}\n"
    file = adopted(site, additionalManifest=text)
    file["manifests"].pop()
    site.create(file, delete=["prod/manifests"])
    left = site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]["additionalManifest"]
    assert yaml.safe_load(left)["data"] == {"x": "foo\n"}
