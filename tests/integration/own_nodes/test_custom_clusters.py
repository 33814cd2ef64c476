"""Rancher's side of pools of a group or of vms, for all three distributions."""

import json

import pytest
import yaml

from tests.support.hosts import Fleet, own_file
from tests.support.journeys import without_waiting
from tests.support.site import PLACEMENT, PROXIED, cluster_file, ids, passed

KINDS = ("rke2", "rke1")


@pytest.fixture
def make(request, monkeypatch):
    without_waiting(monkeypatch)

    def fleet(distribution="rke2", servers=("s1",), workers=("w1", "w2"), built=True, **settings):
        place = request.getfixturevalue("site_211" if distribution != "rke2" else "site")
        place.rancher.pace = "request"
        made = Fleet(place, own_file(distribution, **settings), {"servers": [*servers], "workers": [*workers]})
        if built:
            made.create()
        return made

    return fleet


def steps(result):
    return [(step["action"], step["name"]) for step in result["plan"]]


def refusal(fleet, **params):
    mark = fleet.rancher.mark()
    result = fleet.attempt(**params)
    assert result.get("failed"), result
    assert fleet.rancher.writes(since=mark) == []
    return ids(result)


def at_rest(fleet, **params):
    mark, installs = fleet.rancher.mark(), [len(host.installs) for host in fleet.hosts.values()]
    result = fleet.create(**params)
    assert (result["plan"], fleet.rancher.writes(since=mark)) == ([], [])
    assert [len(host.installs) for host in fleet.hosts.values()] == installs
    return result


@pytest.mark.parametrize("distribution", [*KINDS, "k3s"])
def test_from_a_blank_site_to_nothing(make, distribution):
    proxy = {"http": "http://proxy.example.com:8080", "username": "svc", "password": 'p@ss %$" word'}
    fleet = make(distribution, built=False, **{**PROXIED, "proxy": proxy})
    fleet.file["pools"][1].update(labels={"zone": "b"}, taints=["gpu:NoSchedule"])
    preview = passed(fleet.cluster(stage="plan", check=True, diff=True))
    assert preview["changed"]
    objects = [("create", "prod")] * (1 if distribution == "rke1" else 2)  # the node settings, and the cluster
    assert steps(preview) == [*objects, *(("register", f"prod/{name}") for name in ("s1", "w1", "w2"))]
    assert passed(fleet.join("w1", check=True))["changed"]
    assert (fleet.rancher.writes(), fleet.host("w1").installs) == ([], [])

    result = fleet.create(plan_digest=preview["plan_digest"])
    assert (result["plan"], fleet.nodes()) == (preview["plan"], ["s1", "w1", "w2"])
    assert fleet.rancher.objects("v3/cloudcredentials") == []
    (install,) = fleet.host("w1").installs
    assert (install["roles"], install["labels"]["zone"], install["taints"]) == (["worker"], "b", ["gpu=:NoSchedule"])
    assert install["variables"]["HTTPS_PROXY"] == "http://svc:p%40ss%20%25%24%22%20word@proxy.example.com:8080"
    assert [secret for secret in (install["token"], "p%40ss", "p@ss") if secret in json.dumps([preview, result])] == []
    # A vCenter in the environment is nothing to these nodes.
    assert ids(at_rest(fleet, vcenter_host="vcenter.example.com"), "warning") == []

    gone = passed(fleet.cluster(state="absent", confirm="prod"))
    assert ([step["effect"] for step in gone["plan"]], gone["has_vms"]) == (
        ["deletes 3", "in place"][: len(objects)],
        False,
    )
    assert [finding["id"] for finding in gone["findings"] if "s1" in finding["message"]] == ["node/left-behind"]
    assert fleet.nodes() == []
    assert refusal(fleet) == ["node/other-cluster"]


