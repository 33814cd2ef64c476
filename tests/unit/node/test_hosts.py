import json

import jinja2
import pytest

from plugins.module_utils._node.hosts_file import MARKERS, hosts_block
from tests.support.ansible import module
from tests.support.trees import plant, settings, snapshot

BEGIN, END = f"{MARKERS.begin}\n", f"{MARKERS.end}\n"
TEMPLATE = "/etc/cloud/templates/hosts.debian.tmpl"
MANAGED = {"/etc/cloud/cloud.cfg.d/90.cfg": "manage_etc_hosts: True\n"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "hosts"


def hosts(path, entries=None, **options):
    result = module("node_hosts", path=str(path), entries=entries, **options)
    assert not result.get("failed"), result
    return result


def test_the_stored_form_never_changes(path):
    path.write_text("10.0.0.1 rancher git\n10.0.0.3 rancher")
    hosts(path, {"rancher": "10.0.0.2"})
    assert path.read_text() == (
        "# drover.rancher hosts v1 replaced 481333bf: 10.0.0.1 rancher git\n"
        "10.0.0.1 git\n"
        "# drover.rancher hosts v1 disabled: 10.0.0.3 rancher\n"
        "# BEGIN drover.rancher hosts v1\n"
        "# undo: newline\n"
        "10.0.0.2 rancher\n"
        "# END drover.rancher hosts v1\n"
    )


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (b"10.0.0.1\tRancher.Test  git # caf\xe9\r\n", ["10.0.0.1  git # caf\ufffd"]),
        (b"\xef\xbb\xbf10.0.0.1 git rancher.test.", ["10.0.0.1 git"]),
        (b"fd00::1 rancher.test\n", []),
        (b"10.0.0.1 my.rancher.test # rancher.test\n", ["10.0.0.1 my.rancher.test # rancher.test"]),
    ],
)
def test_a_foreign_line_loses_only_our_name(path, text, left):
    path.write_bytes(text)
    hosts(path, {" RANCHER.test ": "10.0.0.2"})
    assert [line for line in settings(path) if not line.startswith("\ufeff#")] == [*left, "10.0.0.2 rancher.test"]
    hosts(path, state="absent")
    assert path.read_bytes() == text


def test_what_the_file_already_says_is_not_repeated(path):
    path.write_text("FD00:0::2 rancher.test git\n127.0.0.1 localhost\n::1 localhost\n")
    assert not hosts(path, {"rancher.test": "[fd00::2]", "localhost": "127.0.0.1"})["changed"]


def test_changing_adding_and_removing(path):
    hosts(path, {"a": "10.0.0.1", "b": "10.0.0.2"})
    assert hosts(path, {"a": ["10.0.0.9", "FD00::9"]})["removed"] == ["b"]
    hosts(path, {"c": "10.0.0.3"}, exclusive=False)
    assert settings(path) == ["10.0.0.9 a", "fd00::9 a", "10.0.0.3 c"]
    assert not hosts(path, {}, state="absent")["changed"]
    assert hosts(path, {"A": None}, state="absent")["removed"] == ["a"]
    assert settings(path) == ["10.0.0.3 c"]
    hosts(path, {})
    assert not path.exists()


def test_check_mode_and_diff(path):
    path.write_text(hosts_block({"a": "10.0.0.1"}))
    result = hosts(path, {"a": "fd00::2"}, check=True, diff=True)
    assert result["changed"]
    assert [(diff["before"], diff["after"]) for diff in result["diff"]] == [("10.0.0.1 a\n", "fd00::2 a\n")]
    assert settings(path) == ["10.0.0.1 a"]


