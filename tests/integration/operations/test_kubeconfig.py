import pytest
import yaml

from tests.support.site import cluster_file, passed

pytestmark = pytest.mark.usefixtures("quick_digests")


@pytest.fixture
def fetch(site, tmp_path):
    site.create(cluster_file())

    def call(file="kubeconfig", name="prod", **params):
        return site.call("kubeconfig", name=name, path=str(tmp_path / file), **params)

    return call


def bearer(path):
    return yaml.safe_load(path.read_text())["users"][0]["user"]["token"]


def is_valid(site, token):
    return site.rancher.get("v3/tokens", token.partition(":")[0]) is not None


def config_of(name, server="https://elsewhere.example.com/k8s/clusters/c-1"):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": server}}],
        "users": [{"name": name, "user": {"token": "theirs:1"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }


def test_a_token_is_minted_once_and_never_shown(site, fetch, tmp_path):
    path = tmp_path / "kubeconfig"
    assert passed(fetch(check=True))["changed"]
    assert list(tmp_path.iterdir()) == []
    first = passed(fetch(diff=True))
    assert bearer(path).partition(":")[2] not in str(first)
    mark = site.rancher.mark()
    assert not passed(fetch())["changed"]
    assert (site.rancher.writes(since=mark), list(tmp_path.iterdir())) == ([], [path])


def test_two_controllers_of_one_user_both_keep_working(site, fetch, tmp_path):
    path, other = tmp_path / "kubeconfig", tmp_path / "other"
    passed(fetch())
    path.rename(other)  # the second controller may well use the same path
    assert passed(fetch())["revoked"] == []
    assert [passed(fetch(file))["changed"] for file in (path, other)] == [False, False]
    mine, theirs = bearer(path), bearer(other)
    assert (is_valid(site, mine), is_valid(site, theirs)) == (True, True)

    passed(fetch(state="absent"))
    assert (is_valid(site, mine), is_valid(site, theirs), list(tmp_path.iterdir())) == (False, True, [other])
    site.destroy(cluster_file())
    assert not is_valid(site, theirs)


def test_an_expired_token_is_replaced_and_revoked(site, fetch, tmp_path):
    passed(fetch())
    old = bearer(tmp_path / "kubeconfig")
    site.rancher.expire_token(old)
    assert passed(fetch(check=True))["revoked"] == passed(fetch())["revoked"] == [old.partition(":")[0]]
    assert (is_valid(site, old), is_valid(site, bearer(tmp_path / "kubeconfig"))) == (False, True)


def test_other_clusters_in_the_file_stay(site, fetch, tmp_path):
    path, theirs = tmp_path / "kubeconfig", config_of("staging")
    passed(fetch())
    ours = yaml.safe_load(path.read_text())
    ours["clusters"][0]["cluster"]["proxy-url"] = "http://proxy.example.com:3128"
    both = theirs | {kind: ours[kind] + theirs[kind] for kind in ("clusters", "users", "contexts")}
    path.write_text('# drover.rancher kubeconfig for "prod"\n' + yaml.safe_dump(both))
    assert not passed(fetch())["changed"]

    site.rancher.expire_token(bearer(path))
    assert passed(fetch())["changed"]
    both["users"][0]["user"]["token"] = bearer(path)
    assert yaml.safe_load(path.read_text()) == both
    passed(fetch(state="absent"))
    assert yaml.safe_load(path.read_text()) == theirs
    assert not passed(fetch(state="absent"))["changed"]


def test_two_clusters_that_are_written_at_once_share_a_file(site, fetch, tmp_path):
    site.create(cluster_file(name="east"))
    site.rancher.faults.before(lambda request: passed(fetch(name="east")), method="POST", path="tokens")
    passed(fetch())
    assert [user["name"] for user in yaml.safe_load((tmp_path / "kubeconfig").read_text())["users"]] == ["east", "prod"]


@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_namesake_in_another_rancher_is_not_overwritten(site, fetch, tmp_path, state):
    text = '# drover.rancher kubeconfig for "prod"\n' + yaml.safe_dump(config_of("prod"))
    (tmp_path / "kubeconfig").write_text(text)
    mark = site.rancher.mark()
    assert "https://elsewhere.example.com" in fetch(state=state)["msg"]
    assert (site.rancher.writes(since=mark), (tmp_path / "kubeconfig").read_text()) == ([], text)
    assert passed(fetch(state=state, force=True))["changed"]


def test_a_token_that_the_user_made_is_neither_overwritten_nor_revoked(site, fetch, tmp_path):
    path = tmp_path / "kubeconfig"
    passed(fetch())
    path.write_text(path.read_text().replace(bearer(path), site.rancher.token))
    assert "force" in fetch()["msg"]
    assert passed(fetch(force=True))["revoked"] == []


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