@pytest.mark.parametrize("distribution", KINDS)
def test_only_a_named_host_is_removed(make, distribution):
    fleet = make(distribution, workers=("w1", "w2", "w3"))
    everyone = fleet.groups
    fleet.groups = {"servers": []}
    result = at_rest(fleet, delete=["prod/work", "other/w1"])
    assert sorted(ids(result, "warning")) == ["node/empty-group"] * 2 + ["node/not-in-inventory"] * 4
    fleet.groups = everyone
    assert ids(at_rest(fleet, left_out=["w1", "w2"], delete=["prod/w1"]), "warning") == ["node/outside-limit"]

    fleet.groups["workers"] = ["w2", "w3"]
    preview = passed(fleet.cluster(stage="plan", check=True, delete=["prod/w1"]))
    assert refusal(fleet, delete=["prod/w1", "w2"], plan_digest=preview["plan_digest"]) == ["rancher/plan-changed"]
    result = fleet.create(delete=["prod/w1", "w2"])
    assert ids(result, "warning") == ["node/still-in-group"]
    assert fleet.events("drained", "left") == [(event, name) for name in ("w1", "w2") for event in ("drained", "left")]
    assert result["departed"] == [fleet.host("w1").address, fleet.host("w2").address]
    # So that a firewall which this run did not reach can be closed by a later one.
    assert at_rest(fleet, delete=["prod/w1", "w2"])["own_nodes"]["departed"] == result["departed"]
    assert refusal(fleet) == ["node/other-cluster"]


@pytest.mark.parametrize("distribution", KINDS)
def test_quorum_is_judged_on_live_members(make, distribution):
    fleet = make(distribution, servers=("s1", "s2", "s3"), workers=("w1",))
    assert refusal(fleet, delete=["s1", "s2", "s3"]) == ["etcd/last-member"]
    agreed = passed(fleet.cluster(stage="plan", delete=["s1"]))["own_nodes"]
    fleet.rancher.lose_node("s3")
    assert ids(fleet.cluster(stage="finish", own_nodes=agreed)) == ["etcd/quorum"]
    assert refusal(fleet, delete=["s1"]) == ["etcd/quorum"]

    # The dead one goes first, or Rancher would never get to its successor.
    fleet.groups["servers"] = ["s2", "s4", "s5"]
    result = fleet.create(delete=["s1", "s3"])
    assert fleet.events("left") == [("left", "s3"), ("left", "s1")]
    history = [event for event, name in fleet.events("snapshot", "left")]
    assert (history[:2], fleet.nodes()) == (["left", "snapshot"], ["s2", "s4", "s5", "w1"])
    assert set(steps(result)[-2:]) == {("delete", "prod/s1"), ("delete", "prod/s3")}


def test_no_dead_node_waits_for_a_dead_server_that_rancher_holds(make):
    """Rancher holds a server while any plan names it, and a node that is down takes no new plan."""
    fleet = make(servers=("s1", "s2", "s3", "s4", "s5"), workers=("w1", "w2", "w3"))
    for name in ("s1", "s2", "w2", "w3"):
        fleet.rancher.lose_node(name)
    fleet.rancher.block_drains("s1", "s2")
    fleet.groups = {"servers": ["s3", "s4", "s5"], "workers": ["w1"]}
    assert "rancher/timeout" in ids(fleet.attempt(delete=["s1", "s2", "w2"]))
    machines = fleet.rancher.objects("machines")
    leaving = {item["status"]["nodeRef"]["name"] for item in machines if "deletionTimestamp" in item["metadata"]}
    assert (fleet.events("left"), leaving) == ([("left", "w2")], {"s1", "s2"})

    # A worker that was forgotten can still go.
    assert "rancher/timeout" in ids(fleet.attempt(delete=["s1", "s2", "w3"]))
    assert fleet.events("left") == [("left", "w2"), ("left", "w3")]
    fleet.rancher.block_drains()
    fleet.create(delete=["s1", "s2"])
    assert fleet.nodes() == ["s3", "s4", "s5", "w1"]


