"""Absence is never consent: what a live cluster depends on goes only if its key is named."""

import base64
import copy
import functools
import json
import random
import re

import pytest

from plugins.module_utils._core.documents import overlay
from plugins.module_utils._rancher.marks import MARK_ANNOTATION
from tests.support.ansible import module
from tests.support.eks import eks_file
from tests.support.guest import CA, KEY
from tests.support.hosts import Fleet, own_file
from tests.support.journeys import without_waiting
from tests.support.site import PROXIED, cluster_file, edit_pool, effects, ids, passed

REMOVAL = "rancher/removal-needs-consent"
S3 = {"bucket": "the-bucket", "access_key": "AK", "secret_key": "s3-Pa55word"}
SITE = {
    "proxy": {"http": "http://proxy.example.com:8080", "no_proxy": ["direct.example.com"]},
    "network": {"node_cidrs": ["172.16.0.0/21"]},
    "ca_certs": [CA],
    "hosts": {"git.example.com": "172.16.3.3"},
    "guest": {"ssh_authorized_keys": [KEY], "ssh_user": "operator", "ntp": ["time.example.com"]},
    "registries": {"default": "images.example.com", "mirrors": {"docker.io": ["https://mirror.example.com"]}},
}
LOGINS = {
    "DROVER_PROXY_USERNAME": "proxy-user",
    "DROVER_PROXY_PASSWORD": "proxy-Pa55word",
    "DROVER_REGISTRY_USERNAME": "puller",
    "DROVER_REGISTRY_PASSWORD": "registry-Pa55word",
}


@pytest.fixture
def site(site_211, monkeypatch):
    without_waiting(monkeypatch)
    site_211.rancher.pace = "request"
    return site_211


def refusal(site, file, /, **params):
    """The keys that a run without a write would have lost, and the consent that it asks for."""
    mark = site.rancher.mark()
    result = site.attempt(file, **params)
    assert result.get("failed") and site.rancher.writes(since=mark) == [], result
    found = [finding for finding in result["findings"] if finding["id"] == REMOVAL]
    (line,) = {re.search(r"rancher_delete: \[(.*)\]", finding["fix"])[1] for finding in found}
    return {finding["where"] for finding in found}, line.split(", ")


def rke_config(site):
    return site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]


def forget_holds(site, distribution):
    """The mark as the first release wrote it."""
    kind = "v3/clusters" if distribution == "rke1" else "clusters"
    cluster = site.rancher.get(kind, "prod")
    mark = json.loads(cluster.get("metadata", cluster)["annotations"][MARK_ANNOTATION])
    del mark["holds"]
    patch = {"annotations": {MARK_ANNOTATION: json.dumps(mark)}}
    site.rancher.edit(kind, "prod", patch if distribution == "rke1" else {"metadata": patch})


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_own_nodes_without_the_site_file_are_refused_and_the_printed_line_lets_it_go(site, distribution):
    fleet = Fleet(site, overlay(SITE, own_file(distribution)), {"servers": ["s1"], "workers": ["w1"]})
    fleet.create()
    fleet.file = own_file(distribution)
    keys, line = refusal(site, fleet.file, stage="plan", inventory={"groups": fleet.groups}, delete=["prod/*"])
    assert keys == {"proxy", "ca_certs", "hosts", "guest.ntp", "registries.default", "registries.mirrors"}
    assert ("setting", "removes a protection") in effects(fleet.create(delete=line))
    assert fleet.create()["plan"] == []


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_a_cluster_whose_mark_holds_nothing_is_protected_too(site, distribution):
    site.create(cluster_file(distribution=distribution), site=SITE)
    forget_holds(site, distribution)
    keys = refusal(site, cluster_file(distribution=distribution), replace=["prod/*"])[0]
    assert keys >= {"proxy", "ca_certs", "hosts", "guest.ssh_authorized_keys", "registries.default"}


