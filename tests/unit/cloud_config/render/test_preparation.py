"""What a VM that Rancher makes gets in place of the role `node`, and how first boot reaches the site's mirrors."""

import itertools
import re

import pytest

from plugins.module_utils._core.errors import DroverError
from plugins.module_utils._node import system_files
from plugins.module_utils._node.needs import needs
from plugins.module_utils._spec import ports
from plugins.module_utils._spec.distributions import DISTRIBUTIONS
from tests.support.ansible import module
from tests.support.guest import SITE, Node, own, script_of, settings_of, spec_of

APPARMOR = {system_files.APPARMOR_SWITCH: "Y\n"}
IPV6 = {"network": {"pod_cidr": "fd00:42::/56", "service_cidr": "fd00:43::/112"}}
CORPORATE = {"proxy": {"no_proxy": ["corp.example"]}}


def booted(tmp_path, cluster, programs=(), files=(), site=None, login=True):
    node = Node(tmp_path, dict(files))
    for name in ("firewall-offline-cmd", "modprobe", "sysctl", *programs):
        node.add_program(name)
    node.first_boot(settings_of(cluster, site, login))
    return node


@pytest.mark.parametrize("cluster", [{}, IPV6, {"distribution": "k3s"}, {"distribution": "rke1"}])
def test_the_kernel_and_the_programs_are_those_of_the_role(tmp_path, cluster):
    node, wanted = booted(tmp_path, cluster), needs(spec_of(cluster), None)
    assert "net.ipv4.conf.all.forwarding = 1\n" in node.read("/etc/sysctl.d/zz-drover.conf")
    assert not module("node_system", root=str(tmp_path), parts=["kernel"], sysctls=wanted["sysctls"])["changed"]
    assert {"modprobe -a overlay br_netfilter", "sysctl -qep /etc/sysctl.d/zz-drover.conf"} <= set(node.calls)
    assert "systemctl disable --now nm-cloud-setup.service" in node.calls
    assert list(spec_of(cluster).distribution.programs) == wanted["programs"]


@pytest.mark.parametrize(
    ("programs", "files", "installed"),
    [
        (["dnf", "yum", "curl"], {}, ["dnf install -y iptables"]),
        (["zypper", "curl"], APPARMOR, ["zypper --non-interactive install --no-recommends iptables apparmor-parser"]),
        (["zypper", "curl", "iptables", "apparmor_parser"], APPARMOR, []),
    ],
)
def test_what_the_template_lacks_is_installed(tmp_path, programs, files, installed):
    calls = booted(tmp_path, {}, programs, files).calls
    assert [call.removeprefix("timeout 600 ") for call in calls if " install " in call] == installed


def test_it_is_tried_again_once_the_proxys_login_has_arrived(tmp_path):
    node = booted(tmp_path, {}, ["dnf", "curl"], site=SITE, login=False)
    command = node.read("/etc/systemd/system/drover-proxy-login.service.d/then.conf").partition("ExecStart=-/bin/")[2]
    node.write("/bin/timeout", '#!/bin/sh\necho "$* $no_proxy"\n', 0o755)
    assert re.fullmatch(r"600 dnf install -y iptables localhost,\S+,vcenter.example.com\n", node.run(command).stdout)


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_firewalld_is_opened_for_whatever_the_cluster_may_come_to_send(tmp_path, distribution):
    calls = " ".join(booted(tmp_path, {"distribution": distribution}).calls)
    opened = {
        (protocol, port)
        for first, last, protocol in re.findall(r"--add-port=(\d+)-?(\d*)/(\w+)", calls)
        for port in range(int(first), int(last or first) + 1)
    }
    judged = 0
    for cni, encryption, ranges in itertools.product(
        DISTRIBUTIONS[distribution].cnis, (False, True), ({}, IPV6["network"])
    ):
        try:
            spec = spec_of({"distribution": distribution, "network": {"cni": cni, "encryption": encryption, **ranges}})
        except DroverError:
            continue
        judged += 1
        for traffic in ports.needed(spec):
            assert {(traffic.protocol, port) for port in traffic.ports} <= opened, traffic
            if traffic.protocol in (ports.IPIP, ports.ESP):
                assert f"--add-protocol={ports.PROTOCOL_NUMBERS[traffic.protocol]} " in calls
    assert judged > 1