@pytest.mark.parametrize("distribution", [*KINDS, "k3s"])
def test_a_drain_that_hangs_ends_with_its_cause_and_is_resumed(make, distribution):
    fleet = make(distribution, workers=("w1", "w2", "w3"))
    fleet.groups["workers"] = ["w3"]
    fleet.rancher.block_drains("w1")
    result = fleet.attempt(delete=["w1", "w2"])
    assert (ids(result), result["changed"]) == (["rancher/timeout"], True)
    assert "disruption budget" in result["msg"]
    assert fleet.events("left") == []
    fleet.rancher.block_drains()
    fleet.create(delete=["w1", "w2"])
    assert fleet.nodes() == ["s1", "w3"]


@pytest.mark.parametrize("distribution", KINDS)
def test_a_pool_may_forgo_the_drain(make, distribution):
    fleet = make(distribution)
    fleet.file["pools"][1]["drain"] = False
    fleet.rancher.block_drains("w1")
    assert passed(fleet.join("w1", state="absent", check=True))["changed"]
    assert fleet.events("left") == []
    assert [passed(fleet.join("w1", state="absent"))["changed"] for _ in range(2)] == [True, False]
    assert fleet.events("drained", "left") == [("left", "w1")]


@pytest.mark.parametrize("distribution", KINDS)
def test_what_a_node_cannot_change_is_refused_or_said(make, distribution):
    fleet = make(distribution)
    fleet.file["pools"][1]["labels"] = {"zone": "b"}
    assert ids(at_rest(fleet), "info") == ["rancher/new-nodes-only"] * 2
    fleet.groups = {"servers": ["s1", "w2"], "workers": ["w1"]}
    assert refusal(fleet) == ids(fleet.join("w2")) == ["rancher/roles-cannot-change"]
    fleet.groups = {"servers": ["s1", "new"], "workers": ["new"]}
    assert refusal(fleet) == ["node/two-pools"]
    assert "belongs to one" in fleet.join("new")["msg"]
    assert "none of the pools" in fleet.join("stranger")["msg"]
    assert fleet.site.refused(cluster_file(distribution=distribution)) == ["rancher/cannot-change"]

    fleet.site.create(cluster_file(name="other", distribution=distribution))
    fleet.file["name"] = "other"
    assert refusal(fleet) == ["rancher/cannot-change"]
    assert "no custom cluster" in fleet.join("w1")["msg"]


@pytest.mark.parametrize("distribution", KINDS)
def test_a_host_is_known_by_more_than_its_name(make, distribution):
    fleet = make(distribution)
    other = Fleet(fleet.site, {**fleet.file, "name": "other"}, {"servers": ["s1"], "workers": ["x1"]}, fleet.hosts)
    assert refusal(other) == ["node/other-cluster"]

    fleet.groups["workers"] = ["w1", "w2.example.com"]
    fleet.hosts["w2.example.com"] = fleet.host("w2")
    renamed = {"groups": fleet.groups, "addresses": {"w2.example.com": fleet.host("w2").address}}
    assert at_rest(fleet, inventory=renamed)["findings"] == []

    fleet.host("w1").reinstall()
    assert refusal(fleet, inventory=renamed) == ["node/name-taken"]
    fleet.create(inventory=renamed, delete=["prod/w1"])
    fleet.create(inventory=renamed)
    assert fleet.nodes() == ["s1", "w1", "w2"]


def test_an_installer_that_was_cut_short_runs_again_as_the_same_node(make):
    fleet = make(built=False)
    assert ids(passed(fleet.cluster(wait=False)), "warning") == []
    first = passed(fleet.join("s1"))
    assert (ids(first, "warning"), first["ready"]) == (["node/role-missing"], False)
    fleet.host("s1").state["installed"] = False
    fleet.create()
    assert (len(fleet.host("s1").installs), len(fleet.rancher.objects("machines"))) == (2, 3)


