"""Whole runs against a Rancher that is busy, crowded, away, or unwilling."""

import pytest

from plugins.module_utils._core.documents import dig
from plugins.module_utils._rancher.client import Client
from plugins.module_utils._rancher.server import Server
from plugins.module_utils._reconcile import engine
from tests.support.journeys import JOURNEYS, Journey, first_file, without_waiting
from tests.support.site import cluster_file, ids, passed

DISTRIBUTIONS = ("rke2", "rke1")
CLUSTER = "/clusters/prod"
CONFLICT = {"kind": "Status", "status": "Failure", "reason": "Conflict", "message": "the object has been modified"}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return without_waiting(monkeypatch)


@pytest.fixture
def site(site):
    site.rancher.pace = "settled"
    return site


@pytest.fixture
def start(request, tmp_path):
    def journey(distribution, kind, pace="settled", standard_user=False):
        site = request.getfixturevalue("site_211" if distribution == "rke1" else "site")
        site.rancher.pace = pace
        token = site.rancher.add_user() if standard_user else ""
        return Journey(site, distribution, kind, tmp_path / "kubeconfig", token)

    return journey


def first_tries():
    """Chooses each write, unless it repeats one that was chosen."""
    tried = set()

    def choose(request):
        key = (request.method, request.path, dig(request.body, "name") or dig(request.body, "metadata", "name"))
        fresh = request.is_write and key not in tried
        tried.add(key)
        return fresh

    return choose


@pytest.mark.parametrize("kind", JOURNEYS)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_run_gets_past_a_busy_answer_to_each_write(start, monkeypatch, distribution, kind):
    for pauses in ("_CONFLICT_PAUSES", "_OUTAGE_PAUSES"):
        monkeypatch.setattr(engine, pauses, (1,) * 20)  # enough for one fault at every write
    journey = start(distribution, kind)
    expected = journey.undisturbed()[1]
    for answer in ((409, CONFLICT), (429, ""), (502, "<h1>Bad Gateway</h1>", None, True), (503, "no upstream")):
        journey.rewind()
        busy = journey.rancher.faults.answer(*answer, times=None, where=first_tries())
        passed(journey.run())
        assert len(busy.struck) >= 5
        journey.assert_ends_as(expected, answer)


def test_a_conflict_keeps_what_the_other_writer_set(site):
    rancher, file = site.rancher, cluster_file()
    site.create(file)
    theirs = {"metadata": {"labels": {"team": "blue"}}}
    rancher.faults.before(lambda request: rancher.edit("clusters", "prod", theirs), method="PUT", path=CLUSTER)
    file["pools"][1]["count"] = 3
    mark = rancher.mark()
    site.create(file)
    cluster = rancher.get("clusters", "prod")
    assert [write.status for write in rancher.writes(since=mark)] == [409, 200]
    assert cluster["metadata"]["labels"]["team"] == "blue"
    assert [pool["quantity"] for pool in cluster["spec"]["rkeConfig"]["machinePools"]] == [1, 3]


def test_conflicts_without_end_are_given_up(site):
    site.create(cluster_file())
    site.rancher.faults.answer(409, CONFLICT, method="PUT", times=None)
    assert "the object has been modified" in site.attempt(cluster_file(etcd={"retention": 9}))["msg"]


def test_a_failure_reports_the_writes_before_it(site):
    site.rancher.faults.answer(503, "away", method="POST", path="provisioning.cattle.io", times=None)
    result = site.attempt(cluster_file())
    assert (result["failed"], result["changed"]) == (True, True)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_destroy_clears_up_after_a_create_that_was_interrupted_at_any_write(start, distribution):
    journey = start(distribution, "create")
    blank = journey.outcome()
    requests = journey.undisturbed()[0]
    for nth in range(1, sum(request.is_write for request in requests) + 1):
        journey.rewind()
        journey.interrupted("lose_reply", nth=nth, where=lambda request: request.is_write)
        journey.site.destroy(first_file(distribution))
        assert journey.outcome() | {"VMs made and removed": {}} == blank
        assert journey.site.vms() == []


@pytest.mark.parametrize(("ours", "theirs"), [("aaaaa", "zzzzz"), ("zzzzz", "aaaaa")])
def test_two_tasks_that_make_one_credential_at_once_keep_one(site, ours, theirs):
    """Even if the other never looks again. With two of one name, every later run of the module would be refused."""
    rancher = site.rancher
    rancher.world.planned_suffixes = [ours, theirs]
    rancher.faults.before(lambda request: rancher.call("POST", request.target, request.body), method="POST")
    result = passed(site.call("cloud_credential", name="shared", **site.vcenter))
    assert [item["id"] for item in rancher.objects("v3/cloudcredentials")] == [result["id"]]
    assert result["id"].endswith(theirs)


def test_of_two_runs_that_both_see_a_twin_only_one_gives_way(site):
    rancher, theirs = site.rancher, "cattle-global-data:cc-zzzzz"
    rancher.world.planned_suffixes = ["aaaaa", "zzzzz"]
    rancher.faults.before(lambda request: rancher.call("POST", request.target, request.body), method="POST")
    second_look = {"nth": 2, "path": r"cloudcredentials\?name="}
    rancher.faults.before(lambda request: rancher.call("DELETE", f"/v3/cloudcredentials/{theirs}"), **second_look)
    site.create(cluster_file())
    assert [item["id"] for item in rancher.objects("v3/cloudcredentials")] == ["cattle-global-data:cc-aaaaa"]


