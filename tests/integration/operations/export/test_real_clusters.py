"""Clusters from public Terraform and Helm definitions: exported whole, adopted unchanged, and then ours to edit."""

from copy import deepcopy

import pytest
import yaml

from plugins.module_utils._core.documents import without_nulls
from tests.support.foreign import DEFINITIONS, as_nodes_get_it, build, exported, lacking_in, override_values
from tests.support.site import effects, ids
from tests.unit.spec.files import CA

pytestmark = pytest.mark.usefixtures("quick_digests")
each_definition = pytest.mark.parametrize("name", DEFINITIONS)


def adopted(site, name):
    build(site.rancher, DEFINITIONS[name])
    file = exported(site)[0]
    site.create(file, adopt=True)
    return file


def stored(site):
    return without_nulls(site.rancher.get("clusters", "prod")["spec"])  # any write drops those that Go has left


def pools(site):
    return {pool["name"]: pool for pool in stored(site)["rkeConfig"]["machinePools"]}


@each_definition
def test_it_needs_few_overrides_and_its_adoption_writes_only_our_mark(site, name):
    build(site.rancher, DEFINITIONS[name])
    before, vms, mark = stored(site), site.vms(), site.rancher.mark()
    file = exported(site)[0]
    assert len(override_values(file)) <= 5

    plan = site.create(file, adopt=True)["plan"]
    assert [(step["kind"], step["action"], step["fields"]) for step in plan] == [("cluster", "adopt", [])]
    assert len(site.rancher.writes(since=mark)) == 1
    assert (stored(site), site.vms()) == (before, vms)
    site.assert_unchanged(file)


def means_the_same(path, value, copy, notes):
    field, driver = path.rpartition(".")[2], copy.get(f"{path}.".split(".")[1], {}).get("driver", {})
    if field == "cloudConfig":
        ours, own = yaml.safe_load(driver[field]), yaml.safe_load(value) or {}
        return all(str(item)[:12] in str(ours[key]) or item in ours[key] for key in own for item in own[key])
    if field in ("vappProperty", "tag"):
        return sorted(value) == sorted(driver[field])
    if field == "boot2dockerUrl":
        return driver["creationType"] != "legacy"
    if field == "ignoreDaemonSets":
        return value is True  # as Rancher takes none
    if field == "folder":
        return value.endswith(f"/vm/{driver[field]}")
    # The credential names the vCenter, and nothing reads a pool's displayName or the options of a drain that is off.
    return (
        field in ("vcenter", "displayName") or field in notes or (".driver." not in path and value in ("linux", "0s"))
    )


@each_definition
def test_a_cluster_from_its_export_has_every_setting(site, name):
    build(site.rancher, DEFINITIONS[name])
    file, notes = exported(site)
    site.create({**file, "name": "copy"})
    copy, original = (as_nodes_get_it(site.rancher, each) for each in ("copy", "prod"))
    by_name = {pool["name"]: pool for pool in copy["rkeConfig"]["machinePools"]}
    lacking = lacking_in(copy, original)
    assert [path for path, value in lacking.items() if not means_the_same(path, value, by_name, notes)] == []


@each_definition
def test_once_adopted_it_obeys_edits(site, name):
    file, vms = adopted(site, name), site.vms()
    file["config"] = {**file.get("config", {}), "kubelet-arg": {"max-pods": 77}, "protect-kernel-defaults": True}
    file["hosts"], file["ca_certs"] = {"git.example.com": "172.16.3.3"}, [CA]
    site.create(file)
    site.assert_unchanged(file)
    assert site.vms() == vms
    for pool in as_nodes_get_it(site.rancher, "prod")["rkeConfig"]["machinePools"]:
        assert pool["machineGlobalConfig"]["kubelet-arg"] == ["max-pods=77"]
        assert pool["machineGlobalConfig"]["protect-kernel-defaults"] is True
    (served,) = stored(site)["rkeConfig"]["machineSelectorFiles"][-1]["machineLabelSelector"]["matchExpressions"] or [
        {}
    ]
    assert served["values"] == sorted(pools(site))

    last = file["pools"][-1]
    last["cpus"] += 1
    assert site.refused(file) == ["rancher/replace-needs-consent"]
    site.create(file, replace=[f"prod/{last['name']}"])
    config = site.rancher.get("vmwarevsphereconfigs", pools(site)[last["name"]]["machineConfigRef"]["name"])
    assert config["cpuCount"] == str(last["cpus"])
    site.assert_unchanged(file)


def test_vms_without_disk_uuids_stay_until_they_are_asked_for(site):
    file = adopted(site, "helm-template")
    assert override_values(file) == []
    file["pools"][1]["machine_overrides"] = {"cfgparam": ["disk.enableUUID=TRUE"]}
    assert site.refused(file) == ["rancher/replace-needs-consent"]


