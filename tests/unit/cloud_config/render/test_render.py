"""What the rendered cloud-config says, and how the user's own is merged in."""

import base64
import json

import jsonschema
import pytest
import yaml

from plugins.module_utils._cloud_config.lint.run import lint
from plugins.module_utils._cloud_config.own.secrets import user_secrets
from plugins.module_utils._cloud_config.render.cloud_config import first_boot_needs_login, render
from plugins.module_utils._cloud_config.render.findings import guest_findings
from plugins.module_utils._core.errors import Refused
from plugins.module_utils._core.masking import Masker
from tests.support import needs
from tests.support.guest import CA, DATA, ENDPOINTS, KEY, LOGIN, OTHER_KEY, RANCHEROS, SITE, own, settings_of, spec_of

OWN = {"packages": ["nfs-common"], "runcmd": ["docker ps --format '{{.Names}}'"]}
GOLDEN = {
    "rke2": (own({"runcmd": OWN["runcmd"]}, ssh_user="ops"), False),
    "rke1": ({"distribution": "rke1", **own(OWN)}, True),
    "rancheros": (RANCHEROS, True),
}
CLONED = {"vms": [{"name": "db-1"}]}


def golden(name):
    cluster, login = GOLDEN[name]
    return render(spec_of(cluster, SITE), ENDPOINTS, login=login)


def ids(cluster, site=None):
    return [(found.id, found.severity) for found in guest_findings(spec_of(cluster, site))]


def files(settings):
    return {file["path"]: file for file in settings["write_files"]}


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_file(name):
    assert golden(name) == (DATA / f"{name}.cfg").read_text()


@pytest.mark.parametrize("name", GOLDEN)
def test_our_lint_finds_nothing(name):
    assert lint(golden(name), "rancheros" if name == "rancheros" else "cloud-init", merged_by_rancher=True) == []


@pytest.mark.parametrize("login", [True, False])
@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
@pytest.mark.parametrize("site", [None, SITE])
def test_upstreams_strict_schema(distribution, site, login):
    schema = json.loads(needs.shared("data/cloud-init/schema-cloud-config-v1.json").read_text())
    settings = settings_of({"distribution": distribution, **own(OWN, ssh_user="ops")}, site, login)
    jsonschema.Draft4Validator(schema).validate(settings)


def test_upstreams_examples_merge_without_losing_a_key():
    merged = 0
    for path in sorted(needs.shared("data/cloud-init/examples").iterdir()):
        text = path.read_text()
        if text.startswith("#cloud-config\n") and "error" not in dict(map(reversed, ids(own(text)))):
            given = {key for key, value in (yaml.safe_load(text) or {}).items() if value is not None}
            assert given <= set(settings_of(own(text))), path.name
            merged += 1
    assert merged > 20


@pytest.mark.parametrize("cluster", [{}, {"distribution": "k3s"}, {"distribution": "rke1"}, RANCHEROS])
def test_the_login_is_there_only_on_request(cluster):
    spec = spec_of(cluster, SITE)
    assert f"http://{LOGIN}@proxy.example.com:8080" in render(spec, ENDPOINTS)
    without = render(spec, ENDPOINTS, login=False)
    assert "svc-k8s" not in without
    assert "w%24rd" not in without
    assert "http://proxy.example.com:8080" in without


def test_a_percent_sign_survives_systemd():
    drop_in = files(settings_of({"distribution": "rke1"}, SITE))["/etc/systemd/system/docker.service.d/http-proxy.conf"]
    assert f'"HTTPS_PROXY=http://{LOGIN.replace("%", "%%")}@' in drop_in["content"]
    assert drop_in["permissions"] == "0600"


def test_no_service_file_has_a_lower_case_address_without_the_login():
    written = files(settings_of({}, SITE, login=False))
    for service in ("rke2-server", "rke2-agent", "rancher-system-agent"):
        assert "HTTPS_PROXY=" in written[f"/etc/default/{service}"]["content"]
        assert "https_proxy=" not in written[f"/etc/default/{service}"]["content"]


def test_rancheros_without_settings_is_still_a_mapping():
    assert settings_of(RANCHEROS) == {}


def test_rancheros_ntp_does_not_wait_for_the_hosts_entry():
    settings = settings_of({"hosts": {"ntp.example.com": "172.16.0.9"}, **RANCHEROS}, SITE)
    assert files(settings)["/etc/ntp.conf"]["content"].startswith("server 172.16.0.9 iburst\n")


def test_rancheros_joins_the_users_exceptions():
    theirs = {"rancher": {"network": {"no_proxy": "localhost, lab.test", "dns": {"nameservers": ["172.16.0.2"]}}}}
    network = settings_of(own(theirs, flavor="rancheros"), SITE)["rancher"]["network"]
    assert network["no_proxy"].endswith(",vcenter.example.com,lab.test")
    assert network["dns"] == {"nameservers": ["172.16.0.2"]}


