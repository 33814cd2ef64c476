import configparser
import json
import re

import pytest

from plugins.module_utils._node.machine import Machine
from plugins.module_utils._node.proxy.files import CONSUMERS, MARKERS, PROFILE, proxy_files
from tests.support.ansible import module
from tests.support.trees import mode, plant, settings, snapshot

URL = "http://proxy.test:8080"
LOGIN = {"username": "CORP\\svc", "password": 'p@ss "w0rd" 100% $HOME'}
LOGIN_URL = "http://CORP%5Csvc:p%40ss%20%22w0rd%22%20100%25%20%24HOME@proxy.test:8080"
APT = "/etc/apt/apt.conf.d/95drover-proxy"
DNF = "/etc/dnf/dnf.conf"
SYSCONFIG = "/etc/sysconfig/proxy"
DOCKER = "/etc/systemd/system/docker.service.d/http-proxy.conf"
AGENT = "/etc/systemd/system/rancher-system-agent.env"
SERVICES = ["docker", "containerd", "rke2-server", "rke2-agent", "k3s", "k3s-agent", "rancher-system-agent"]


def proxy(root, **options):
    result = module("node_proxy", **{"root": str(root), "http": URL, **options})
    assert not result.get("failed"), result
    return result


def refusal(root, **options):
    before = snapshot(root)
    result = module("node_proxy", **{"root": str(root), "http": URL, **options})
    assert result["failed"]
    assert snapshot(root) == before
    return result["msg"]


@pytest.mark.parametrize(("family", "manager"), [("debian", APT), ("rhel", DNF), ("suse", SYSCONFIG)])
def test_preview_run_rerun_and_undo(tmp_path, family, manager):
    before = snapshot(plant(tmp_path, family=family))
    preview = proxy(tmp_path, check=True, diff=True, **LOGIN)
    assert snapshot(tmp_path) == before
    done = proxy(tmp_path, diff=True, **LOGIN)
    assert (preview["files"], preview["diff"]) == (done["files"], done["diff"])
    assert {APT, DNF, SYSCONFIG} & set(done["files"]) == {manager}
    assert len(done["files"]) == 13
    assert (done["restart_services"], done["daemon_reload"]) == (SERVICES, True)
    again = proxy(tmp_path, **LOGIN)
    assert (again["changed"], again["restart_services"], again["daemon_reload"]) == (False, [], False)
    assert proxy(tmp_path, state="absent")["restart_services"] == SERVICES
    assert snapshot(tmp_path) == before
    assert not proxy(tmp_path, state="absent")["changed"]


@pytest.mark.parametrize(
    ("files", "managers", "warns"),
    [
        ({"/etc/os-release": "\ufeffID='sle-micro'\r\n"}, ["sysconfig"], False),
        ({"/etc/os-release": "ID=pop\nID_LIKE='ubuntu debian'", DNF: ""}, ["apt"], False),
        ({"/usr/lib/os-release": "ID=ol\n"}, ["dnf"], False),
        ({DNF: "[main]\n"}, ["dnf"], False),
        ({"/etc/os-release": "ID=alpine\n"}, [], True),
        ({}, ["apt"], True),
    ],
)
def test_family(tmp_path, files, managers, warns):
    result = proxy(plant(tmp_path, files, family=None))
    assert [name for name in result["consumers"] if name in ("apt", "dnf", "sysconfig")] == managers
    assert (f"{tmp_path} is not recognisably" in json.dumps(result.get("warnings"))) == warns


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (None, "localhost,127.0.0.1"),
        (" Corp.test , .svc;10.*\r\n", "localhost,127.0.0.1,corp.test,.svc,10.0.0.0/8"),
        (["*.corp.test", "a.test:443,127.0.0.1", None, "::1"], "localhost,corp.test,a.test,127.0.0.1,::1"),
    ],
)
def test_no_proxy_as_typed(tmp_path, typed, written):
    proxy(plant(tmp_path), http=" Proxy.test:8080/ ", no_proxy=typed)
    assert {f'no_proxy="{written}"', f'HTTPS_PROXY="{URL}"'} <= set(settings(tmp_path / "etc/environment"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"http": ""}, "Give the proxy's address"),
        ({"http": "socks5://proxy.test"}, "http: Only http"),
        ({"https": "proxy.test:8080\nX=1"}, "https: This must be one line"),
        ({"no_proxy": "$(reboot)"}, "no_proxy: No client understands"),
        ({"no_proxy": {"a": 1}}, "no_proxy: This must be text"),
        ({"no_proxy": [f"host{n}.corp.test" for n in range(500)]}, "longer than 8000"),
        ({"password": "alone"}, "no user name"),
        ({"username": "svc", "password": 1.10}, "Put it in quotes"),
        ({"consumers": []}, "The list is empty"),
    ],
)
def test_bad_input(tmp_path, options, cause):
    assert cause in refusal(plant(tmp_path), **options)