def test_the_cloud_provider_goes_only_by_name(site):
    file = cluster_file()
    file["vsphere"]["cloud_provider"] = {"username": "csi@vsphere.local", "password": "csi-Pa55word"}
    site.create(file)
    file["vsphere"]["cloud_provider"] = {"username": "", "password": ""}
    assert refusal(site, file) == ({"vsphere.cloud_provider"}, ["prod/vsphere.cloud_provider"])
    site.create(file, delete=["prod/vsphere.cloud_provider"])
    assert "rancher-vsphere" not in json.dumps(rke_config(site))


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
@pytest.mark.parametrize(("variable", "key"), [("REGISTRY", "registries.auth"), ("PROXY", "proxy.password")])
def test_an_unset_password_takes_no_login_away(site, monkeypatch, distribution, variable, key):
    for name, value in LOGINS.items():
        monkeypatch.setenv(name, value)
    site.create(cluster_file(distribution=distribution), site=SITE)
    monkeypatch.delenv(f"DROVER_{variable}_PASSWORD")
    assert refusal(site, cluster_file(distribution=distribution), site=SITE)[0] == {key}


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_leaving_out_etcd_neither_ends_backups_nor_prunes_them(site, distribution):
    site.create(cluster_file(distribution=distribution, etcd={"retention": 200, "s3": S3}))
    plain = cluster_file(distribution=distribution)
    assert refusal(site, plain)[1] == ["prod/etcd.retention", "prod/etcd.s3"]
    assert refusal(site, plain, delete=["prod/etcd.s3"])[0] == {"etcd.retention"}
    assert refusal(site, plain | {"etcd": {"retention": 20, "s3": S3}})[0] == {"etcd.retention"}
    assert refusal(site, plain | {"etcd": {"snapshots": False}})[0] == {"etcd.snapshots"}
    site.create(plain | {"etcd": {"retention": 150, "s3": S3}})
    site.create(plain, delete=["prod/etcd.retention", "prod/etcd.s3"])
    cluster = site.rancher.get("v3/clusters" if distribution == "rke1" else "clusters", "prod")
    assert re.search(r'"(snapshotR|r)etention": 5\b', json.dumps(cluster))
    site.assert_unchanged(plain)


def test_a_retention_from_before_marks_held_it_stays(site):
    site.create(cluster_file(etcd={"retention": 200}))
    forget_holds(site, "rke2")
    site.create(cluster_file())
    assert rke_config(site)["etcd"]["snapshotRetention"] == 200


@pytest.mark.parametrize("cni", ["calico", "cilium"])
def test_encryption_that_is_left_out_stays(site, cni):
    site.create(cluster_file(network={"cni": cni, "encryption": True}))
    assert refusal(site, cluster_file(network={"cni": cni}))[0] == {"network.encryption"}


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_no_advice_leads_round_the_consent_for_a_proxy(site, distribution):
    site.create(cluster_file(distribution=distribution, **PROXIED))
    plain = cluster_file(distribution=distribution)
    assert "in_place_only" not in json.dumps(site.attempt(plain)["findings"])
    assert refusal(site, plain, in_place_only=True) == ({"proxy"}, ["prod/proxy"])


def test_another_proxy_and_snapshots_that_come_back_are_no_loss(site):
    site.create(cluster_file(distribution="rke1", etcd={"snapshots": False}, **PROXIED))
    assert site.create(cluster_file(distribution="rke1", **PROXIED | {"proxy": "other.example.com:3128"}))["changed"]


def test_a_pool_that_is_named_like_a_key_does_not_consent_for_it(site):
    file = cluster_file(**PROXIED)
    file["pools"].append({"name": "proxy", "roles": ["worker"], "count": 1})
    site.create(file)
    assert refusal(site, cluster_file(), delete=["prod/proxy"], replace=["prod/*"])[1] == ["prod/.proxy"]


def test_one_entry_is_an_edit_but_several_or_an_empty_one_are_not(site):
    def file(**hosts):
        return cluster_file(distribution="rke1", hosts={f"{name}.example.com": hosts[name] for name in hosts})

    site.create(file(a="10.0.0.1", b="10.0.0.2", c="10.0.0.3"))
    assert refusal(site, file(a="10.0.0.1"))[0] == {"hosts"}
    assert refusal(site, file(a="10.0.0.1", b="10.0.0.2", c=""))[0] == {"hosts"}
    assert site.create(file(a="10.0.0.1", b="10.0.0.2"))["changed"]


def test_an_empty_cloud_config_file_is_refused(site, tmp_path):
    (tmp_path / "own.yml").write_text(" \n")
    assert site.refused(cluster_file(guest={"cloud_config_file": str(tmp_path / "own.yml")})) == [
        "spec/unreadable-file"
    ]


def test_eks_keeps_its_api_closed_and_its_logs(eks):
    closed = {"public_access": False, "private_access": True, "logging": ["audit"], "ebs_csi_driver": True}
    eks.create(eks_file(eks=closed))
    keys, line = refusal(eks, eks_file())
    assert keys == {f"eks.{key}" for key in closed}
    eks.create(eks_file(), delete=line)
    assert eks.rancher.aws.clusters["prod"]["publicAccess"] is True