@pytest.mark.parametrize(
    ("guest", "users", "top_level"),
    [
        ({}, ["default"], [KEY]),
        ({"cloud_config": {"users": ["ann"]}}, ["default", "ann"], [KEY]),
        (
            {"cloud_config": {"users": ["default"], "ssh_authorized_keys": [OTHER_KEY, KEY]}},
            ["default"],
            [KEY, OTHER_KEY],
        ),
        ({"ssh_user": "root"}, ["default"], [KEY]),
        (
            {"ssh_user": "ann", "cloud_config": {"users": [{"name": "ann", "ssh_authorized_keys": [OTHER_KEY]}]}},
            [{"name": "ann", "ssh_authorized_keys": [KEY, OTHER_KEY]}],
            None,
        ),
    ],
)
def test_who_gets_the_keys(guest, users, top_level):
    settings = settings_of({"guest": guest}, SITE)
    assert (settings["users"], settings.get("ssh_authorized_keys")) == (users, top_level)
    assert settings.get("disable_root", True) == (guest.get("ssh_user") != "root")


def test_a_default_user_that_was_dropped_on_purpose_stays_dropped():
    assert settings_of(own({"users": [{"name": "ann"}]}))["users"] == [{"name": "ann"}]


def test_ours_come_first_and_repeated_commands_are_kept():
    settings = settings_of(own({"runcmd": ["sync", "sync"], "bootcmd": ["sync"], "ntp": {"servers": ["b.test"]}}), SITE)
    assert settings["runcmd"][0].startswith("export HTTP_PROXY=")
    assert settings["runcmd"][-2:] == ["sync", "sync"]
    assert settings["bootcmd"][-2:] == [settings["runcmd"][0], "sync"]
    assert settings["ntp"] == {"enabled": True, "servers": ["ntp.example.com", "b.test"]}


def test_our_cas_outlive_the_removal_of_the_defaults():
    assert settings_of(own({"ca_certs": {"remove_defaults": True}}), SITE)["ca_certs"]["trusted"] == [CA]


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("users: ann, default", "users", ["ann", "default"]),
        ("users: {bob: false, default: true, ann: {uid: 7}}", "users", [{"name": "ann", "uid": 7}, "default"]),
        ("users:", "users", ["default"]),
        ("groups:\n  ops:", "groups", ["ops"]),
        ("groups: ops,dev", "groups", ["ops", "dev"]),
        ("groups: {ops: [root], dev: []}", "groups", ["dev", {"ops": ["root"]}]),
        ("users: [{name: ann, lock_passwd: no}]", "users", [{"name": "ann", "lock_passwd": False}]),
        ("users: [{name: a, expiredate: 2030-01-31}]", "users", [{"name": "a", "expiredate": "2030-01-31"}]),
        (f"ssh_authorized_keys: [{KEY}]", "users", ["default"]),
    ],
)
def test_shapes_that_rancher_breaks_are_mended(text, key, value):
    assert settings_of(own(text))[key] == value
    assert not [name for name, _severity in ids(own(text)) if name.startswith(("rancher/", "ssh/"))]


@pytest.mark.parametrize("flavor", ["cloud-init", "rancheros"])
@pytest.mark.parametrize(
    ("typed", "mode"), [("0644", "0644"), ("644", "0644"), ("0755", "0755"), ("400", "0400"), ("0770", "0770")]
)
def test_modes_are_quoted(flavor, typed, mode):
    text = f"write_files: [{{path: /etc/a, content: a, permissions: {typed}}}]"
    assert files(settings_of(own(text, flavor=flavor)))["/etc/a"]["permissions"] == mode
    assert ids(own(text, flavor=flavor)) == []


@pytest.mark.parametrize(
    "content",
    [
        "  indented\nfirst line\n",
        "\nblank first line\n",
        "\ta\nb",
        "=",
        "<<",
        "2026-02-30",
        "2026-01-01T10:00:00",
        "0x" + "A" * 40,
    ],
)
def test_content_that_ranchers_yaml_would_garble_is_encoded(content):
    file = files(settings_of(own({"write_files": [{"path": "/etc/a", "content": content}]})))["/etc/a"]
    assert (file["encoding"], base64.b64decode(file["content"]).decode()) == ("b64", content)


def test_binary_content_is_kept():
    file = files(settings_of(own("write_files: [{path: /etc/a, content: !!binary /wAB}]")))["/etc/a"]
    assert (file["encoding"], file["content"]) == ("b64", "/wAB")