def test_root_must_be_a_folder(tmp_path):
    assert "is not a folder" in module("node_proxy", http=URL, root=str(tmp_path / "typo"))["msg"]


@pytest.mark.parametrize(
    ("path", "text", "left"),
    [
        ("/etc/environment", 'A=1\nexport Http_Proxy="x"\nno_proxy="a,\nb"\nB=2', ["A=1", "B=2"]),
        ("/etc/environment", 'no_proxy="unclosed\nB=2\n', ["B=2"]),
        ("/etc/sysconfig/rke2-server", "NO_PROXY=a,\\\n b\nRKE2_DEBUG=1", ["RKE2_DEBUG=1"]),
        (DOCKER, '[Service]\nEnvironment="HTTP_PROXY=x" "A=1 2"\n', ["[Service]", 'Environment="A=1 2"']),
        (DOCKER.replace("http-", ""), "Environment=A=1 \\\r\n no_proxy=x\r\n", ["Environment=A=1"]),
        ("/etc/apt/apt.conf", 'Acquire {\nhttp { Proxy "http://x"; };\n};\n', ["Acquire {", "http {  };", "};"]),
        ("/etc/apt/apt.conf.d/proxy.conf", 'acquire::HTTP::proxy "x";\nA "1";\n', ['A "1";']),
        ("/etc/apt/apt.conf.d/99x", 'Acquire::http::Proxy::a.test "x";', ['Acquire::http::Proxy::a.test "x";']),
    ],
)
def test_foreign_settings_are_set_aside_and_restored(tmp_path, path, text, left):
    before = snapshot(plant(tmp_path, {path: text}))
    proxy(tmp_path)
    foreign = (tmp_path / path[1:]).read_text().partition(MARKERS.begin)[0]
    assert [line for line in foreign.splitlines() if not line.startswith("#")] == left
    assert not proxy(tmp_path)["changed"]
    proxy(tmp_path, state="absent")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "text", ["", "[main]\nproxy = http://old\nproxy_password=x\n\n[own]\nproxy=_none_\n", "[main]"]
)
def test_dnf_gets_it_in_main(tmp_path, text):
    plant(tmp_path, {DNF: text}, "rhel")
    (tmp_path / "etc/yum.conf").symlink_to("dnf/dnf.conf")
    before = snapshot(tmp_path)
    proxy(tmp_path, **LOGIN)
    config = configparser.ConfigParser(interpolation=None)
    config.read(tmp_path / "etc/yum.conf")
    assert dict(config["main"]) == {"proxy": LOGIN_URL}
    assert config.get("own", "proxy", fallback="_none_") == "_none_"
    proxy(tmp_path, state="absent")
    assert snapshot(tmp_path) == before


def test_yum_alone(tmp_path):
    files = proxy(plant(tmp_path, {"/etc/yum.conf": "[main]\n"}, "rhel"), consumers=["dnf"])["files"]
    assert files == ["/etc/yum.conf"]


def test_modes_follow_the_password(tmp_path):
    plant(tmp_path, {DNF: "[main]\n", "/etc/environment": ""}, "rhel")
    (tmp_path / "etc/environment").chmod(0o664)
    files = proxy(tmp_path, **LOGIN)["files"]
    wider = {path: mode(tmp_path / path[1:]) for path in files if mode(tmp_path / path[1:]) != 0o600}
    assert wider == {"/etc/environment": 0o664}
    proxy(tmp_path)
    assert (mode(tmp_path / DNF[1:]), mode(tmp_path / PROFILE[1:])) == (0o644, 0o644)
    assert (holders(tmp_path), list(tmp_path.rglob("*.env")), list(tmp_path.rglob(".curlrc"))) == ({}, [], [])


def holders(root):
    return {
        f"/{path.relative_to(root)}": mode(path)
        for path in root.rglob("*")
        if path.is_file() and "w0rd" in path.read_text()
    }


@pytest.mark.parametrize("family", ["debian", "rhel", "suse"])
def test_root_alone_can_read_the_password(tmp_path, family):
    proxy(plant(tmp_path, family=family), **LOGIN)
    assert set(holders(tmp_path).values()) == {0o600}
    assert DOCKER not in holders(tmp_path)  # systemd would tell anyone
    assert f'https_proxy="{URL}"' in settings(tmp_path / "etc/environment")


