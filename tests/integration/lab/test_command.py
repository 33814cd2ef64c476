"""`python -m tests.lab`, and the servers that only it starts."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from tests.lab import processes, tools
from tests.lab.__main__ import provide_tools, start
from tests.support import needs
from tests.support.checkout import ROOT


@pytest.fixture
def lab(tmp_path):
    for name in ("nginx", "squid"):
        needs.program(name, f"install the package {name}")
    folder = tmp_path / "the lab"

    def run(*args):
        subprocess.run([sys.executable, "-m", "tests.lab", *args, "--dir", folder], cwd=ROOT, check=True)
        return folder

    yield run
    run("stop")


def sourced(folder):
    script = '. "$0" && python -c "import json, os; print(json.dumps(dict(os.environ)))"'
    return json.loads(subprocess.check_output(["/bin/sh", "-c", script, folder / "env"], env={"PATH": "/bin"}))


def get(url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, timeout=30, **options)


def version(env):
    login = {"Authorization": f"Bearer {env['RANCHER_TOKEN']}"}
    reply = get(f"{env['RANCHER_URL']}/v3/settings/server-version", headers=login, verify=env["RANCHER_CA_PATH"])
    return reply.json()["value"]


def recorded(folder):
    return json.loads((folder / "state.json").read_text())["processes"]


def test_starting_and_stopping_twice(lab):
    folder = lab("start")
    env, started = sourced(folder), recorded(folder)
    assert version(env) == "v2.15.0"
    assert Path(env["ANSIBLE_COLLECTIONS_PATH"], "ansible_collections/drover/rancher/galaxy.yml").exists()
    assert (folder / "env").stat().st_mode & 0o077 == 0
    lab("start", "--rancher", "2.11")
    assert (version(sourced(folder)), recorded(folder)) == ("v2.11.16", started)
    lab("stop")
    lab("stop")
    assert [pid for pid, since in started if processes.start_time(pid) == since] == []
    assert not (folder / "env").exists()


def test_stop_ends_orphans_but_not_a_process_that_took_over_an_id(lab):
    folder = lab("start")
    started = recorded(folder)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        os.kill(started[0][0], signal.SIGKILL)
        state = json.loads((folder / "state.json").read_text())
        state["processes"][0] = [stranger.pid, "long ago"]
        (folder / "state.json").write_text(json.dumps(state))
        lab("stop")
        assert stranger.poll() is None
    assert not Path(state["scratch"]).exists()
    assert [pid for pid, since in started if processes.start_time(pid) == since] == []


def test_the_lab_runs_without_any_of_its_programs(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "find", lambda name: None)
    folder = tmp_path / "the lab"
    folder.mkdir()
    start(folder, "2.15")
    env = sourced(folder)
    assert (version(env), env["LAB_MISSING"], "LAB_PROXY_URL" in env) == ("v2.15.0", "vcsim nginx squid", False)
    assert not processes.listening(int(env["VMWARE_PORT"]))


def test_missing_programs_are_named(monkeypatch, capsys):
    monkeypatch.setattr(tools, "find", lambda name: None)
    assert provide_tools() == ["vcsim", "nginx", "squid"]
    assert "install Go" in capsys.readouterr().out


def test_the_proxy_reaches_loopback_and_refuses_other_names(proxy, web):
    (web.root / "hello").write_text("hello")
    (web.root / "hello").chmod(0o644)
    port = urlsplit(web.url).port
    hosts = ("127.0.0.1", "localhost", "lab.invalid")
    replies = [get(f"http://{host}:{port}/hello", proxies={"http": proxy.url}) for host in hosts]
    # A name that Squid had tried to resolve would give 503.
    assert [reply.status_code for reply in replies] == [200, 200, 403]
    assert "lab-proxy" in replies[0].headers["Via"]