@pytest.mark.parametrize(
    ("cluster", "files"),
    [
        ({}, {"/etc/firewalld/zones/nodes.xml": '<port port="10250" protocol="tcp"/>'}),
        ({}, {"/etc/firewalld/zones/trusted.xml": '<source address="172.16.0.0/21"/>'}),
        (own({"runcmd": ["firewall-cmd --add-port=6443/tcp"]}), {}),
        ({"pools": [{"name": "db", "roles": "worker", "vms": [{"name": "db-1"}]}]}, {}),
    ],
)
def test_a_firewall_that_someone_else_sets_up_is_not_widened(tmp_path, cluster, files):
    assert [call for call in booted(tmp_path, cluster, ["firewall-cmd"], files).calls if "offline" in call] == []


def test_apt_reaches_the_mirrors_under_no_proxy_directly():
    apt = {
        "primary": [{"arches": ["default"], "uri": "http://mirror.corp.example/ubuntu"}],
        "sources": {
            "a": {"source": "deb https://172.16.0.9:8443 $RELEASE main"},
            "b": {"source": "deb http://b.test /"},
        },
    }
    written = [{"path": "/etc/apt/sources.list.d/c.sources", "content": "URIs: https://c.corp.example\nSuites: /\n"}]
    files = settings_of({**CORPORATE, **own({"apt": apt, "write_files": written})}, SITE)["write_files"]
    (text,) = (file["content"] for file in files if file["path"].endswith("95drover-proxy"))
    direct = set(re.findall(r'Acquire::https::Proxy::(\S+) "DIRECT"', text))
    assert direct >= {"mirror.corp.example", "172.16.0.9", "c.corp.example"} and "b.test" not in direct


def test_dnf_reaches_the_repositories_under_no_proxy_directly():
    given = {
        "inside": {"name": "a", "baseurl": "https://mirror.corp.example/$releasever"},
        "outside": {"name": "b", "baseurl": "https://b.test/"},
        "cached": {"name": "c", "baseurl": "https://mirror.corp.example/", "proxy": "http://cache.test:3142"},
    }
    rendered = settings_of({**CORPORATE, **own({"yum_repos": given})}, SITE)["yum_repos"]
    assert rendered == {**given, "inside": {**given["inside"], "proxy": "_none_"}}


def test_dnf_has_no_proxy_until_the_packages_are_in_and_the_templates_own_wrapper_stays(tmp_path):
    node, settings = Node(tmp_path, {"/usr/local/sbin/yum": "theirs"}), settings_of(CORPORATE, SITE)
    for name in ("dnf", "yum"):
        node.write(f"/bin/{name}", '#!/bin/sh\necho "$# $no_proxy"\n', 0o755)
    node.run(script_of(settings["bootcmd"]))
    assert re.fullmatch(r"2 localhost,\S+,corp.example,\S+\n", node.run("/usr/local/sbin/dnf install 'a b'").stdout)
    node.run(script_of(settings["runcmd"]))
    assert {path.name: path.read_text() for path in node.path("/usr/local/sbin").iterdir()} == {"yum": "theirs"}


@pytest.mark.parametrize(("ntp", "steered"), [({"servers": ["a.test"]}, True), ({"ntp_client": "ntp"}, False)])
def test_the_users_own_ntp_gets_rhels_chrony_unless_it_chooses_another_client(tmp_path, ntp, steered):
    node = booted(tmp_path, own({"ntp": ntp}), files={"/etc/os-release": 'ID_LIKE="rhel centos fedora"\n'})
    assert node.path("/etc/cloud/cloud.cfg.d/90-drover-ntp.cfg").exists() == steered
