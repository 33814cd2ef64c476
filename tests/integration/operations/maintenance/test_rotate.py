import pytest

from tests.lab.rancher import releases
from tests.support.operations import three_servers
from tests.support.site import ids

BOTH = ("certificates", "encryption_keys")


@pytest.mark.parametrize("what", BOTH)
def test_it_rotates_once_a_day_unless_told_otherwise_and_create_leaves_that_alone(operator, what):
    preview = operator.run("rotate", what=what, check=True)
    assert operator.run("rotate", what=what)["plan"] == preview["plan"]
    operator.site.assert_unchanged(three_servers())
    operator.run("snapshot")
    mark, again = operator.rancher.mark(), operator.run("rotate", what=what)
    assert (again["changed"], ids(again, "warning"), operator.rancher.writes(mark)) == (
        False,
        ["rancher/already-done"],
        [],
    )
    operator.run("rotate", what=what, repeat=True)
    assert operator.events("rotated") == [what.replace("_", " ")] * 2
    assert len(operator.events("snapshot")) == (9 if what == "encryption_keys" else 3)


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
    named = result["findings"][0]["fix"].split()[-1].rstrip(".")
    operator.run("restore", snapshot=named, confirm=["prod"])
    assert (operator.events("restored"), operator.events("rotated")) == ([named], [])


def test_a_generation_in_the_overrides_is_not_fought_over(blank):
    blank.site.create(
        three_servers(rancher_overrides={"spec": {"rkeConfig": {"rotateCertificates": {"generation": 1}}}})
    )
    assert blank.refused("rotate", what="certificates") == ["rancher/operation-not-offered"]