def test_commands_that_ranchers_yaml_would_garble_are_respelt():
    settings = settings_of(own({"runcmd": [["test", "a b", "=", "c"], "\n  sync\n  sync\n"]}))
    assert settings["runcmd"][-2:] == ["test 'a b' = c", "sync\n  sync\n"]


@pytest.mark.parametrize(
    ("cluster", "finding"),
    [
        (own("#!/bin/sh\necho hi\n"), "cloud-config/not-mergeable"),
        (own("## template: jinja\n#cloud-config\nfqdn: '{{ v1.local_hostname }}'\n"), "cloud-config/not-mergeable"),
        (own("a: !!set {b}"), "cloud-config/not-mergeable"),
        (own("runcmd: [a\n"), "cloud-config/syntax"),
        (own("- a\n"), "cloud-config/wrong-type"),
        (own("runcmd: [a]\nruncmd: [b]\n"), "cloud-config/duplicate-key"),
        (own("packages: [a]\n---\nruncmd: [b]\n"), "cloud-config/several-documents"),
        (own({"runcmd": ["reboot"]}), "rancher/runcmd-stops"),
        (own("groups:\n- docker:"), "cloud-config/empty-value"),
        (own({"runcmd": "sync"}), "cloud-config/wrong-type"),
        (own({"users": [{"name": "docker", "ssh_authorized_keys": [KEY]}]}), "rancher/docker-user"),
        (own({"final_message": " a\nb"}), "rancher/garbled-text"),
        (own({"write_files": [{"path": "/a", "content": "a", "permissions": 611}]}), "cloud-config/permissions"),
        (own({"ntp": {"enabled": False}}), "cloud-config/conflict"),
        (own({"write_files": [{"path": "/etc//environment", "content": "A=b"}]}), "cloud-config/conflict"),
        (own({"write_files": [{"path": "/etc/default/rke2-agent", "content": "A=b"}]}), "cloud-config/conflict"),
        (own({"rancher": {"network": {"http_proxy": "http://b.test:1"}}}, flavor="rancheros"), "cloud-config/conflict"),
        ({"guest": {"ssh_user": "docker"}}, "ssh/reserved-user"),
    ],
)
def test_what_cannot_be_merged_is_refused(cluster, finding):
    with pytest.raises(Refused) as refusal:
        settings_of(cluster, SITE)
    assert (finding, "error") in [(found.id, found.severity) for found in refusal.value.findings]


def test_appending_to_a_file_that_we_edit_is_no_conflict():
    assert ids(own({"write_files": [{"path": "/etc/environment", "content": "A=b\n", "append": True}]}), SITE) == []


def test_the_users_apt_proxy_wins_with_a_warning():
    cluster = own({"apt": {"http_proxy": "http://cache.test:3142", "https_proxy": "http://cache.test:3142"}})
    assert ids(cluster, SITE) == [("cloud-config/own-apt-proxy", "warning")]
    assert not [path for path in files(settings_of(cluster, SITE)) if path.startswith("/etc/apt")]


def test_a_copy_of_the_proxy_password_is_pointed_out():
    cluster = own({"runcmd": [f"curl -x http://{LOGIN}@proxy.example.com:8080 https://a.test"]})
    assert ("cloud-config/holds-proxy-login", "warning") in ids(cluster, SITE)


@pytest.mark.parametrize(
    ("cloud_config", "where"),
    [
        ("#cloud-config\npackages: [a]\nruncmds: [b]\n", "guest.cloud_config, line 3"),
        ("\ufeffpackages: [a]\r\nruncmds: [b]\r\n", "guest.cloud_config, line 2"),
        ({"packages": ["a"], "runcmd": ["sync", "exit"]}, "guest.cloud_config.runcmd"),
    ],
)
def test_a_finding_points_into_what_the_user_wrote(cloud_config, where):
    assert [found.where for found in guest_findings(spec_of(own(cloud_config)))] == [where]


@pytest.mark.parametrize(
    ("cluster", "needed"),
    [
        ({}, False),
        ({"rancher": {"via_proxy": True}}, False),
        ({"distribution": "rke1"}, True),
        ({"distribution": "rke1", "proxy": {"username": "", "password": ""}}, False),
        (own({"packages": ["jq"]}), True),
        (
            own({"package_update": False, "runcmd": ["sysctl --system", "rm /etc/apt/x", "systemctl stop apt-daily"]}),
            False,
        ),
        (own({"runcmd": [["/usr/bin/curl", "-O", "a.test"]]}), True),
        (own({"bootcmd": ["dnf -y install jq"]}), True),
        (own({"runcmd": ["sh /opt/go.sh"], "write_files": [{"path": "/opt/go.sh", "content": "wget a"}]}), True),
        (own({"write_files": [{"path": "/etc/motd", "content": "See https://wiki.test"}]}), False),
        (own({"packages": ["jq"]}, proxy_login="never"), False),
        (own({}, proxy_login="always"), True),
    ],
)
def test_when_first_boot_needs_the_login(cluster, needed):
    assert first_boot_needs_login(spec_of(cluster, SITE)) is needed


