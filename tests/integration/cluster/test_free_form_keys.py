"""The distribution's arguments, chart values, manifests, hardening and autoscaling, as Rancher gets them."""

import base64
import json

import pytest

from tests.support.foreign import as_nodes_get_it
from tests.support.site import PROXIED, cluster_file, edit_pool, effects, ids, passed
from tests.unit.spec.files import CA

pytestmark = pytest.mark.usefixtures("quick_digests")

ADMISSION = "admission-control-config-file=/etc/rancher/rke2/config/rancher-psact.yaml"
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  uri: manifest-Pa55word\n"


def arguments(site):
    pools = as_nodes_get_it(site.rancher, "prod")["rkeConfig"]["machinePools"]
    return {pool["name"]: pool["machineGlobalConfig"] for pool in pools}


def config_of(site):
    return site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]


def in_the_ui(site, **config):
    site.rancher.edit("clusters", "prod", {"spec": {"rkeConfig": config}})
    site.rancher.settle()


def test_a_pools_argument_wins_over_its_roles_and_that_over_the_clusters_whichever_came_first(site):
    file = cluster_file(config={"kubelet-arg": {"max-pods": 100}})
    file["pools"].append({"name": "big", "roles": ["worker"], "count": 1, "config": {"kubelet-arg": ["max-pods=300"]}})
    site.create(file)
    file["role_config"] = {"worker": {"kubelet-arg": {"max-pods": 200}}}
    assert effects(site.create(file)) == {("cluster", "restarts nodes")}
    got = {pool: config["kubelet-arg"] for pool, config in arguments(site).items()}
    assert got == {"cp": ["max-pods=100"], "work": ["max-pods=200"], "big": ["max-pods=300"]}
    site.assert_unchanged(file)


def test_entries_from_the_ui_stay_when_ours_come_and_go_and_never_overrule_the_file(site):
    file = cluster_file(registries={"default": "registry.example.com"})
    site.create(file)
    theirs = {"config": {"selinux": True}, "machineLabelSelector": {"matchLabels": {"rack": "7"}}}
    in_the_ui(site, machineSelectorConfig=[{"config": {"system-default-registry": "other.example.com"}}, theirs])
    site.create(file | {"role_config": {"etcd": {"etcd-expose-metrics": True}}})
    assert arguments(site)["work"]["system-default-registry"] == "registry.example.com"
    site.create(file, delete=["prod/role_config"])
    site.assert_unchanged(file)
    assert config_of(site)["machineSelectorConfig"][1:] == [theirs]


