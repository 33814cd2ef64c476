import pytest

from tests.support.journeys import without_waiting
from tests.support.operations import OLD, S3, Operator, three_servers
from tests.support.site import cluster_file, ids


@pytest.mark.parametrize("rancher", ["2.11", "2.15"], indirect=True)
def test_it_names_a_good_snapshot_that_cluster_info_lists(blank):
    blank.site.create(three_servers(kubernetes_version="", etcd=S3))
    assert (blank.run("snapshot", check=True)["changed"], blank.events("snapshot")) == (True, [])
    first, second = blank.run("snapshot"), blank.run("snapshot")
    assert sorted(each["storage"] for each in second["snapshots"]) == ["local"] * 3 + ["s3"] * 3
    assert second["snapshot"]["name"] in second["summary"]
    listed = blank.site.call("cluster_info", name="prod")["cluster"]["snapshots"]
    assert sorted(map(str, listed)) == sorted(map(str, first["snapshots"] + second["snapshots"]))
    assert {each["kubernetes_version"] for each in listed} == {blank.cluster["spec"]["kubernetesVersion"]}
    blank.site.assert_unchanged(three_servers(kubernetes_version="", etcd=S3))


def test_a_standard_user_may_on_a_cluster_that_is_not_ours(blank):
    token = blank.rancher.add_user()
    blank.site.create(three_servers(), rancher_token=token)
    blank.rancher.edit("clusters", "prod", {"metadata": {"annotations": {"drover.rancher/mark": None}}})
    before = blank.cluster["metadata"]["annotations"]
    assert blank.run("snapshot", rancher_token=token)["snapshot"]["kubernetes_version"] == OLD
    assert blank.cluster["metadata"]["annotations"] == before


@pytest.mark.parametrize("where", ["etcdSnapshotCreate", "s3"])
def test_a_failure_is_named_and_the_next_run_tries_anew(blank, where):
    blank.site.create(three_servers(etcd=S3))
    blank.rancher.fail_operation(where, "Access Denied")
    result = blank.attempt("snapshot")
    assert ids(result) == ["etcd/snapshot-failed"]
    assert ("Access Denied" if where == "s3" else "rancher-system-agent") in result["msg"]
    blank.rancher.fail_operation(where, None)
    assert all(each["good"] for each in blank.run("snapshot")["snapshots"])


def test_only_a_dead_etcd_node_stands_in_the_way(operator):
    operator.rancher.lose_node(operator.nodes("work")[0])
    operator.run("snapshot")
    operator.rancher.lose_node(operator.nodes("cp")[0])
    assert operator.refused("snapshot") == ["rancher/not-ready"]


def test_rke1_gets_a_snapshot_and_a_refusal_of_the_rest(site_211, monkeypatch):
    without_waiting(monkeypatch)
    site_211.rancher.pace = "request"
    site_211.create(cluster_file(distribution="rke1"))
    operator = Operator(site_211)
    assert [operator.run("snapshot")["snapshot"]["name"]] == operator.events("snapshot")
    others = {"restore": {"snapshot": "latest"}, "rotate": {"what": "certificates"}, "replace_node": {"node": "a"}}
    for module, params in others.items():
        assert operator.refused(module, **params) == ["rancher/operation-not-offered"]


def test_a_misspelt_cluster_is_named(operator):
    assert "Did you mean prod?" in operator.attempt("snapshot", name="prd")["msg"]