def test_an_expired_token_is_named_at_once(site, clock):
    site.rancher.expire_token()
    for params in ({}, {"state": "absent", "confirm": "prod"}):
        assert "Rancher refused the token" in site.attempt(cluster_file(), **params)["msg"]
    assert (len(site.rancher.requests), clock.pauses) == (2, [])


@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_token_that_expires_during_the_wait_ends_it(site, state):
    rancher = site.rancher
    if state == "absent":
        site.create(cluster_file())
    rancher.hold("machines")
    mark = rancher.mark()
    poll = {"nth": 3, "method": "GET", "path": CLUSTER, "where": lambda request: rancher.writes(since=mark)}
    expiry = rancher.faults.before(lambda request: rancher.expire_token(), **poll)
    result = site.attempt(cluster_file(), state=state, confirm="prod")
    assert "Rancher refused the token" in result["msg"]
    assert result["changed"] and result["progress"]
    assert rancher.requests[-1] is expiry.struck[0]


def test_the_wait_outlasts_a_restart_of_rancher(site):
    rancher = site.rancher
    after_the_last_write = {"method": "GET", "where": lambda request: rancher.get("clusters", "prod")}
    outage = rancher.faults.answer(503, "<h1>Service Unavailable</h1>", times=40, **after_the_last_write)
    result = site.create(cluster_file())
    assert len(outage.struck) == 40
    assert "HTTP 503" in result["progress"][0]


def test_a_wait_on_a_rancher_that_stays_away_ends_with_that_cause(site):
    rancher = site.rancher
    rancher.faults.answer(502, "Bad Gateway", times=None, where=lambda request: rancher.get("clusters", "prod"))
    result = site.attempt(cluster_file(), poll_interval=5)
    assert ids(result) == ["rancher/timeout"]
    assert "after 60 s" in result["msg"] and "HTTP 502" in result["msg"]


def test_a_deletion_that_never_ends_is_given_up_and_can_be_resumed(site):
    rancher = site.rancher
    site.create(cluster_file())
    rancher.hold("machines")
    result = site.attempt(cluster_file(), state="absent", confirm="prod", poll_interval=5)
    assert ids(result) == ["rancher/timeout"]
    assert rancher.objects("v3/cloudcredentials"), "the VMs cannot be deleted without it"
    rancher.resume()
    site.destroy(cluster_file())
    assert (rancher.objects("v3/cloudcredentials"), site.vms()) == ([], [])


@pytest.mark.parametrize(
    ("distribution", "kinds"),
    [("rke2", ("v3/cloudcredentials", "vmwarevsphereconfigs")), ("rke1", ("v3/nodetemplates", "v3/tokens"))],
)
def test_ours_are_found_among_5000_objects(start, distribution, kinds):
    journey = start(distribution, "create")
    rancher = journey.rancher
    for kind in kinds:
        rancher.seed(kind, 5000, prefix="a-")
    before = {kind: rancher.objects(kind) for kind in kinds}
    passed(journey.run())
    mark = rancher.mark()
    assert not passed(journey.run())["changed"]
    assert rancher.writes(since=mark) == []
    assert sum("marker" in request.query for request in rancher.requests[mark:]) >= 4
    journey.site.destroy(first_file(distribution))
    assert {kind: rancher.objects(kind) for kind in kinds} == before


def test_a_list_on_the_kubernetes_api_is_read_to_its_last_page(site):
    site.rancher.seed("vmwarevsphereconfigs", 5000)
    server = Server(Client(site.rancher.url, site.rancher.token, site.rancher.ca_path))
    assert len({item["metadata"]["name"] for item in server.machine_configs.find()}) == 5000
    assert len(site.rancher.requests) > 1


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_standard_user_can_create_before_their_rights_arrive_and_resume(start, distribution):
    journey = start(distribution, "create", "request", standard_user=True)
    requests, expected = journey.undisturbed()
    assert len(journey.site.vms()) == 4
    for nth in range(1, sum(request.is_write for request in requests) + 1):
        journey.rewind()
        lost = journey.interrupted("lose_reply", nth=nth, where=lambda request: request.is_write)
        passed(journey.run())
        journey.assert_ends_as(expected, lost)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_standard_user_can_update_and_destroy(start, distribution):
    journey = start(distribution, "update", "request", standard_user=True)
    rancher, site = journey.rancher, journey.site
    journey.assert_ends_as(journey.undisturbed()[1])
    journey.assert_at_rest()
    assert [vm.split("-")[1] for vm in site.vms()] == ["cp", "new", "work"]

    result = site.destroy(first_file(distribution), rancher_token=journey.token)
    assert (site.vms(), rancher.objects("v3/cloudcredentials"), rancher.objects("vmwarevsphereconfigs")) == ([], [], [])
    # Rancher lets them create a registry's Secret, but not delete it.
    assert bool(rancher.objects("secrets")) == (distribution == "rke2")
    assert ids(result, "warning") == (["rancher/left-behind"] if distribution == "rke2" else [])
