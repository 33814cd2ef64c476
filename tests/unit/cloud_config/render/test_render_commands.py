"""Runs the rendered commands with a real shell."""

import configparser

import pytest

from tests.support.ansible import module
from tests.support.guest import CA, LOGIN, RANCHEROS, SITE, Node, own, script_of, settings_of

PROXY = f"http://{LOGIN}@proxy.example.com:8080"
ENTRY = "172.16.1.245 rancher.example.com\n"
TEMPLATE = "/etc/cloud/templates/hosts.debian.tmpl"
AGENT = "/etc/systemd/system/rancher-system-agent.env"
DEBIAN = {
    "/etc/os-release": "ID=debian\n",
    "/etc/environment": 'PATH="/usr/bin"\n',
    TEMPLATE: "## template:jinja\n127.0.1.1 {{fqdn}} {{hostname}}\n",
}
RHEL = {
    "/etc/os-release": "ID=rhel\n",
    "/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\nproxy=http://old.test:1\n\n[local]\nname=Local\n",
    "/etc/pki/ca-trust/source/anchors/README": "",
}
SUSE = {
    "/etc/os-release": "ID=sles\n",
    "/etc/zypp/zypp.conf": "",
    "/etc/sysconfig/proxy": 'PROXY_ENABLED="no"\nFTP_PROXY=""\n',
    "/etc/pki/trust/anchors/README": "",
}


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("family", "anchors", "update"),
    [
        (DEBIAN, "/usr/local/share/ca-certificates", "update-ca-certificates "),
        (RHEL, "/etc/pki/ca-trust/source/anchors", "update-ca-trust "),
        (SUSE, "/etc/pki/trust/anchors", "update-ca-certificates "),
    ],
)
def test_every_family_is_ready_before_packages_and_a_second_run_adds_nothing(tmp_path, shell, family, anchors, update):
    node, settings = Node(tmp_path, family, shell), settings_of({}, SITE)
    assert node.run(script_of(settings["bootcmd"])).stderr == ""
    assert node.read(f"{anchors}/drover-ca-1.crt") == CA
    assert [call.partition("-q")[0] for call in node.calls] == [update, "timeout 5 systemd-run "]
    assert node.read("/etc/hosts").count(ENTRY) == 1
    assert node.run('. /etc/environment; echo "$https_proxy"').stdout == f"{PROXY}\n"
    for path, text in family.items():
        assert set(text.splitlines()) <= set(node.read(path).splitlines())
    for path in ("/etc/dnf/dnf.conf", "/etc/sysconfig/proxy"):
        assert node.path(path).exists() == (path in family)

    node.first_boot(settings)
    once = node.snapshot()
    node.first_boot(settings)
    assert node.snapshot() == once


def test_dnf_gets_the_proxy_in_its_main_section(tmp_path):
    node, parser = Node(tmp_path, RHEL), configparser.RawConfigParser(strict=False)
    node.first_boot(settings_of({}, SITE))
    parser.read_string(node.read("/etc/dnf/dnf.conf"))
    assert dict(parser["main"]) == {"gpgcheck": "1", "proxy": PROXY}
    assert dict(parser["local"]) == {"name": "Local"}
    assert node.path("/etc/dnf/dnf.conf").stat().st_mode & 0o777 == 0o600


def test_zypper_gets_the_proxy_switched_on(tmp_path):
    node = Node(tmp_path, SUSE)
    node.first_boot(settings_of({}, SITE))
    assert node.run('. /etc/sysconfig/proxy; echo "$PROXY_ENABLED $HTTPS_PROXY"').stdout == f"yes {PROXY}\n"


def test_a_stale_address_no_longer_wins_and_other_names_stay(tmp_path):
    hosts = "127.0.0.1 localhost\n10.0.0.1 git Rancher.example.com # old\nfd00::1 rancher.example.com\n10.0.0.2 db"
    node = Node(tmp_path, {**DEBIAN, "/etc/hosts": hosts})
    for _boot in range(2):
        node.first_boot(settings_of({}, SITE))
    assert [line for line in node.read("/etc/hosts").splitlines() if not line.startswith("#")] == [
        *("127.0.0.1 localhost", "10.0.0.1 git", "fd00::1 rancher.example.com", "10.0.0.2 db", ENTRY.strip())
    ]
    assert node.read(TEMPLATE).startswith(DEBIAN[TEMPLATE])
    assert node.read(TEMPLATE).count(ENTRY) == 1


def test_a_block_without_its_end_costs_no_line(tmp_path):
    node = Node(tmp_path, {"/etc/environment": "# BEGIN drover.rancher proxy v1\nLANG=C\n"})
    for _boot in range(2):
        node.first_boot(settings_of({}, SITE))
    assert "LANG=C\n" in node.read("/etc/environment")


