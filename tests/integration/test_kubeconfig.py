import pytest
import yaml

from tests.support.site import cluster_file, passed


@pytest.fixture
def fetch(site, tmp_path):
    site.create(cluster_file())

    def call(**params):
        return site.call("kubeconfig", name="prod", path=str(tmp_path / "kubeconfig"), **params)

    return call


def bearer(path):
    return yaml.safe_load(path.read_text())["users"][0]["user"]["token"]


def test_a_lost_file_gets_a_new_token_and_the_old_one_is_revoked(site, fetch, tmp_path):
    path = tmp_path / "kubeconfig"
    assert passed(fetch(check=True))["changed"]
    assert not path.exists()
    first = passed(fetch(diff=True))
    old = bearer(path)
    assert old.partition(":")[2] not in str(first)
    assert not passed(fetch())["changed"]

    path.unlink()
    assert passed(fetch())["revoked"] == [old.partition(":")[0]]
    assert site.rancher.get("v3/tokens", old.partition(":")[0]) is None
    assert bearer(path) != old


def test_an_expired_token_is_replaced(site, fetch, tmp_path):
    passed(fetch())
    old = bearer(tmp_path / "kubeconfig")
    site.rancher.expire_token(old)
    assert passed(fetch())["changed"]
    assert bearer(tmp_path / "kubeconfig") != old


def test_a_file_that_kubectl_has_saved_is_still_ours(fetch, tmp_path):
    path = tmp_path / "kubeconfig"
    passed(fetch())
    config = yaml.safe_load(path.read_text())
    config["contexts"][0]["context"]["namespace"] = "app"
    path.write_text(yaml.safe_dump(config))
    assert not passed(fetch())["changed"]
    assert "namespace: app" in path.read_text()


def test_someone_elses_file_is_not_overwritten(site, fetch, tmp_path):
    (tmp_path / "kubeconfig").write_text("users: [{name: me, user: {token: 'mine:1'}}]\n")
    mark = site.rancher.mark()
    assert "force" in fetch()["msg"]
    assert site.rancher.writes(since=mark) == []
    assert bearer(tmp_path / "kubeconfig") == "mine:1"
