"""No node is lost by surprise."""

import itertools

import pytest

from tests.support.site import cluster_file, edit_pool, effects, ids

pytestmark = pytest.mark.usefixtures("quick_digests")

ZONES = ("a", "b", "c")


def zonal(**settings):
    etcd = [{"name": f"cp-{zone}", "roles": ["etcd", "controlplane"], "count": 1, **settings} for zone in ZONES]
    return cluster_file(pools=[*etcd, {"name": "work", "roles": ["worker"], "count": 1}])


def events_since(rancher, start):
    """Each event with its pool, in order."""
    return [(event, name.removeprefix("prod-").rsplit("-", 2)[0]) for event, name in rancher.history[start:]]


def test_a_replacement_needs_its_pool_named_and_never_edits_a_config(site):
    file = cluster_file()
    site.create(file)
    before = site.vms()
    file["pools"][1]["revision"] = "2026-12"

    for consent in ([], ["work"], ["other/work"], ["prod/cp"]):
        assert site.refused(file, replace=consent, delete=["prod/work"]) == ["rancher/replace-needs-consent"]
    assert ("pool", "replaces 2") in effects(site.attempt(file, check=True))

    mark = site.rancher.mark()
    site.create(file, replace=["prod/work"])
    assert [name for name in site.vms() if name in before] == [name for name in before if "-cp-" in name]
    assert len(site.vms()) == 3
    assert [write.method for write in site.rancher.writes(since=mark) if "vmwarevsphereconfigs" in write.path] == [
        "POST",
        "DELETE",
    ]
    site.assert_unchanged(file)


def test_in_place_only_applies_the_rest_and_reports_the_stale_pool(site):
    file = cluster_file()
    site.create(file)
    before = site.vms()
    file["pools"][1].update(cpus=8, count=3)

    result = site.create(file, in_place_only=True)
    assert (result["stale_pools"], ids(result, "warning")) == (["work"], ["rancher/stale-pool"])
    assert set(before) < set(site.vms())
    site.assert_unchanged(file, in_place_only=True)
    assert site.refused(file) == ["rancher/replace-needs-consent"]


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_a_mistyped_pool_name_deletes_nothing_and_a_consented_one_waits_for_its_successor(site_211, distribution):
    site, file = site_211, cluster_file(distribution=distribution)
    site.create(file)
    file["pools"][1]["name"] = "wrok"
    assert site.refused(file) == ["rancher/delete-needs-consent"]
    site.create(file, in_place_only=True)
    site.assert_unchanged(file, in_place_only=True)
    assert len(site.vms()) == 5

    file["pools"][1]["name"] = "next"
    start = len(site.rancher.history)
    site.create(file, delete=["prod/work", "prod/wrok"])
    assert [event for event, name in site.rancher.history[start:]] == ["created"] * 2 + ["removed"] * 4
    assert len(site.rancher.objects("vmwarevsphereconfigs") + site.rancher.objects("v3/nodetemplates")) == 2
    site.assert_unchanged(file)


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_a_count_raised_in_the_ui_or_lowered_to_zero_needs_consent(site_211, distribution):
    site, file = site_211, cluster_file(distribution=distribution)
    site.create(file)
    if distribution == "rke2":
        edit_pool(site.rancher, "work", quantity=4)
    else:
        pool = next(item for item in site.rancher.objects("v3/nodepools") if item["worker"])
        site.rancher.call("PUT", f"/v3/nodepools/{pool['id']}", {"quantity": 4})
    site.rancher.settle()

    assert site.refused(file) == ["rancher/delete-needs-consent"]
    file["pools"][1]["labels"] = {"other": "change"}
    site.create(file, in_place_only=True)
    assert site.refused(file) == ["rancher/delete-needs-consent"]
    site.create(file, delete=["prod/work"])
    assert len(site.vms()) == 3

    file["pools"][1]["count"] = 0
    assert site.refused(file) == ["rancher/delete-needs-consent"]
    site.create(file, delete=["prod/work"], wait=False)
    site.rancher.settle()
    assert len(site.vms()) == 1


def test_a_count_raised_while_the_run_waits_is_not_covered_by_its_plan(site):
    file = cluster_file()
    site.create(file)
    file["pools"][1]["count"] = 1
    site.rancher.faults.before(lambda request: edit_pool(site.rancher, "work", quantity=5), path="/machines")
    assert ids(site.attempt(file)) == ["rancher/plan-changed"]
    assert "removed" not in dict(site.rancher.history)


def test_a_pool_added_in_the_ui_is_left_alone(site):
    file = cluster_file()
    file["pools"].append({"name": "theirs", "roles": ["worker"], "count": 1})
    site.create(file)
    mark = site.rancher.get("clusters", "prod")["metadata"]["annotations"]["drover.rancher/mark"]
    site.rancher.edit(
        "clusters", "prod", {"metadata": {"annotations": {"drover.rancher/mark": mark.replace("theirs", "gone")}}}
    )
    del file["pools"][2]
    assert ids(site.create(file), "warning") == ["rancher/foreign-pool"]
    assert len(site.vms()) == 4


