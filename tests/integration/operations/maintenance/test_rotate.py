import pytest

from tests.lab.rancher import releases
from tests.support.operations import three_servers
from tests.support.site import ids

BOTH = ("certificates", "encryption_keys")


@pytest.mark.parametrize("what", BOTH)
def test_each_run_rotates_once_and_create_leaves_that_alone(operator, what):
    preview = operator.run("rotate", what=what, check=True)
    assert operator.run("rotate", what=what)["plan"] == preview["plan"]
    operator.site.assert_unchanged(three_servers())
    operator.run("rotate", what=what)
    assert operator.events("rotated") == [what.replace("_", " ")] * 2
    assert bool(operator.events("snapshot")) == (what == "encryption_keys")


def test_a_partial_rotation_from_the_ui_does_not_narrow_ours(operator):
    partial = {"rotateCertificates": {"generation": 4, "services": ["etcd"]}}
    operator.rancher.edit("clusters", "prod", {"spec": {"rkeConfig": partial}})
    operator.rancher.settle()
    operator.run("rotate", what="certificates")
    assert operator.cluster["spec"]["rkeConfig"]["rotateCertificates"] == {"generation": 5}


@pytest.mark.parametrize("what", BOTH)
def test_a_node_that_is_down_would_hang_it(operator, what):
    operator.rancher.lose_node(operator.nodes("work")[0])
    assert operator.refused("rotate", what=what) == ["rancher/not-ready"]


def test_keys_are_refused_where_there_are_none_or_the_release_cannot(blank, monkeypatch):
    file = three_servers(distribution="k3s", kubernetes_version="")
    blank.site.create(file)
    assert blank.refused("rotate", what="encryption_keys") == ["rancher/operation-not-offered"]
    blank.site.create(
        file | {"rancher_overrides": {"spec": {"rkeConfig": {"machineGlobalConfig": {"secrets-encryption": True}}}}}
    )
    blank.run("rotate", what="encryption_keys", check=True)
    monkeypatch.setattr(releases, "FEATURES", {})
    assert blank.refused("rotate", what="encryption_keys") == ["rancher/operation-not-offered"]


def test_a_failure_names_the_snapshot_to_go_back_to(operator):
    operator.rancher.fail_operation("rotateEncryptionKeys", "unable to rotate")
    result = operator.attempt("rotate", what="encryption_keys")
    assert ids(result) == ["rancher/rotation-failed"]
    assert any(each["metadata"]["name"] in result["msg"] for each in operator.rancher.objects("etcdsnapshots"))


def test_a_generation_in_the_overrides_is_not_fought_over(blank):
    blank.site.create(
        three_servers(rancher_overrides={"spec": {"rkeConfig": {"rotateCertificates": {"generation": 1}}}})
    )
    assert blank.refused("rotate", what="certificates") == ["rancher/operation-not-offered"]
