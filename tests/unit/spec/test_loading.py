import pytest

from plugins.module_utils._core.documents import MAX_TEXT
from plugins.module_utils._core.errors import Refused
from plugins.module_utils._core.masking import Masker
from plugins.module_utils._spec.cluster_file import load_cluster, load_identity
from plugins.module_utils._spec.user_files import with_files_inlined
from tests.unit.spec.files import SECRET, file_with

TEXT = "#cloud-config\nruncmd: ['docker ps --format {{.Names}} # \u00e4']\n"
NAMED = {"guest.cloud_config_file": " own.yml\r"}


def through_the_filter(cluster, site, folder):
    return load_cluster(cluster, site, Masker(), folders=[str(folder)]).guest.cloud_config


def through_the_action(cluster, site, folder):
    layers = (with_files_inlined(layer, [str(folder)]) for layer in (cluster, site))
    return load_cluster(*layers, Masker()).guest.cloud_config


both_ways = pytest.mark.parametrize("load", [through_the_filter, through_the_action])


@both_ways
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_cloud_config_file_as_windows_saves_it(tmp_path, load, encoding):
    (tmp_path / "own.yml").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert load(file_with(NAMED), None, tmp_path) == TEXT


@both_ways
def test_the_clusters_cloud_config_wins_whichever_way_each_is_given(tmp_path, load):
    (tmp_path / "own.yml").write_text(TEXT, encoding="utf-8")
    inline = {"guest.cloud_config": {"timezone": "UTC"}}
    assert load(file_with(NAMED), file_with(inline), tmp_path) == TEXT
    assert load(file_with(inline), file_with(NAMED), tmp_path) == {"timezone": "UTC"}


@both_ways
@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("other.yml", b"", "No such file"),
        ("own\0.yml", b"", "control characters"),
        ("own.yml", TEXT.encode("latin-1"), r"UTF-8 \(line 2\)"),
        ("own.yml", b"#" * (MAX_TEXT + 1), "larger than 2 MiB"),
    ],
    ids=["missing", "no name", "latin-1", "large"],
)
def test_an_unusable_cloud_config_file(tmp_path, load, name, content, says):
    (tmp_path / "own.yml").write_bytes(content)
    with pytest.raises(Refused, match=f"guest.cloud_config_file: .*{says}"):
        load(file_with({"guest.cloud_config_file": name}), None, tmp_path)


def test_secrets_are_known_even_if_the_file_is_refused(monkeypatch):
    monkeypatch.setenv("DROVER_PROXY_PASSWORD", "from-the-environment")
    masker = Masker()
    with pytest.raises(Refused):
        load_cluster({"proxy": "me:in-the-url@a:port"}, {"etcd": {"s3": {"secret_key": SECRET}}}, masker)
    assert masker.text(f"{SECRET} in-the-url from-the-environment") == "******** ******** ********"


def test_a_file_that_contains_itself_is_refused():
    cluster = file_with()
    cluster["rancher_overrides"] = cluster
    with pytest.raises(Refused, match="nested"):
        load_cluster(cluster, None, Masker())


def test_removing_a_cluster_needs_only_its_name():
    spec = load_identity({"name": "prod", "pools": "junk"}, {"guest": {"server": "files1", "ntp": {}}}, Masker())
    assert (spec.name, spec.guest.server) == ("prod", "files1")
    with pytest.raises(Refused, match="no name"):
        load_identity({"pools": []}, None, Masker())