SECRETS = [
    {"users": [{"name": "a", "plain_text_passwd": 'é "MARKER" \\', "lock_passwd": False}]},
    {"users": [{"name": "a", "hashed_passwd": "$6$salt$MARKER"}]},
    {"chpasswd": {"list": "root:MARKER1\nann:MARKER2\n"}},
    {"chpasswd": {"users": [{"name": "a", "password": "MARKER", "type": "text"}]}},
    {"ssh_keys": {"ed25519_private": "first\nMARKER\n"}},
    {"ubuntu_pro": {"token": "MARKER"}},
    {"rh_subscription": {"activation-key": "MARKER", "org": "1"}},
    {"write_files": [{"path": "/a", "permissions": 0o600, "content": "one\n\n  MARKER\n"}]},
    {"write_files": [{"path": "/a", "permissions": "0400", "content": "a MARKER line\n" * 700}]},
    {"write_files": [{"path": "/a", "encoding": "b64", "content": "MARKERxx"}]},
    {"write_files": [{"path": "/a", "content": "user: a\napi_key: 'MARKER two'\n"}]},
    {"runcmd": ["DB_PASSWORD=MARKER1 join", ["join", "--token", "MARKER2"], "curl -u a:MARKER3 https://b:MARKER4@c"]},
    {"runcmd": ["echo 'root:MARKER1' | chpasswd", ["curl", "-H", "Authorization: Bearer MARKER2", "a.test"]]},
]


@pytest.mark.parametrize("spell", [dict, yaml.safe_dump])
@pytest.mark.parametrize("cloud_config", SECRETS)
def test_the_users_secrets_can_be_masked(cloud_config, spell):
    spec, masker = spec_of(own(spell(cloud_config))), Masker()
    masker.add(*user_secrets(spec))
    text = render(spec, ENDPOINTS)
    assert "MARKER" in text
    assert "MARKER" not in masker.text(text)
    assert masker.text(text).count("********") <= text.count("MARKER")


def test_secrets_are_found_in_text_that_is_not_yaml():
    assert "hunter22" in user_secrets(spec_of(own("password: hunter22\n  oops: [")))


@pytest.mark.parametrize(
    ("guest", "expected"),
    [
        ({"ssh_user": "admin"}, ["guest.ssh_user"]),
        ({"ssh_user": "ops", "cloud_config": {"groups": ["ops"]}}, ["guest.ssh_user"]),
        ({"ssh_user": "admin", "cloud_config": {"users": [{"name": "admin"}]}}, ["guest.cloud_config.users"]),
        ({"ssh_user": "admin", "cloud_config": {"users": [{"name": "admin", "primary_group": "admin"}]}}, []),
        ({"ssh_user": "ops"}, []),
    ],
)
def test_an_ssh_user_that_useradd_would_refuse_is_pointed_out(guest, expected):
    findings = guest_findings(spec_of({"guest": {"ssh_authorized_keys": [KEY], **guest}}))
    assert [(found.id, found.severity, found.where) for found in findings] == [
        ("cloud-config/user-not-created", "warning", where) for where in expected
    ]


@pytest.mark.parametrize(
    ("pool", "text", "expected"),
    [
        ({"count": 1}, "groups: [docker]\nusers: [{name: docker}]", []),
        (CLONED, "groups: [docker]\nusers: [{name: docker}]", [("cloud-config/user-not-created", "error")]),
        (CLONED, "runcmd: [echo AllowUsers ops >> /etc/ssh/sshd_config]", []),
    ],
)
def test_ranchers_user_counts_only_where_rancher_makes_the_vms(pool, text, expected):
    assert ids({"pools": [{"name": "all", "roles": ["worker"], **pool}], **own(text)}) == expected


def test_a_key_repeated_with_the_same_value_is_no_error_because_rancher_gets_it_once():
    cluster = own("timezone: UTC\ntimezone: UTC\n")
    assert ids(cluster) == [("cloud-config/duplicate-key", "warning")]
    assert settings_of(cluster)["timezone"] == "UTC"


@pytest.mark.parametrize("cloud_config", ["users:\n  ann:\n", {"users": {"ann": None}}])
def test_a_user_that_is_left_out_for_having_no_settings_is_pointed_out(cloud_config):
    (found,) = guest_findings(spec_of(own(cloud_config)))
    assert (found.id, found.severity) == ("cloud-config/empty-value", "warning")
    assert "ann" in found.message
