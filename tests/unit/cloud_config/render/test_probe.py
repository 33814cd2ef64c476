"""The probe under each shell, on a scratch node whose curl and VMware Tools only keep a record."""

import os
import shutil
import subprocess

import pytest
import yaml

from plugins.module_utils._cloud_config.boot_report.script import LIFETIME
from plugins.module_utils._cloud_config.for_pools import guest_inputs
from plugins.module_utils._cloud_config.own.secrets import own_secrets
from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._cloud_config.render.extras import same_but_for_extras
from plugins.module_utils._cloud_config.vm_boot import Addressing, guestinfo, shared_settings
from plugins.module_utils._core.masking import Masker
from plugins.module_utils._guestinfo.boot_report import MAX_LENGTH, has_probe, read_report
from plugins.module_utils._spec.model import Endpoints, Guest
from tests.support import needs
from tests.support.guest import ENDPOINTS, LOGIN, RANCHEROS, SITE, Node, own, spec_of

OFF = {"guest": {"boot_report": False}}
TOOLS = "awk cat cut date echo grep head ls mkdir mv sed sh sort tail timeout tr xargs"
PROXY = f"http://{LOGIN}@proxy.example.com:8080"
CURL = """echo "$*" >> /run/arguments
echo "$https_proxy" >> /run/proxies
case $https_proxy in
  *@*) printf '000 407'; echo "curl: (56) no way through $https_proxy" >&2; exit 56 ;;
  *) printf '200 000' ;;
esac
"""
SECRETS = ("hunter2", "s3cr3t", "bcdfghjklmnpqrstvwxz2456789", "opensesame", "w%24rd", "svc-k8s", "letmein")
JOURNAL = """time="now" level=error msg="GET https://me:hunter2@rancher.test/v3?t=s3cr3t: \x1b[0m é refused"
level=fatal msg="as bcdfghjklmnpqrstvwxz2456789 with Password: opensesame"
level=error msg="$(touch /run/ran) `touch /run/ran` %s \\c"""


def script(cluster=None, endpoints=ENDPOINTS):
    commands = yaml.safe_load(render(spec_of(cluster or {}, SITE), endpoints))["bootcmd"]
    return next(filter(has_probe, commands))


def body(command):
    return command.split("END_OF_TEXT")[1].partition("\n")[2]


def scratch(tmp_path, shell, rounds, files=None):
    """`sleep` ends the probe after so many rounds, as systemd would."""
    node = Node(tmp_path, {"/etc/environment": f'HTTPS_PROXY="{PROXY}"\n', "/log/journal": JOURNAL, **(files or {})})
    program = needs.program(shell, f"install {shell}")
    for name in TOOLS.split():
        node.path(f"/bin/{name}").unlink(missing_ok=True)
        real = program if shell == "busybox" or name == "sh" else shutil.which(name)
        node.path(f"/bin/{name}").symlink_to(os.path.realpath(real))
    stand_ins = {
        "curl": CURL,
        "vmware-rpctool": 'printf "%s\\0" "$1" >> /run/posts',
        "journalctl": "cat /var/log/journal",
        "sleep": f'[ "$(grep -ac "^probe running" /run/posts)" -lt {rounds} ] || kill $PPID',
    }
    for name, text in stand_ins.items():
        node.write(f"/bin/{name}", f"#!/bin/sh\n{text}\n", 0o755)
    return node


def posts(node, text):
    node.run(text, mounts=f"mount --bind {node.root}/log /var/log")
    return [post.removeprefix("info-set guestinfo.drover.report ") for post in node.read("/run/posts").split("\0")[:-1]]


@pytest.mark.parametrize("shell", ["dash", "bash", "busybox"])
def test_it_posts_no_secret_and_tries_a_refused_login_once(tmp_path, shell):
    files = {
        "/log/cloud-init-output.log": "[ERROR]  letmein\n[ERROR]  000 received while testing " + "x " * 5000 + "\n",
        "/run/cloud-init/status.json": '  "(\'runcmd\', TypeError(\'letmein\'))"\n "stage": "modules-final"\n',
        "/etc/resolv.conf": "nameserver 10.0.0.2\nnameserver $(letmein)\nnameserver 127.0.0.53\n",
    }
    node = scratch(tmp_path, shell, 2, files)
    texts = posts(node, body(script()))
    reports = list(map(read_report, texts))
    assert [report.state for report in reports] == ["started", "running", "running", "ended"]
    last = reports[-1]
    assert {key: (each.route, each.status, each.tunnel) for key, each in last.requests.items()} == {
        "proxy": ("direct", 200, 0),
        "rancher": ("direct", 200, 0),
        "registry": ("login", 0, 407),
    }
    assert (last.stage, last.failed_modules, last.resolvers) == ("modules-final", ("runcmd",), ("10.0.0.2",))
    assert last.log[1] == 'level=error msg="GET https://rancher.test/v3 [0m  refused"'
    assert last.log[3] == JOURNAL.split("\n")[2]
    assert not node.path("/run/ran").exists()
    assert [secret for secret in SECRETS if secret in "".join(texts) + node.read("/run/arguments")] == []
    assert node.read("/run/proxies").split() == [PROXY]
    assert max(map(len, texts)) < MAX_LENGTH / 4