@pytest.mark.parametrize(("consumer", "others"), [("environment", {PROFILE}), ("sysconfig", set())])
def test_root_keeps_the_login_of_a_file_that_all_read(tmp_path, consumer, others):
    proxy(plant(tmp_path), consumers=[consumer], **LOGIN)
    assert set(holders(tmp_path)) == {"/root/.curlrc", *others}


def test_a_password_that_all_could_read_is_hidden_without_a_restart(tmp_path):
    files = [
        file
        for file in proxy_files(LOGIN_URL, LOGIN_URL, "localhost,127.0.0.1")
        if file.consumer not in ("dnf", "sysconfig")
    ]
    plant(tmp_path, {file.path: file.content for file in files})
    for file in files:
        (tmp_path / file.path[1:]).chmod(file.mode)
    result = proxy(tmp_path, **LOGIN)
    assert (set(holders(tmp_path).values()), result["restart_services"], result["daemon_reload"]) == ({0o600}, [], True)
    assert not proxy(tmp_path, **LOGIN)["changed"]
    assert proxy(tmp_path, username="svc", password="new")["restart_services"] == SERVICES


def test_programs_that_we_start_get_the_login_back(tmp_path, monkeypatch):
    proxy(plant(tmp_path), **LOGIN)
    monkeypatch.setenv("https_proxy", URL)
    monkeypatch.setenv("http_proxy", "http://other.test:3128")
    given = {}
    Machine(lambda words, environ_update, **_: given.update(environ_update) or (0, "", ""), tmp_path).run("true")
    assert (given["https_proxy"], given.get("http_proxy")) == (LOGIN_URL, None)


def test_a_widened_mode_is_narrowed_without_a_restart(tmp_path):
    proxy(plant(tmp_path), **LOGIN)
    (tmp_path / "etc/default/k3s").chmod(0o644)
    result = proxy(tmp_path, **LOGIN)
    assert (result["files"], result["restart_services"]) == (["/etc/default/k3s"], [])
    assert mode(tmp_path / "etc/default/k3s") == 0o600


def test_no_secret_is_shown(tmp_path):
    foreign = {
        "/etc/environment": 'AWS=hidden1\nhttp_proxy="u:hidden2 hidden3@old:1"\nno_proxy=http://u@x:hidden4/@old\n',
        DNF: "[main]\nproxy_password = hidden5\n",
        DOCKER: '[Service]\nEnvironment="HTTP_PROXY=http://u:hidden6@old" "DB=hidden7"\n',
        "/etc/default/k3s": "HTTP_PROXY=http://u:hidden8\\\nhidden9@old\n",
    }
    plant(tmp_path, foreign, "rhel")
    first = proxy(tmp_path, diff=True, http="svc:hidden first@proxy.test:8080")
    second = proxy(tmp_path, diff=True, username="svc", password="hidden%second")
    assert 'HTTP_PROXY="http://svc:********@proxy.test:8080"' in first["diff"][1]["after"]
    assert all(diff["before"] != diff["after"] for diff in second["diff"])
    shown = [first, second, proxy(tmp_path, diff=True, state="absent"), refusal(tmp_path, http="u:hidden@bad host")]
    assert "hidden" not in json.dumps(shown)


def test_the_diff_shows_all_that_we_write(tmp_path):
    options = {"no_proxy": "::1,.svc,10.0.0.0/8", "https": "[fd00::1]:3128", "consumers": list(CONSUMERS), **LOGIN}
    for diff in proxy(plant(tmp_path), diff=True, **options)["diff"]:
        written = (tmp_path / diff["after_header"][1:]).read_text()
        assert diff["after"].partition("(mode")[0] == re.sub(r'svc:[^@"]+', "svc:********", written)


def test_consumers_narrow_and_folders_go_with_their_last_file(tmp_path):
    before = snapshot(plant(tmp_path))
    proxy(tmp_path, consumers=["docker"])
    assert proxy(tmp_path, consumers=["docker", "containerd", "k3s"])["restart_services"][0] == "containerd"
    assert proxy(tmp_path, consumers=["containerd", "k3s"])["files"] == [DOCKER]
    assert proxy(tmp_path, consumers=["k3s"], state="absent")["restart_services"] == ["k3s", "k3s-agent"]
    proxy(tmp_path, state="absent")
    assert snapshot(tmp_path) == before