@pytest.mark.parametrize(
    ("keys", "finding", "words"),
    [
        ({"config": {"tls-sans": ["a"]}}, "spec/misspelt-argument", "Did you mean tls-san?"),
        ({"config": {"kubelet": ["a"]}}, "rancher/unknown-argument", "Did you mean kubelet-arg?"),
        ({"role_config": {"worker": {"tls-san": ["a"]}}}, "rancher/unknown-argument", "is for servers"),
        ({"config": {"selinux": "enforcing"}}, "rancher/unknown-argument", "is a switch"),
        ({"config": {"cluster-cidr": "10.9.0.0/16"}}, "spec/derived-value", "set network.pod_cidr"),
        ({"role_config": {"etcd": {"cni": "cilium"}}}, "spec/derived-value", "set network.cni"),
        ({"hardened": True, "config": {"protect-kernel-defaults": False}}, "spec/derived-value", "set hardened"),
        (
            {"hosts": {"a.example.com": "10.0.0.1"}, "chart_values": {"rke2-coredns": {"servers": []}}},
            "spec/derived-value",
            "set hosts",
        ),
        (
            {
                "config": {"debug": True},
                "rancher_overrides": {"spec": {"rkeConfig": {"machineGlobalConfig": {"debug": False}}}},
            },
            "spec/key-overruled",
            "config.debug would have no effect",
        ),
        ({**PROXIED, "rancher": {"agent_env": {"no_proxy": "a"}}}, "spec/conflict", "follows from proxy"),
        ({"rancher": {"agent_env": {"SITE": "$(reboot)"}}}, "spec/invalid-value", "shell script"),
        ({"manifests": ["kind: Secret\n  data: manifest-Pa55word"]}, "spec/invalid-value", "at its line 2"),
        ({"manifests": ["team.yaml"]}, "spec/invalid-value", "belongs under manifest_files"),
        ({"manifests": [NAMESPACE, json.dumps(NAMESPACE)]}, "spec/duplicate", "Namespace/team is given twice"),
        ({"audit_policy": {"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}}, "spec/invalid-value", "has rules"),
        ({"registries": {"rewrites": {"docker.io": {"(.*)": "a/$1"}}}}, "spec/missing-key", "through a mirror"),
        ({"distribution": "rke1", "hardened": True}, "spec/conflict", "hardened is for RKE2 and K3s"),
    ],
)
def test_what_would_not_take_effect_is_refused_before_any_write(site, keys, finding, words):
    assert site.refused(cluster_file(**keys)) == [finding]
    result = site.attempt(cluster_file(**keys))
    assert words in result["msg"]
    assert "Pa55word" not in json.dumps(result)


@pytest.mark.parametrize(
    ("index", "keys", "words"),
    [
        (1, {"extra_disks_gb": [100]}, "Rancher's driver cannot add a disk"),
        (0, {"min": 1, "max": 3}, "etcd's quorum"),
        (1, {"min": 1}, "both min and max"),
        (1, {"min": 3, "max": 5}, "not within min and max"),
        (1, {"health_check": {"max_unhealthy": "40%"}}, "how long a node may be unhealthy"),
        (1, {"cloud_config": "runcmd: [a]\nssh-authorized-keys: []\n"}, "pools[1].cloud_config, line 2"),
    ],
)
def test_a_pools_key_that_cannot_work_says_why(site, index, keys, words):
    file = cluster_file()
    file["pools"][index] |= keys
    assert len(site.refused(file)) == 1
    assert words in site.attempt(file)["msg"]


def test_preflight_finds_an_unknown_argument_too(site):
    result = site.call("preflight", cluster=cluster_file(config={"kubelet": ["a"]}))
    assert "rancher/unknown-argument" in ids(result)


def test_chart_values_join_ours_and_an_empty_one_is_an_edit(site):
    file = cluster_file(network={"mtu": 1400}, chart_values={"rke2-canal": {"flannel": {"regexIface": "ens.*"}}})
    site.create(file)
    file["chart_values"]["rke2-canal"]["flannel"]["args"] = []
    assert effects(site.create(file)) == {("cluster", "in place")}
    assert config_of(site)["chartValues"]["rke2-canal"]["flannel"] == {"mtu": 1400, "regexIface": "ens.*", "args": []}
    site.assert_unchanged(file)


def test_manifests_come_inline_and_from_files_as_saved_and_show_no_secret(site, tmp_path):
    path = tmp_path / "db.yaml"
    path.write_bytes(("\ufeff" + SECRET + "# {{ kept }}\n").replace("\n", "\r\n").encode())
    file = cluster_file(manifests=[NAMESPACE], manifest_files=[str(path)])
    result = site.create(file, diff=True)
    assert config_of(site)["additionalManifest"].endswith(f"}}\n---\n{SECRET}# {{{{ kept }}}}\n")
    assert "Pa55word" not in json.dumps(result)
    assert "Pa55word" not in json.dumps(passed(site.call("cluster_info", name="prod", as_file=True)))


@pytest.mark.parametrize(
    ("key", "value", "less"),
    [
        ("manifests", [NAMESPACE, SECRET], [SECRET]),
        ("hardened", True, None),
        ("pod_security", "rancher-restricted", None),
        ("config", {"profile": "cis", "debug": True}, {"debug": True}),
        ("chart_values", {"vip": {"replicas": 2}}, None),
        ("registries.ca_certs", {"registry.example.com": [CA]}, None),
        ("rancher.auth_endpoint", {"enabled": True}, None),
    ],
)
def test_taking_it_away_needs_its_own_key_named(site, key, value, less):
    def file(given):
        section, name = key.rpartition(".")[::2]
        return cluster_file(**({section: {name: given}} if section else {name: given}))

    site.create(file(value))
    result = site.attempt(file(less), delete=["prod/*"])
    assert [found["where"] for found in result["findings"] if found["severity"] == "error"] == [key]
    site.create(file(less), delete=[f"prod/{key}"])
    site.assert_unchanged(file(less))


def test_a_file_cannot_replace_someone_elses_manifests_unasked(site):
    site.create(cluster_file())
    in_the_ui(site, additionalManifest=SECRET)
    site.assert_unchanged(cluster_file())
    assert "Secret/db" in site.attempt(cluster_file(manifests=[NAMESPACE]))["msg"]


def test_settings_move_from_the_overrides_to_their_keys_with_no_change(site):
    config = {"machineGlobalConfig": {"profile": "cis", "tls-san": ["a"]}, "additionalManifest": SECRET}
    config["chartValues"] = {"vip": {"replicas": 2}}
    config["machineSelectorConfig"] = [
        {"machineLabelSelector": {"matchLabels": {"rke.cattle.io/worker-role": "true"}}, "config": {"selinux": True}}
    ]
    template = {"defaultPodSecurityAdmissionConfigurationTemplateName": "rancher-restricted"}
    old = cluster_file(rancher_overrides={"spec": {"rkeConfig": config, **template}})
    old["pools"][1]["machine_overrides"] = {"tag": ["urn:b", "urn:a"], "diskSize": "40000"}
    site.create(old)
    site.assert_unchanged(old)

    new = cluster_file(config=config["machineGlobalConfig"], manifests=SECRET, chart_values=config["chartValues"])
    new |= {"pod_security": "rancher-restricted", "role_config": {"worker": {"selinux": True}}}
    new["pools"][1] |= {"tags": ["urn:a", "urn:b"], "disk_mb": 40000}
    assert [(step["fields"], step["nodes"]) for step in site.create(new)["plan"]] == [([], 0)]


def test_hardening_comes_to_a_running_cluster_and_no_role_can_turn_pod_security_off(site):
    site.create(cluster_file())
    vms = site.vms()
    file = cluster_file(hardened=True, role_config={"controlplane": {"kube-apiserver-arg": {"audit-log-maxage": 9}}})
    assert "rancher/field-dropped" not in ids(site.create(file), "warning")
    site.assert_unchanged(file)
    assert site.vms() == vms
    server = arguments(site)["cp"]
    assert (server["profile"], server["protect-kernel-defaults"]) == ("cis", True)
    assert server["kube-apiserver-arg"] == [ADMISSION, "audit-log-maxage=9"]
    (secret,) = (item for item in site.rancher.objects("secrets") if item["metadata"]["name"].startswith("prod-nodes"))
    script = base64.b64decode(secret["data"]["script"]).decode()
    assert "useradd -r -M -g etcd" in script and "kernel.panic_on_oops = 1" in script


def test_a_pools_cloud_config_follows_the_clusters_and_costs_that_pool_alone(site):
    file = cluster_file(guest={"cloud_config": {"runcmd": ["first"], "timezone": "Etc/UTC"}})
    site.create(file)
    file["pools"][1]["cloud_config"] = "runcmd: [second]\ntimezone: Europe/Paris\n"
    assert [found["where"] for found in site.attempt(file)["findings"] if found["severity"] == "error"] == ["prod/work"]
    site.create(file, replace=["prod/work"])
    server, worker = (
        pool["driver"]["cloudConfig"] for pool in as_nodes_get_it(site.rancher, "prod")["rkeConfig"]["machinePools"]
    )
    assert "  - first\n  - second\n" in worker and "timezone: Europe/Paris" in worker
    assert "second" not in server and "timezone: Etc/UTC" in server


def test_an_autoscalers_count_stays_within_min_and_max_until_the_count_is_edited(site):
    def quantity():
        return config_of(site)["machinePools"][1]["quantity"]

    file = cluster_file()
    file["pools"][1] |= {"min": 1, "max": 9}
    site.create(file)
    for scaled in (7, 1, 6):
        edit_pool(site.rancher, "work", quantity=scaled)
        site.assert_unchanged(file)
    file["pools"][1]["cpus"] = 4
    site.create(file, replace=["prod/work"])
    assert quantity() == 6
    file["pools"][1]["max"] = 5
    site.create(file, delete=["prod/work"])
    site.assert_unchanged(file)
    assert quantity() == 5
    file["pools"][1]["count"] = 4
    site.create(file, delete=["prod/work"])
    assert quantity() == 4


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_labels_and_annotations_leave_those_of_others_alone(site_211, distribution):
    kind = "clusters" if distribution == "rke2" else "v3/clusters"
    site_211.create(
        cluster_file(distribution=distribution, labels={"env": "test", "old": "x"}, annotations={"a/b": "c"})
    )
    theirs = {"labels": {"theirs": "1"}}
    site_211.rancher.edit(kind, "prod", {"metadata": theirs} if distribution == "rke2" else theirs)
    file = cluster_file(distribution=distribution, labels={"env": "prod", "blank": ""})
    site_211.create(file)
    site_211.assert_unchanged(file)
    stored = site_211.rancher.get(kind, "prod")
    marks = stored.get("metadata", stored)
    assert {key: value for key, value in marks["labels"].items() if "/" not in key} == {
        "env": "prod",
        "blank": "",
        "theirs": "1",
    }
    assert "a/b" not in marks["annotations"]