@pytest.mark.parametrize(
    ("pool", "before", "after", "asks"),
    [(1, 12, 1, True), (1, 12, 7, True), (1, 12, 8, False), (1, 2, 1, False), (0, 5, 4, True), (0, 4, 3, False)],
)
def test_a_large_shrink_or_a_weaker_etcd_needs_consent(site, pool, before, after, asks):
    file = cluster_file()
    file["pools"][pool]["count"] = before
    site.create(file)
    file["pools"][pool]["count"] = after
    assert ids(site.attempt(file, check=True)) == ["rancher/delete-needs-consent"] * asks


def test_our_defaults_apply_at_creation_only(site):
    site.create(cluster_file())
    theirs = {
        "etcd": {"snapshotRetention": 50, "snapshotScheduleCron": "@hourly"},
        "upgradeStrategy": {"workerConcurrency": "10%", "controlPlaneConcurrency": "1"},
    }
    site.rancher.edit("clusters", "prod", {"spec": {"rkeConfig": theirs}})
    edit_pool(site.rancher, "work", drainBeforeDelete=False)
    site.assert_unchanged(cluster_file())
    site.create(cluster_file(etcd={"schedule": "0 */5 * * *"}))
    assert rke_config(site)["etcd"] == {"snapshotRetention": 50, "snapshotScheduleCron": "0 */5 * * *"}


def test_a_default_comes_back_when_the_file_stops_overruling_it(site):
    file = cluster_file(rancher_overrides={"spec": {"rkeConfig": {"upgradeStrategy": {"workerConcurrency": "3"}}}})
    file["pools"][1]["drain"] = False
    site.create(file)
    site.create(cluster_file())
    config = rke_config(site)
    assert (config["upgradeStrategy"]["workerConcurrency"], config["machinePools"][1]["drainBeforeDelete"]) == (
        "1",
        True,
    )
    site.assert_unchanged(cluster_file())


def test_an_override_restores_no_snapshot(site):
    site.create(cluster_file())
    overrides = {"spec": {"rkeConfig": {"etcdSnapshotRestore": {"name": "old", "generation": 1}}}}
    assert site.refused(cluster_file(rancher_overrides=overrides), skip=["etcd"]) == ["etcd/restore-refused"]


@pytest.mark.parametrize("kind", ["rke2", "rke1", "own"])
def test_a_snapshot_precedes_an_upgrade(site, kind):
    fleet = Fleet(site, own_file(), {"servers": ["s1"], "workers": ["w1"]})
    file = fleet.file if kind == "own" else cluster_file(distribution=kind)
    create = fleet.create if kind == "own" else functools.partial(site.create, file)
    file["kubernetes_version"] = "v1.31"
    create()
    file["kubernetes_version"], seen = "v1.32", []

    def note(request):
        if "v1.32" in json.dumps(request.body):
            seen.append(len(fleet.events("snapshot")))

    site.rancher.faults.before(note, method="PUT", times=None)
    create()
    create()
    assert (set(seen), len(fleet.events("snapshot"))) == ({1}, 1)


def test_a_consent_that_matches_nothing_is_named_with_the_nearest(site):
    site.create(cluster_file())
    result = site.create(cluster_file(), replace=["prod/wrok", "test/work"], delete=["prod/etcd.s4"])
    fixes = [finding["fix"] for finding in result["findings"] if finding["id"] == "rancher/consent-unmatched"]
    assert sorted(fixes) == ["Did you mean prod/etcd.s3?", "Did you mean prod/work?"]


def test_on_an_old_rancher_a_changed_label_needs_consent(site):
    site.rancher.settings["server-version"] = "v2.7.10"
    file = cluster_file()
    site.create(file)
    file["pools"][1]["labels"] = {"tier": "gold"}
    assert site.refused(file) == ["rancher/replace-needs-consent"]
    site.assert_unchanged(file, in_place_only=True)
    assert ("pool", "replaces 2") in effects(site.create(file, replace=["prod/work"]))
    site.assert_unchanged(file)


def test_a_refused_replacement_names_the_setting_old_and_new(site):
    site.create(cluster_file(guest=SITE["guest"] | {"ssh_user": "ops"}))
    file = cluster_file(guest=SITE["guest"] | {"ssh_user": "admins"})
    file["pools"][1].update(cpus=4, disk_gb=80)
    said = site.attempt(file, check=True)["findings"][1]["message"]
    assert "guest.ssh_user (ops to admins), cpus (2 to 4), disk_gb (40 to 80)" in said