def test_later_edits_by_others_stand(path):
    path.write_text("10.0.0.1 a git")
    hosts(path, {"a": "10.0.0.2"})
    path.write_text(path.read_text() + "10.0.0.7 new\n")
    assert not hosts(path, {"a": "10.0.0.2"})["changed"]
    path.write_text(path.read_text().replace("\n10.0.0.1 git", "\n10.0.0.5 git"))
    assert "was edited" in json.dumps(hosts(path, state="absent")["warnings"])
    assert path.read_text() == "# 10.0.0.1 a git\n10.0.0.5 git\n10.0.0.7 new\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{BEGIN}10.0.0.1 a\n", "line 1: the block has no end"),
        (f"10.0.0.1 a\n{END}", "line 2: the block has no start"),
        (f"{BEGIN}10.0.0.1 a\n{BEGIN}{END}", "line 1: the block has no end"),
        (f"{BEGIN}{END}{BEGIN}{END}", "line 3: this mark follows a complete block"),
        (f"{BEGIN}{END}".replace("v1", "v2"), "another release"),
        (f"{BEGIN}# undo: ???\n{END}", "line 2: the note"),
        (f"# {MARKERS.name} replaced: 10.0.0.1 a\n", "line 1: the mark on this line is damaged"),
        ("1\0.\0", "UTF-16"),
    ],
)
@pytest.mark.parametrize("state", ["present", "absent"])
def test_damage_is_named_and_nothing_is_lost(path, text, cause, state):
    path.write_text(text)
    assert cause in module("node_hosts", path=str(path), entries={"a": "10.0.0.2"}, state=state)["msg"]
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"10.0.0.1": "a"}, "The name comes first"),
        ({"a": "10.0.0.256"}, "is not an IP address"),
        ({"a b": "10.0.0.1"}, "is not a host name"),
        ({"a\n10.6.6.6 b": "10.0.0.1"}, "one line"),
        ({"a": "10.0.0.1", "A": "10.0.0.2"}, "listed twice"),
        ({"a": []}, "no address"),
        ({"localhost": "10.0.0.1"}, "must stay a loopback"),
    ],
)
def test_bad_entries(path, entries, cause):
    assert cause in module("node_hosts", path=str(path), entries=entries)["msg"]
    assert not path.exists()


def test_a_mistyped_folder_is_not_made(tmp_path):
    assert "does not exist" in module("node_hosts", path=f"{tmp_path}/ect/hosts", entries={})["msg"]


@pytest.mark.parametrize(
    "sign", [MANAGED, {"/etc/hosts": "# Your system has configured 'manage_etc_hosts' as True.\n"}]
)
def test_entries_survive_cloud_init(tmp_path, sign):
    template = "## template:jinja\n127.0.1.1 {{fqdn}} {{hostname}}\n10.0.0.1 a git\n"
    before = snapshot(plant(tmp_path, {TEMPLATE: template, "/etc/hosts": "", **sign}))
    assert hosts("/etc/hosts", {"a": "10.0.0.2"}, root=str(tmp_path))["files"] == ["/etc/hosts", TEMPLATE]
    booted = jinja2.Template((tmp_path / TEMPLATE[1:]).read_text()).render(fqdn="n.test", hostname="n")
    assert [line for line in booted.splitlines() if line[0] != "#"] == [
        "127.0.1.1 n.test n",
        "10.0.0.1 git",
        "10.0.0.2 a",
    ]
    hosts("/etc/hosts", state="absent", root=str(tmp_path))
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("template", "edited"), [("127.0.0.1 localhost\n", False), (hosts_block({"a": "::2"}), True)])
def test_an_unused_template_is_edited_only_if_it_has_our_block(tmp_path, template, edited):
    plant(tmp_path, {TEMPLATE: template, "/etc/cloud/cloud.cfg": "manage_etc_hosts: localhost\n"})
    assert (TEMPLATE in hosts("/etc/hosts", {"a": "10.0.0.2"}, root=str(tmp_path))["files"]) == edited


@pytest.mark.parametrize(("files", "warning"), [({}, "will be lost"), ({TEMPLATE: ""}, "own name wins then: node1")])
def test_what_cannot_survive_a_boot_is_said(tmp_path, files, warning):
    plant(tmp_path, {**MANAGED, "/etc/hosts": "127.0.1.1 node1\n", **files})
    assert warning in json.dumps(hosts("/etc/hosts", {"node1": "10.0.0.2"}, root=str(tmp_path))["warnings"])


def test_a_generated_file_at_another_path_warns(path):
    path.write_text("# Your system has configured 'manage_etc_hosts' as True.\n")
    assert "Give root instead of path" in json.dumps(hosts(path, {"a": "10.0.0.2"})["warnings"])


def test_dnsmasq_needs_a_restart(tmp_path):
    plant(tmp_path, {"/lib/systemd/system/dnsmasq.service": ""})
    runs = [hosts("/etc/hosts", {"a": "10.0.0.2"}, root=str(tmp_path))["restart_services"] for _ in range(2)]
    assert runs == [["dnsmasq"], []]


def test_lines_that_end_in_a_bare_cr_are_refused(path):
    text = b"127.0.0.1 localhost\r10.0.0.1 rancher git\r"
    path.write_bytes(text)
    assert "bare CR" in module("node_hosts", path=str(path), entries={"rancher": "10.0.0.2"})["msg"]
    assert path.read_bytes() == text
