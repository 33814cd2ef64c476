"""Which Docker is chosen, against a stand-in for the package managers."""

import json

import pytest

from tests.support.ansible import module
from tests.support.running_host import OFF, ON, Running

APT = """ docker-ce | 5:29.0.0-1~ubuntu | https://mirror noble/stable amd64 Packages
 docker-ce | 5:27.2.1-1~ubuntu | https://mirror noble/stable amd64 Packages
 docker.io | 24.0.7-0ubuntu4 | http://mirror noble/universe amd64 Packages
"""
DNF = "Available Packages\ndocker-ce.x86_64  3:24.0.9-1.el9  stable\ndocker-ce.x86_64  3:24.0.10-1.el9  stable\n"
ZYPPER = """S | Name   | Type    | Version           | Arch   | Repository
  | docker | package | 28.3.3_ce-150000.1 | x86_64 | Containers
v | docker | package | 26.1.5_ce-150000.2 | x86_64 | Containers
"""
MANAGERS = {"debian": "apt-get", "rhel": "dnf", "suse": "zypper"}


def bare_host(monkeypatch, root, family, listing):
    host = Running(
        monkeypatch, root, {}, family, [MANAGERS[family], "apt-cache", "dpkg-query"], {"docker.service": OFF}
    )

    def install():
        host.add_program("dockerd")

    host.answers = {
        **dict.fromkeys(("apt-cache madison", "dnf -q list", "zypper --non-interactive search"), listing),
        **dict.fromkeys(("apt-get -q -o", "dnf install", "zypper --non-interactive install", "sh -c"), install),
        "dockerd": "Docker version 24.0.7, build 1",
        "dpkg-query": "installed docker.io\nnot-installed docker-ce",
    }
    return host


@pytest.mark.parametrize(
    ("family", "listing", "kubernetes", "packages"),
    [
        ("debian", APT, "v1.30", ["docker-ce-cli=5:27.2.1-1~ubuntu", "docker-ce=5:27.2.1-1~ubuntu"]),
        ("debian", APT, "v1.26.15-rancher1-1", ["docker.io=24.0.7-0ubuntu4"]),
        ("rhel", DNF, "", ["docker-ce-cli-24.0.10-1.el9", "docker-ce-24.0.10-1.el9"]),
        ("suse", ZYPPER, "v1.28", ["docker=26.1.5_ce-150000.2"]),
    ],
)
def test_the_newest_supported_package_is_installed(tmp_path, monkeypatch, family, listing, kubernetes, packages):
    host = bare_host(monkeypatch, tmp_path, family, listing)
    assert module("node_docker", root=str(tmp_path), kubernetes_version=kubernetes, check=True)["changed"]
    assert host.calls == []
    assert module("node_docker", root=str(tmp_path), kubernetes_version=kubernetes)["version"] == "24.0.7"
    assert [call.split()[-1] for call in host.calls if " install " in call] == packages
    assert ("apt-mark hold docker.io" in host.calls) == (family == "debian")


def test_ranchers_script_serves_where_no_package_does_and_a_cut_installation_is_finished(tmp_path, monkeypatch):
    host = bare_host(monkeypatch, tmp_path, "rhel", DNF)
    host.answers["sh -c"] = (22, "curl: (22) 403")
    options = {"root": str(tmp_path), "kubernetes_version": "v1.22"}
    assert "install-docker/20.10.sh cannot be fetched: curl: (22) 403" in module("node_docker", **options)["msg"]
    host.add_program("dockerd")
    host.answers["sh -c"] = ""
    assert module("node_docker", **options)["actions"][0] == "install Docker, 20.10 at the newest"


def test_another_docker_stays_and_is_named(tmp_path, monkeypatch):
    host = Running(monkeypatch, tmp_path, programs=["dockerd"], units={"docker.service": ON})
    host.answers = {"dockerd": "Docker version 29.1.0, build 1"}
    result = module("node_docker", root=str(tmp_path))
    assert not result["changed"]
    assert "Docker 29.1.0 is installed and stays" in json.dumps(result["warnings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"version": 20.10}, "Put it in quotes"), ({"version": "latest"}, "version: "), ({"users": ["-x"]}, "users[0]")],
)
def test_bad_input(tmp_path, options, message):
    assert message in module("node_docker", root=str(tmp_path), **options)["msg"]


@pytest.mark.parametrize(("containers", "actions"), [("", ["restart docker.service"]), ("kubelet\nweb", [])])
def test_only_an_idle_docker_is_restarted_for_its_proxy(tmp_path, monkeypatch, containers, actions):
    host = Running(monkeypatch, tmp_path, programs=["dockerd", "timeout"], units={"docker.service": ON})
    host.answers = {"dockerd": "Docker version 27.2.1, build 1", "timeout 30 docker": containers}
    module("node_proxy", root=str(tmp_path), http="proxy.test:8080")
    assert module("node_docker", root=str(tmp_path), check=True)["actions"] == actions