def test_lines_added_to_our_files_outlive_them(tmp_path):
    proxy(plant(tmp_path))
    drop_in, k3s = tmp_path / DOCKER[1:], tmp_path / "etc/default/k3s"
    drop_in.write_text(drop_in.read_text() + "LimitNOFILE=9\n")
    assert not proxy(tmp_path)["changed"]
    k3s.write_text(k3s.read_text().replace("# END", "K3S_DEBUG=1\n# END"))
    proxy(tmp_path, state="absent")
    assert (drop_in.read_text(), k3s.read_text()) == ("[Service]\nLimitNOFILE=9\n", "K3S_DEBUG=1\n")


def test_a_damaged_last_file_stops_the_first_write(tmp_path):
    plant(tmp_path, {"/etc/default/rancher-system-agent": f"A=1\n{MARKERS.begin}\nB=2\n"})
    for state in ("present", "absent"):
        assert "/etc/default/rancher-system-agent, line 2: the block has no end" in refusal(tmp_path, state=state)


def test_installed_services_and_files_that_win(tmp_path):
    files = {
        "/usr/local/lib/systemd/system/rke2-server.service": "",
        "/etc/systemd/system/rancher-system-agent.env": "HTTP_PROXY=http://old:1\n",
        "/etc/systemd/system/k3s.service.env": f"HTTP_PROXY='{URL}'\n",
        "/etc/docker/daemon.json": '{"proxies": {"http-proxy": "http://old:1"}}',
        "/etc/apt/apt.conf.d/30auto": 'Acquire::http::Proxy-Auto-Detect "/bin/x";',
    }
    result = proxy(plant(tmp_path, files))
    assert result["restart_installed"] == ["rke2-server"]
    assert set(result["overridden_by"]) == {path for path in list(files)[1:] if "k3s" not in path}
    assert all((tmp_path / path[1:]).read_text() == text for path, text in files.items())


def test_a_proxy_that_goes_leaves_the_agents_own_file_too(tmp_path):
    files = {AGENT: f"HTTP_PROXY={LOGIN_URL}\nhttps_proxy={LOGIN_URL}\nNO_PROXY=.svc\nPATH=/opt/bin\n"}
    plant(tmp_path, {**files, "/etc/systemd/system/rancher-system-agent.service": ""})
    agent = tmp_path / AGENT[1:]
    agent.chmod(0o600)
    proxy(tmp_path, **LOGIN)
    preview = proxy(tmp_path, state="absent", check=True, diff=True)
    assert (AGENT in preview["files"], agent.read_text()) == (True, files[AGENT])
    assert "w0rd" not in json.dumps(preview)
    assert proxy(tmp_path, state="absent")["restart_installed"] == ["rancher-system-agent"]
    assert (agent.read_text(), agent.stat().st_mode & 0o777) == ("PATH=/opt/bin\n", 0o600)
    assert not proxy(tmp_path, state="absent")["changed"]


def test_so_does_one_of_two_proxies(tmp_path):
    plant(tmp_path, {AGENT: f"HTTP_PROXY={URL}\nHTTPS_PROXY={URL}\nNO_PROXY=.svc\n"})
    proxy(tmp_path)
    proxy(tmp_path, http="", https=URL)
    assert (tmp_path / AGENT[1:]).read_text() == f"HTTPS_PROXY={URL}\nNO_PROXY=.svc\n"


@pytest.mark.parametrize(("url", "was_ours"), [(URL, False), ("http://other.test:3128", True)])
def test_an_agents_proxy_that_we_never_set_stays(tmp_path, url, was_ours):
    before = snapshot(plant(tmp_path, {AGENT: f"HTTP_PROXY={url}\nNO_PROXY=.svc\n"}))
    if was_ours:
        proxy(tmp_path)
    proxy(tmp_path, state="absent")
    assert snapshot(tmp_path) == before


def test_a_line_too_long_for_old_pam_env_warns(tmp_path):
    result = proxy(plant(tmp_path), no_proxy=[f"host{n}.corp.test" for n in range(70)])
    assert "pam_env" in json.dumps(result["warnings"])


def test_what_cloud_config_wrote_is_taken_over(tmp_path):
    no_proxy = "localhost,127.0.0.1,10.43.0.0/16,.svc"
    files = [file for file in proxy_files(URL, URL, no_proxy) if file.consumer not in ("dnf", "sysconfig")]
    sudoers = MARKERS.block(["# undo: created", 'Defaults env_keep += "http_proxy"'])
    plant(tmp_path, {"/etc/sudoers.d/drover-proxy": sudoers, **{file.path: file.content for file in files}})
    assert not proxy(tmp_path, no_proxy=no_proxy)["changed"]
    proxy(tmp_path, state="absent")
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"os-release", "environment"}