@pytest.mark.parametrize("family", [DEBIAN, RHEL, SUSE])
def test_the_node_modules_take_over_and_a_reboot_leaves_their_work(tmp_path, family):
    node, settings = Node(tmp_path, family), settings_of({}, SITE)
    node.first_boot(settings)
    assert not module("node_hosts", root=str(tmp_path), entries=SITE["hosts"])["changed"]
    assert module("node_hosts", root=str(tmp_path), state="absent")["changed"]
    assert module("node_proxy", root=str(tmp_path), state="absent")["changed"]
    node.run(script_of(settings["bootcmd"]))
    assert not [path for path, data in node.snapshot().items() if b"example.com" in data]
    assert {path: node.read(path) for path in family} == family


def test_offload_is_switched_off_on_vmxnet3_only(tmp_path):
    node = Node(tmp_path, {"/sys/class/net/lo/mtu": ""})
    for nic, driver in (("ens192", "vmxnet3"), ("ens33", "e1000")):
        node.path(f"/sys/class/net/{nic}/device").mkdir(parents=True)
        node.path(f"/sys/class/net/{nic}/device/driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
    node.first_boot(settings_of({}))
    assert [call for call in node.calls if call.startswith("ethtool")] == [
        "ethtool -K ens192 tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off"
    ]
    assert "systemctl reload NetworkManager" in node.calls


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_the_installer_runs_with_the_proxy_although_all_our_commands_fail(tmp_path, distribution):
    node = Node(tmp_path, DEBIAN)
    for name in (*node.LOGGED, "awk"):
        node.path(f"/bin/{name}").unlink()
    settings = settings_of({"distribution": distribution, **own({"runcmd": ["echo '{{.Names}} $HOME'"]})}, SITE)
    printed = node.first_boot(settings, installer="sh -c 'echo $http_proxy $HTTPS_PROXY'")
    assert printed == f"{{{{.Names}}}} $HOME\n{PROXY} {PROXY}\n"
    assert node.read("/etc/hosts") == "127.0.0.1 localhost\n"


def test_the_systems_files_follow_the_agents_login(tmp_path):
    cluster = {"proxy": {"https": "proxy.example.com:80"}}
    node = Node(tmp_path / "without", {**DEBIAN, **RHEL, **SUSE})
    node.first_boot(settings_of(cluster, SITE, login=False))
    assert "systemctl enable --now drover-proxy-login.path" in node.calls
    for login in ("old:one", LOGIN):
        node.write(
            AGENT,
            f"HTTP_PROXY=http://{login}@proxy.example.com:8080\nHTTPS_PROXY=http://{login}@proxy.example.com:80\n",
        )
        assert node.run("sh /etc/drover/proxy-login.sh").stderr == ""

    expected = Node(tmp_path / "with", {**DEBIAN, **RHEL, **SUSE})
    expected.first_boot(settings_of(cluster, SITE))
    paths = [path.removeprefix(str(expected.root)) for path in expected.snapshot() if "/etc/default/" not in path]
    assert {path: (node.read(path), node.path(path).stat().st_mode) for path in paths} == {
        path: (expected.read(path), expected.path(path).stat().st_mode) for path in paths
    }


@pytest.mark.parametrize(
    "value", ["http://proxy.example.com:8080", "http://a:b@other.test:8080", "http://a:&,@proxy.example.com:8080"]
)
def test_a_login_that_is_not_ours_is_not_copied(tmp_path, value):
    node = Node(tmp_path, {AGENT: f"HTTP_PROXY={value}\n"})
    node.first_boot(settings_of({}, SITE, login=False))
    before = node.snapshot()
    node.run("sh /etc/drover/proxy-login.sh")
    assert node.snapshot() == before


def test_rancheros_edits_its_bind_mounts_at_every_boot_without_duplicates(tmp_path):
    bundles = ["/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/ca-certificates.crt.rancher"]
    node = Node(tmp_path, {"/real-hosts": "127.0.1.1 rancher\n", **dict.fromkeys(bundles, "shipped\n")})
    for address in ("172.16.1.9", "172.16.1.245", "172.16.1.245"):
        settings = settings_of({"hosts": {"rancher.example.com": address}, **RANCHEROS}, SITE)
        node.write_files(settings)
        for command in settings["runcmd"]:
            assert node.run(command, mounts=f"mount --bind {tmp_path}/real-hosts /etc/hosts").stderr == ""
    entries = [line for line in node.read("/real-hosts").splitlines() if not line.startswith("#")]
    assert entries == ["127.0.1.1 rancher", ENTRY.strip()]
    for bundle in bundles:
        assert node.read(bundle).startswith("shipped\n")
        assert node.read(bundle).count(CA) == 1