@pytest.mark.parametrize("prefix", ["", "export "])
def test_the_login_comes_from_ranchers_installer(tmp_path, prefix):
    files = {"/etc/environment": 'HTTPS_PROXY="http://proxy.example.com:8080"\n'}
    text = body(script()).replace("/usr/local/custom_script/", "/var/log/")
    waiting = scratch(tmp_path / "before", "dash", 1, files)
    assert read_report(posts(waiting, text)[-1]).requests["registry"].route == "no-login-yet"
    node = scratch(tmp_path / "after", "dash", 1, {**files, "/log/install.sh": f'{prefix}HTTPS_PROXY="{PROXY}"\n'})
    assert read_report(posts(node, text)[-1]).requests["registry"].route == "login"


def test_it_stops_by_itself(tmp_path):
    text = body(script()).replace(f"+ {LIFETIME}))", "+ 2))")
    assert read_report(posts(scratch(tmp_path, "dash", 10**6), text)[-1]).state == "ended"


def test_without_vmware_tools_it_asks_nobody(tmp_path):
    node = scratch(tmp_path, "dash", 0)
    node.path("/bin/vmware-rpctool").unlink()
    node.write("/bin/sleep", "#!/bin/sh\n", 0o755)
    node.run(f"(\n{body(script())}) || true")
    assert not node.path("/run/arguments").exists()


def test_shellcheck_finds_nothing():
    for text in (script(), body(script())):
        command = [needs.program("shellcheck", "install shellcheck"), "--shell=sh", "-"]
        assert subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout == ""


def test_it_is_small_and_neither_jinja_nor_masking_alters_it():
    text = script()
    assert len(text) < 6000
    assert not [mark for mark in ("{{", "{%", "{#") if mark in text]
    assert Masker().text(text) == text
    assert list(own_secrets(Guest(cloud_config={"bootcmd": [text]}))) == []


@pytest.mark.parametrize(
    ("cluster", "url", "wanted"),
    [
        ({}, "https://me:pw@R.test:8443/v3", "rancher=https://r.test:8443 rancher_route=direct"),
        ({"rancher": {"via_proxy": True}}, "r.test:443", "rancher=https://r.test rancher_route=proxy"),
        ({}, "https://[fd00::1]", "rancher='https://[fd00::1]'"),
        ({}, "", "rancher='' rancher_route=direct registry=https://registry-1.docker.io registry_route=proxy"),
        (
            {"registries": {"default": "r.test:5000"}, "proxy": {"no_proxy": "r.test"}},
            "",
            ":5000 registry_route=direct",
        ),
        ({"registries": {"mirrors": {"docker.io": "http://m.test/$(id)"}}}, "", "registry=http://m.test registry_r"),
        ({"distribution": "rke1"}, "", "ssh=needed users=docker"),
    ],
)
def test_what_it_is_told(cluster, url, wanted):
    assert wanted in body(script(cluster, Endpoints.from_urls(url, None))).partition("\n")[0]


@pytest.mark.parametrize("site", [None, SITE])
@pytest.mark.parametrize("commands", [[], ["(\necho mine\n) || true\n"], [["sync"]]])
def test_the_key_changes_the_probe_and_nothing_else(site, commands):
    on, off = (spec_of(own({"bootcmd": commands} if commands else {}, boot_report=key), site) for key in (True, False))
    texts = [render(spec, ENDPOINTS) for spec in (on, off)]
    assert list(map(has_probe, texts)) == [True, False]
    assert guest_inputs(on, ENDPOINTS, login=True) == guest_inputs(off, ENDPOINTS, login=True)
    # With commands of the user's own, too: only ours goes.
    assert same_but_for_extras(texts[0].strip(), texts[1])
    assert not same_but_for_extras(texts[0], render(spec_of(own({"bootcmd": ["other"]}), site), ENDPOINTS))


def test_rancheros_gets_none():
    assert not has_probe(render(spec_of(RANCHEROS, SITE), ENDPOINTS))


@pytest.mark.parametrize(("cluster", "mark"), [({}, "1"), (OFF, "")])
def test_a_clone_says_whether_it_has_one_and_drops_its_templates_report(cluster, mark):
    inherited = {"guestinfo.drover.report": "old", "drover.probe": "1"}
    network, settings = Addressing(("a",), ("",), ("",), ()), shared_settings(spec_of(cluster, SITE), ENDPOINTS)
    writes = guestinfo("db-1", "uuid", network, ["00:50:56:00:00:01"], settings, inherited)
    assert {key: writes[key] for key in inherited} == {"guestinfo.drover.report": "", "drover.probe": mark}