def test_an_edit_of_an_adopted_cloud_config_costs_its_pool_alone(site):
    file = adopted(site, "cis-mirrors")
    file["pools"][1]["cloud_config"] += "timezone: Etc/UTC\n"
    result = site.attempt(file)
    assert [found["where"] for found in result["findings"] if found["severity"] == "error"] == ["prod/work"]


def test_a_new_credential_reaches_the_pools_that_name_their_own(site):
    file = adopted(site, "vapp-ip-pools")
    build(site.rancher, DEFINITIONS["helm-template"], "other")
    file["rancher"]["credential"] = exported(site, "other")[0]["rancher"]["credential"]
    assert effects(site.create(file)) == {("cluster", "in place")}
    assert {pool["cloudCredentialSecretName"] for pool in pools(site).values()} == {file["rancher"]["credential"]}


def test_a_new_registry_password_leaves_the_adopted_secret_alone(site):
    file = adopted(site, "cis-mirrors")
    file["registries"]["auth"]["registry1.example.com"]["password"] = "another-Pa55word"
    site.create(file)
    names = [config["authConfigSecretName"] for config in stored(site)["rkeConfig"]["registries"]["configs"].values()]
    assert [name.rpartition("-")[0] for name in names] == ["prod-registry", "registry2"]
    assert site.rancher.get("secrets", "registry1-auth")


def test_a_new_taint_brings_the_tolerations_that_adoption_left_out(site):
    file = adopted(site, "cis-mirrors")
    assert "operator" not in stored(site)["rkeConfig"]["chartValues"]["rke2-cilium"]
    file["pools"][0]["taints"] = ["CriticalAddonsOnly=true:NoExecute"]
    site.create(file)
    tolerations = stored(site)["rkeConfig"]["chartValues"]["rke2-cilium"]["operator"]["tolerations"]
    assert {"key": "CriticalAddonsOnly", "operator": "Exists"} in tolerations


def test_an_argument_that_leaves_the_file_leaves_the_entry_that_terraform_made(site):
    file = adopted(site, "cis-mirrors")
    del file["config"]["egress-selector-mode"]
    site.create(file)
    (entry,) = stored(site)["rkeConfig"]["machineSelectorConfig"]
    assert sorted(entry["config"]) == ["cloud-provider-name", "profile", "protect-kernel-defaults"]
    del file["config"]["profile"]
    result = site.attempt(file)
    assert ids(result) == ["rancher/removal-needs-consent"]
    assert "rancher_delete: [prod/config]" in result["msg"]


def test_an_entry_with_a_selector_that_no_key_has_is_kept_whole(site):
    entries = [
        {"config": {"selinux": True}},
        {"config": {"kubelet-arg": ["max-pods=50"]}, "machineLabelSelector": {"matchLabels": {"rack": "7"}}},
    ]
    definition = DEFINITIONS["helm-template"]
    config = {**definition["spec"]["rkeConfig"], "machineSelectorConfig": entries}
    build(site.rancher, {**definition, "spec": {**definition["spec"], "rkeConfig": config}})
    file = exported(site)[0]
    assert file["rancher_overrides"] == {"spec": {"rkeConfig": {"machineSelectorConfig": entries}}}
    assert [step["fields"] for step in site.create(file, adopt=True)["plan"]] == [[]]
    assert site.refused({**file, "config": {"selinux": False}}) == ["spec/key-overruled"]


def test_a_drain_that_minds_daemon_sets_is_exported_so(site):
    definition = deepcopy(DEFINITIONS["terraform/vapp-ip-pools"])
    definition["spec"]["rkeConfig"]["upgradeStrategy"]["workerDrainOptions"]["ignoreDaemonSets"] = False
    build(site.rancher, definition)
    strategy = exported(site)[0]["rancher_overrides"]["spec"]["rkeConfig"]["upgradeStrategy"]
    assert strategy == {"workerDrainOptions": {"ignoreDaemonSets": False}}


def test_where_every_cloud_config_is_pinned_an_edit_that_no_node_would_get_is_refused(site):
    definition = DEFINITIONS["helm-template"]
    configs = [{**config, "cloudConfig": "#cloud-config\n"} for config in definition["machine_configs"]]
    configs[0]["cloudConfig"] += "ssh-authorized-keys: []\n"
    build(site.rancher, {**definition, "machine_configs": configs})
    file, notes = exported(site)
    assert "pin each pool's cloud-config" in notes
    site.create(file, adopt=True)
    for edit in ({"ca_certs": [CA]}, {"guest": {"ntp": ["time.example.com"]}}, {"hardened": True}):
        assert site.refused(file | edit) == ["cloud-config/pin-lacks-settings"]