@pytest.mark.parametrize("wait", [True, False])
def test_three_zonal_etcd_pools_roll_one_at_a_time_after_a_snapshot(site, wait):
    site.create(zonal())
    start = len(site.rancher.history)
    site.create(zonal(revision="2"), replace=[f"prod/cp-{zone}" for zone in ZONES], wait=wait)
    site.rancher.settle()

    events = events_since(site.rancher, start)
    snapshots = list(itertools.takewhile(lambda event: event[0] == "snapshot", events))
    assert snapshots
    assert events[len(snapshots) :] == [(event, f"cp-{zone}") for zone in ZONES for event in ("created", "removed")]
    site.assert_unchanged(zonal(revision="2"))


def test_a_stuck_roll_holds_back_the_next_pool_also_in_the_next_run(site):
    site.create(zonal())
    site.rancher.stall_machines("waiting for probes: etcd", "cp-a", None)
    consent = {"replace": [f"prod/cp-{zone}" for zone in ZONES], "timeout": 2}
    start = len(site.rancher.history)
    for _ in range(2):
        assert ids(site.attempt(zonal(revision="2"), **consent)) == ["rancher/timeout"]
    assert {pool for event, pool in events_since(site.rancher, start) if event != "snapshot"} == {"cp-a"}


def test_a_roll_is_refused_when_a_live_etcd_member_is_down(site):
    site.create(zonal())
    site.rancher.settle()
    site.rancher.hold()
    machine = next(item for item in site.rancher.objects("machines") if "cp-c" in item["metadata"]["name"])
    sick = {"status": {"conditions": [{"type": "NodeHealthy", "status": "Unknown"}]}}
    site.rancher.edit("machines", machine["metadata"]["name"], sick)
    file = zonal()
    file["pools"][0]["cpus"] = 8
    assert site.refused(file, replace=["prod/cp-a"]) == ["etcd/quorum"]


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_etcd_shrinks_one_member_at_a_time(site_211, distribution):
    site, file = site_211, cluster_file(distribution=distribution)
    file["pools"][0]["count"] = 3
    site.create(file)
    file["pools"][0]["count"] = 1
    start, members_at_writes = len(site.rancher.history), []

    def note(request):
        body = request.body
        pool = body["spec"]["rkeConfig"]["machinePools"][0] if "spec" in body else body
        members_at_writes.append((pool["quantity"], sum("-cp-" in name for name in site.vms())))

    site.rancher.faults.before(note, method="PUT", times=None)
    site.create(file, delete=["prod/cp"])
    assert sorted({item for item in members_at_writes if item[0] < 3}, reverse=True) == [(2, 3), (1, 2)]
    assert site.rancher.history[start][0] == "snapshot"
    assert len(site.vms()) == 3


def test_an_etcd_pool_cannot_be_renamed_or_emptied_but_can_be_succeeded(site):
    file = cluster_file()
    site.create(file)
    renamed, emptied = cluster_file(), cluster_file()
    renamed["pools"][0]["name"] = "servers"
    emptied["pools"][0]["count"] = 0
    assert site.refused(renamed, delete=["prod/cp"]) == ["etcd/pool-renamed"]
    assert "etcd/last-member" in site.refused(emptied, delete=["prod/cp"])

    file["pools"].append(renamed["pools"][0])
    site.create(file)
    site.create(renamed, delete=["prod/cp"])
    assert [name for name in site.vms() if "-cp-" in name] == []


def test_a_digest_ties_a_run_to_its_preview(site):
    file = cluster_file()
    site.create(file)
    file["pools"][1]["cpus"] = 4
    consent = {"replace": ["prod/work"]}
    digest = site.attempt(file, check=True)["plan_digest"]
    assert site.create(file, check=True, **consent)["plan_digest"] == digest

    edited = cluster_file()
    edited["pools"][1]["cpus"] = 8
    assert site.refused(edited, plan_digest=digest, **consent) == ["rancher/plan-changed"]
    assert site.refused(file, plan_digest=digest, vcenter_password="other-Pa55word", **consent) == [
        "rancher/plan-changed"
    ]
    edit_pool(site.rancher, "work", quantity=1)
    assert site.refused(file, plan_digest=digest, **consent) == ["rancher/plan-changed"]
    edit_pool(site.rancher, "work", quantity=2)
    assert site.create(file, plan_digest=digest, **consent)["changed"]