@pytest.mark.parametrize("distribution", KINDS)
def test_a_node_that_never_joins_ends_with_the_agents_errors(make, distribution):
    fleet = make(distribution)
    fleet.rancher.stall_machines("waiting for probes: kubelet", name="w3")
    fleet.groups["workers"].append("w3")
    fleet.host("w3").state["errors"] = ["failed to pull image: proxyconnect tcp: connection refused"]
    result = fleet.attempt()
    assert ids(result) == ["proxy/unreachable", "node/join-timeout"]
    assert "waiting for probes: kubelet" in result["msg"]
    assert "proxyconnect tcp" in result["msg"]


def test_a_cluster_that_could_never_be_ready_is_not_made(make):
    fleet = make(workers=(), built=False)
    assert refusal(fleet) == ["node/role-missing"]
    assert "node/role-missing" in ids(fleet.create(wait=False), "warning")


def test_a_cluster_that_changes_while_its_hosts_are_prepared_is_not_written(make):
    fleet = make()
    fleet.file["etcd"] = {"retention": 9}
    digest = passed(fleet.cluster(stage="plan", check=True))["plan_digest"]
    agreed = passed(fleet.cluster(stage="plan", plan_digest=digest))["own_nodes"]
    fleet.rancher.edit("clusters", "prod", {"spec": {"rkeConfig": {"etcd": {"snapshotRetention": 30}}}})
    assert ids(fleet.cluster(stage="cluster", own_nodes=agreed)) == ["rancher/plan-changed"]


@pytest.mark.parametrize("distribution", KINDS)
def test_a_standard_user_can_do_it_all(make, distribution):
    fleet = make(distribution, built=False)
    fleet.token = fleet.rancher.add_user()
    fleet.create()
    fleet.groups["workers"].remove("w1")
    fleet.create(delete=["w1"])
    assert fleet.nodes() == ["s1", "w2"]


@pytest.mark.parametrize("distribution", KINDS)
def test_a_lost_reply_to_any_write_does_no_harm(make, distribution):
    fleet = make(distribution, servers=("s1", "s2"), built=False)
    lost = set()

    def first_of_its_kind(request):
        key = (request.method, request.target)
        return request.is_write and key not in lost and not lost.add(key)

    fleet.rancher.faults.lose_reply(times=None, where=first_of_its_kind)
    fleet.create()
    fleet.groups = {"servers": ["s1"], "workers": ["w2"]}
    fleet.create(delete=["s2", "w1"])
    assert len(lost) > 3
    assert (fleet.nodes(), len(fleet.rancher.objects("v3/clusters"))) == (["s1", "w2"], 2)  # with `local`
    at_rest(fleet)


def vm_fleet(make, servers):
    def vms(names, start):
        return [{"name": name, "address": f"172.16.2.{start + index}/21"} for index, name in enumerate(names)]

    network, guest = {"gateway": "172.16.0.1", "dns": ["172.16.0.2"]}, {"ssh_user": "ubuntu"}
    fleet = make(built=False, vsphere=PLACEMENT, network=network, guest=guest)
    fleet.file["pools"] = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "vms": vms(servers, 11)},
        {"name": "work", "roles": ["worker"], "vms": vms(["w1", "w2"], 21)},
    ]

    def params(uuids=None, **pending):
        names = [vm["name"] for pool in fleet.file["pools"] for vm in pool["vms"]]
        listed = [{"name": name, "exists": True, "instance_uuid": (uuids or {}).get(name, name)} for name in names]
        todo = [{"name": name, "action": action} for name, action in pending.items()]
        return {"vcenter_host": "vcenter.example.com", "vms": {"vms": listed, "pending": todo}}

    fleet.create(**params())
    return fleet, params