@pytest.mark.parametrize(
    ("settings", "where"),
    [
        ({"proxy": {"http": "proxy:8080", "username": "svc", "password": 83}}, "proxy.password"),
        ({"etcd": {"s3": S3 | {"access_key": 1000}}}, "etcd.s3.access_key"),
        ({"pools": [{"name": "all", "roles": ["worker"], "count": 1, "labels": {"rack": 8}}]}, "pools[0].labels.rack"),
    ],
)
def test_a_secret_or_label_that_arrives_as_a_number_is_refused(settings, where):
    findings = module("preflight", cluster=cluster_file(**settings), offline=True)["findings"]
    assert [(found["where"], found["fix"]) for found in findings if "number" in found["message"]] == [
        (where, "Quote it.")
    ]


def places(document, path=()):
    items = (
        document.items() if isinstance(document, dict) else enumerate(document) if isinstance(document, list) else ()
    )
    for key, value in items:
        yield (*path, key)
        yield from places(value, (*path, key))


def damaged(given, chosen, chance):
    """With each of these places dropped or emptied."""
    given = copy.deepcopy(given)
    for *above, last in sorted(chosen, key=len, reverse=True):
        parent = functools.reduce(lambda value, key: value[key], above, given)
        parent[last] = chance.choice([None, "", type(parent[last] or "")() or None])
        if isinstance(parent, dict) and chance.random() < 0.5:
            del parent[last]
    return given


@pytest.mark.parametrize("kind", ["rke2", "k3s", "rke1", "own"])
def test_whatever_is_dropped_or_emptied_no_protection_goes(site, monkeypatch, kind):
    file = own_file() if kind == "own" else cluster_file(distribution=kind)
    file["etcd"] = {"retention": 177, "schedule": "0 */7 * * *", "s3": S3 | {"folder": "the-folder"}}
    words = [*LOGINS.values(), "proxy.example.com", "direct.example.com", "git.example.com", "images.example.com"]
    words += ["mirror.example.com", "the-bucket", "the-folder", ": 177", "time.example.com", CA.splitlines()[1]]
    words += [] if kind == "own" else [KEY.split()[1], "operator", "Own/Zone"]
    file["guest"] = {"cloud_config": {"timezone": "Own/Zone"}}
    if kind in ("rke2", "own"):
        file["network"] = {"cni": "cilium", "encryption": True, "mtu": 1399}
        file["rancher_overrides"] = {"spec": {"rkeConfig": {"additionalManifest": "kind: TheirOwn"}}}
        words += ["wireguard", "1399", "TheirOwn"]
    whole = {"cluster": file, "site": SITE, "environment": LOGINS}
    fleet = Fleet(site, file, {"servers": ["s1"], "workers": ["w1"]})

    def run(given, **params):
        for name in LOGINS:
            monkeypatch.setenv(name, (given.get("environment") or {}).get(name) or "")
        params |= {"site": given.get("site") or {}, "replace": ["prod/*"]}
        if kind == "own":
            return fleet.cluster(cluster=given.get("cluster") or {}, wait=False, **params)
        return site.attempt(given.get("cluster") or {}, **params)

    def missing(given):
        """Judged on what Rancher stores and the nodes are given, less our marks."""
        kinds = ("clusters", "vmwarevsphereconfigs", "v3/clusters", "v3/nodetemplates")
        stored = [site.rancher.objects(kind) for kind in kinds] + [given["site"] if kind == "own" else None]
        text = re.sub(r'"drover.rancher/mark": "(\\.|[^"\\])*"', "", json.dumps(stored))
        secrets = site.rancher.objects("secrets")
        text += "".join(base64.b64decode(value).decode() for item in secrets for value in item["data"].values())
        return [word for word in words if word not in text]

    passed(run(whole))
    assert missing(whole) == []
    chance, everywhere = random.Random(14), [place for place in places(whole) if place != ("cluster", "name")]
    subsets = [[place] for place in everywhere] + [chance.sample(everywhere, chance.randint(2, 9)) for _ in range(25)]
    outcomes = set()
    for chosen in subsets:
        given, mark = damaged(whole, chosen, chance), site.rancher.mark()
        result = run(given, in_place_only=chance.random() < 0.3)
        assert "exception" not in result, (chosen, result)
        outcomes.add(bool(result.get("failed")))
        if result.get("failed"):
            assert site.rancher.writes(since=mark) == [], chosen
        else:
            assert missing(given) == [], chosen
            passed(run(whole, delete=["prod/*"]))
    assert outcomes == {True, False}