def test_an_edit_of_our_config_in_the_ui_is_undone_only_with_consent_and_their_fields_are_inherited(site):
    file = cluster_file()
    site.create(file)
    name = site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]["machinePools"][1]["machineConfigRef"]["name"]
    site.rancher.edit("vmwarevsphereconfigs", name, {"gracefulShutdownTimeout": "30"})
    site.rancher.settle()
    site.assert_unchanged(file)

    site.rancher.edit("vmwarevsphereconfigs", name, {"cloudConfig": "#cloud-config\n"})
    site.rancher.settle()
    assert site.refused(file) == ["rancher/replace-needs-consent"]
    site.create(file, replace=["prod/work"])
    assert sorted(item["gracefulShutdownTimeout"] for item in site.rancher.objects("vmwarevsphereconfigs")) == [
        "0",
        "30",
    ]


@pytest.mark.parametrize(("count", "raised", "consent"), [(0, None, []), (2, 5, ["prod/work"])])
def test_a_replacement_waits_with_the_shrinking_that_it_was_counted_from(site, count, raised, consent):
    file = cluster_file()
    site.create(file)
    if raised:
        edit_pool(site.rancher, "work", quantity=raised)
        site.rancher.settle()
    before = site.vms()
    file["pools"][1].update(count=count, cpus=8)
    assert site.create(file, in_place_only=True, replace=consent)["stale_pools"] == ["work"]
    assert site.vms() == before


def test_a_roll_whose_new_node_joined_but_is_sick_can_be_mended(site):
    rancher, file = site.rancher, cluster_file()
    site.create(file)
    before = {machine["metadata"]["name"] for machine in rancher.objects("machines")}
    rancher.stall_machines("waiting for probes: calico", "work", None)
    file["pools"][1]["revision"] = "bad"
    site.create(file, replace=["prod/work"], wait=False)
    (new,) = rancher.step_until(lambda: {item["metadata"]["name"] for item in rancher.objects("machines")} - before)
    rancher.hold()
    sick = {"phase": "Running", "nodeRef": {"name": new}, "conditions": [{"type": "NodeHealthy", "status": "False"}]}
    rancher.edit("machines", new, {"status": sick})

    file["pools"][1]["revision"] = "good"
    site.create(file, replace=["prod/work"], wait=False, timeout=5)
    assert "revision=good" in str(rancher.objects("vmwarevsphereconfigs"))


def test_machines_that_cannot_be_listed_are_not_taken_for_none(site):
    site.create(zonal())
    refusal = {"kind": "Status", "reason": "Forbidden", "code": 403, "message": "forbidden"}
    site.rancher.faults.answer(403, refusal, method="GET", path=r"x-k8s\.io.*machines", times=None)
    result = site.attempt(zonal(revision="2"), replace=[f"prod/cp-{zone}" for zone in ZONES], wait=False, timeout=1)
    assert ids(result) == ["rancher/timeout"]
    assert "revision" not in str(site.rancher.objects("vmwarevsphereconfigs"))


def test_a_growth_of_etcd_that_never_joined_can_be_taken_back(site):
    file = cluster_file()
    site.create(file)
    before = site.vms()
    site.rancher.stall_machines("waiting for an IP address", "cp", None)
    file["pools"][0]["count"] = 3
    site.create(file, wait=False)
    site.rancher.step_until(lambda: len(site.vms()) == 5)
    site.create(cluster_file(), delete=["prod/cp"])
    assert site.vms() == before


def test_an_rke1_pool_is_emptied_before_it_is_removed_so_that_its_nodes_are_drained(site_211):
    file = cluster_file(distribution="rke1")
    file["pools"].append({"name": "old", "roles": ["worker"], "count": 2})
    site_211.create(file)
    left = []
    site_211.rancher.faults.before(lambda request: left.append(len(site_211.vms())), method="DELETE", path="nodepools")
    site_211.create(cluster_file(distribution="rke1"), delete=["prod/old"])
    assert left == [3]


def test_a_roll_that_no_snapshot_outlasts_says_so(site):
    def warned(file, **consent):
        return "etcd/snapshots-not-kept" in ids(site.attempt(file, check=True, **consent), "warning")

    site.create(zonal())
    every, one = zonal(revision="2"), zonal()
    one["pools"][0]["revision"] = "2"
    s3 = {"bucket": "etcd", "access_key": "AKIAEXAMPLE", "secret_key": "s3-Pa55word"}
    assert warned(every), "also before consent is given"
    assert warned(every, replace=[f"prod/cp-{zone}" for zone in ZONES])
    assert not warned({**every, "etcd": {"s3": s3}})
    assert not warned(one)


def test_a_pool_of_dead_workers_goes_before_a_dead_etcd_member(site):
    file = zonal()
    file["pools"].append({"name": "zed", "roles": ["worker"], "count": 1})
    site.create(file)
    site.rancher.settle()
    for name in site.vms():
        if "cp-c" in name or "zed" in name:
            site.rancher.lose_node(name)
    start = len(site.rancher.history)
    file["pools"] = [pool for pool in file["pools"] if pool["name"] not in ("cp-c", "zed")]
    site.create(file, delete=["prod/cp-c", "prod/zed"], timeout=20)
    assert [pool for event, pool in events_since(site.rancher, start) if event == "removed"] == ["zed", "cp-c"]