def test_a_vm_takes_its_turn_only_if_the_cluster_survives_it(make):
    fleet, params = vm_fleet(make, ["s1"])
    assert refusal(fleet, **params(s1="replace")) == ["etcd/last-member"]
    agreed = passed(fleet.cluster(stage="plan", **params(w1="replace", s1="resize")))["own_nodes"]
    assert ([turn["name"] for turn in agreed["turns"]], agreed["preparing"]) == (["s1", "w1"], ["s1", "w2"])
    assert passed(fleet.cluster(stage="plan", left_out=["w1"], **params(w1="replace")))["own_nodes"]["turns"] == []
    assert passed(fleet.cluster(state="absent", check=True, cluster={"name": "prod"}))["has_vms"]


def test_replacing_every_server_vm_leaves_no_snapshot_and_says_so(make):
    fleet, params = vm_fleet(make, ["s1", "s2", "s3"])
    for names, expected in ((["s1", "s2", "s3"], ["etcd/snapshots-not-kept"]), (["s1", "s2"], [])):
        plan = passed(fleet.cluster(stage="plan", **params(**dict.fromkeys(names, "replace"))))
        assert [found for found in ids(plan, "warning") if "etcd/" in found] == expected


def test_a_node_whose_vm_is_gone_is_replaced_with_consent(make):
    fleet, params = vm_fleet(make, ["s1"])
    fleet.host("w1").reinstall()
    fleet.rancher.lose_node("w1")
    cloned_anew = params({"w1": "another"})
    assert refusal(fleet, **cloned_anew) == ["rancher/replace-needs-consent"]
    assert at_rest(fleet, in_place_only=True, wait=False, **cloned_anew)["own_nodes"]["vms"] == ["s1", "w2"]
    assert fleet.create(replace=["prod/work"], **cloned_anew)["departed"] == []
    assert (fleet.events("left"), fleet.nodes()) == ([("left", "w1")], ["s1", "w1", "w2"])
    at_rest(fleet, **cloned_anew)


def test_a_node_left_drained_by_a_cut_run_is_uncordoned_by_the_next(make):
    fleet, params = vm_fleet(make, ["s1"])
    passed(fleet.join("w2", state="drained"))  # by someone else
    resize = params(w1="resize", w2="resize")
    agreed = passed(fleet.cluster(stage="plan", **resize))["own_nodes"]
    passed(fleet.cluster(stage="cluster", own_nodes=agreed, **resize))
    passed(fleet.join("w1", state="drained"))
    fleet.create(**params())
    states = {node["nodeName"]: node["state"] for node in fleet.rancher.objects("v3/nodes")}
    assert states == {"s1": "active", "w1": "active", "w2": "drained"}
    at_rest(fleet, **params())


@pytest.mark.parametrize("is_ours", [True, False])
def test_an_exported_custom_cluster_keeps_its_nodes_and_its_settings(make, is_ours, tmp_path):
    fleet = make(built=False, config={"tls-san": ["k8s.example.com"]}, hosts={"git.example.com": "172.16.3.3"})
    fleet.file["pools"][1].update(labels={"zone": "b"}, taints=["gpu:NoSchedule"], config={"selinux": True})
    fleet.create()
    if not is_ours:
        fleet.rancher.edit("clusters", "prod", {"metadata": {"annotations": {"drover.rancher/mark": None}}})
    passed(fleet.site.call("export", name="prod", path=str(tmp_path)))
    file, groups = (yaml.safe_load((tmp_path / name).read_text()) for name in ("prod.yml", "prod.hosts.yml"))
    workers = file["rancher_cluster"]["pools"][1]
    assert {key: workers[key] for key in ("labels", "taints", "config")} == {
        key: fleet.file["pools"][1][key] for key in ("labels", "taints", "config")
    }
    assert groups[workers["group"]]["hosts"]["w2"] == {"ansible_host": fleet.host("w2").address}

    fleet.file, fleet.groups = file["rancher_cluster"], {name: list(group["hosts"]) for name, group in groups.items()}
    plan = fleet.create(adopt=True)["plan"]
    assert [(step["kind"], step["fields"]) for step in plan] == [("cluster", [])] * len(plan)
    at_rest(fleet)
