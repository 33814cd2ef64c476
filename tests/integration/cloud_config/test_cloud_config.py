"""The cloud_config module."""

import json
import os

import pytest
import yaml

from tests.support.ansible import module, tasks
from tests.support.guest import DATA, LOGIN, RANCHEROS, SITE, own

ADDRESSES = {"rancher_url": "https://rancher.example.com/", "vcenter": "vcenter.example.com"}


@pytest.fixture(autouse=True)
def no_logins(monkeypatch):
    for name in ("RANCHER_URL", "VMWARE_HOST", "DROVER_PROXY_USERNAME", "DROVER_PROXY_PASSWORD"):
        monkeypatch.delenv(name, raising=False)


def cloud_config(cluster, **options):
    return module("cloud_config", cluster=cluster, site=SITE, **{**ADDRESSES, **options})


def test_without_dest_it_only_shows_the_masked_text():
    result = cloud_config(RANCHEROS)
    assert (result["changed"], result["findings"]) == (False, [])
    assert result["content"] == (DATA / "rancheros.cfg").read_text().replace(LOGIN, "svc-k8s:********")
    assert result["no_proxy"] == yaml.safe_load(result["content"])["rancher"]["network"]["no_proxy"]


def test_text_without_secrets_is_returned_whole(tmp_path):
    result = cloud_config({}, proxy_login=False, dest=str(tmp_path / "a"))
    assert result["content"] == (tmp_path / "a").read_text()
    assert "svc-k8s" not in result["content"]


def test_dest_is_private_and_written_once(tmp_path):
    dest = tmp_path / "new" / "user-data"
    assert cloud_config(RANCHEROS, dest=str(dest), check=True)["changed"]
    assert not dest.parent.exists()
    assert cloud_config(RANCHEROS, dest=str(dest))["changed"]
    assert dest.read_text() == (DATA / "rancheros.cfg").read_text()
    written = dest.stat()
    assert written.st_mode & 0o777 == 0o600
    assert not cloud_config(RANCHEROS, dest=str(dest))["changed"]
    assert dest.stat().st_ino == written.st_ino


@pytest.mark.parametrize("mode", ["0640", "640", 0o640, 640])
def test_another_mode_is_a_change(tmp_path, mode):
    dest = tmp_path / "user-data"
    cloud_config({}, dest=str(dest))
    assert cloud_config({}, dest=str(dest), mode=mode)["changed"]
    assert dest.stat().st_mode & 0o777 == 0o640


def test_the_diff_shows_the_change_but_neither_old_nor_new_secrets(tmp_path):
    def cluster(age):
        theirs = {"password": f"{age}-MARKER-1", "timezone": f"Etc/{age}"}
        return {"distribution": "rke1", "proxy": {"password": f"{age}%MARKER-2"}, **own(theirs)}

    dest = str(tmp_path / "user-data")
    cloud_config(cluster("old"), dest=dest)
    result = cloud_config(cluster("new"), dest=dest, diff=True, check=True)
    assert "MARKER" not in json.dumps(result)
    before, after = (set(result["diff"][side].splitlines()) for side in ("before", "after"))
    assert before ^ after == {"timezone: Etc/old", "timezone: Etc/new"}


def test_the_addresses_fall_back_to_the_environment(monkeypatch):
    monkeypatch.setenv("RANCHER_URL", "https://r.test:8443/v3")
    monkeypatch.setenv("VMWARE_HOST", "v.test")
    assert {"r.test", "v.test"} <= set(module("cloud_config", cluster=SITE)["no_proxy"].split(","))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_text(tmp_path, encoding):
    text = "runcmd:\n  - |\n    echo é\n    docker ps --format '{{.Names}}'\n"
    (tmp_path / "own.yml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    from_file = cloud_config({"guest": {"cloud_config_file": str(tmp_path / "own.yml")}})
    assert from_file["content"] == cloud_config(own(yaml.safe_load(text)))["content"]


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "own.yml")
    result = cloud_config({"guest": {"cloud_config_file": str(tmp_path / "own.yml")}})
    assert [finding["id"] for finding in result["findings"]] == ["spec/unreadable-file"]
    assert "is a pipe" in result["msg"]


def test_an_error_in_the_users_file_is_located_and_dest_is_kept(tmp_path):
    source, dest = tmp_path / "own.yml", tmp_path / "user-data"
    source.write_text("password: MARKER-1\nssh-authorized-keys: []\n")
    dest.write_text("earlier")
    result = cloud_config({"guest": {"cloud_config_file": str(source)}}, dest=str(dest))
    assert result["failed"]
    assert result["findings"][0]["where"] == f"{source}, line 2"
    assert "MARKER" not in json.dumps(result)
    assert dest.read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dest": "{}"}, "is not a regular file"),
        ({"dest": "{}/new/"}, "dest must name a file"),
        ({"dest": "{}/a", "mode": "u=rw"}, "mode must be an octal mode"),
        ({"rancher_url": "https://a b"}, "rancher_url: "),
        ({"vcenter": "v.test:port"}, "vcenter: "),
    ],
)
def test_bad_options_are_named(tmp_path, options, cause):
    result = cloud_config({}, **{name: value.format(tmp_path) for name, value in options.items()})
    assert result["failed"]
    assert cause in result["msg"]
    assert not list(tmp_path.iterdir())


def test_a_playbook_is_idempotent_and_shows_no_secret(tmp_path):
    (tmp_path / "own.yml").write_text("password: MARKER-1\nruncmd:\n  - docker ps --format '{{.Names}}'\n")
    cluster = {"proxy": {"password": "MARKER-2"}, "guest": {"cloud_config_file": str(tmp_path / "own.yml")}}
    task = {
        "drover.rancher.cloud_config": {"cluster": cluster, "site": SITE, "dest": str(tmp_path / "out"), **ADDRESSES}
    }
    run = tasks(tmp_path, [task, {**task, "register": "made"}, {"debug": {"var": "made.content"}}], "-vvv", "--diff")
    assert run.changed == 1
    assert "MARKER" not in run.output
    assert "{{.Names}}" in run.output
    assert all(word in (tmp_path / "out").read_text() for word in ("MARKER-1", "MARKER-2", "'{{.Names}}'"))
