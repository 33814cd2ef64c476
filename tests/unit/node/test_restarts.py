"""When a restart is due and when a service counts as back. Taking turns is in test_live.py."""

import itertools
import time

import pytest

from plugins.module_utils._node.files.tree import Tree
from plugins.module_utils._node.prepare import host as hosts
from tests.support.ansible import module
from tests.support.running_host import ON, Running


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Docker runs on its old settings, and a second passes with each look at the clock."""
    running = Running(monkeypatch, tmp_path, programs=["timeout"], units={"docker.service": ON})
    monkeypatch.setattr(hosts, "Tree", lambda _root: Tree(str(tmp_path)))
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    monkeypatch.setattr(time, "sleep", lambda _seconds: None)
    assert module("node_proxy", root=str(tmp_path), http="proxy.test:8080")["restart_owed"] == ["docker"]
    return running


def test_a_start_by_hand_counts_only_once_systemd_has_read_the_drop_in(host):
    for owed in (["docker"], []):
        host.units["docker.service"]["InactiveExitTimestampMonotonic"] = time.monotonic_ns() // 1000 + 1
        assert module("node_services", restart="none")["restart_owed"] == owed
    assert not module("node_services")["changed"]


def test_check_mode_predicts_and_keeps_the_note(host):
    assert module("node_services", check=True)["restarted"] == ["docker"]
    assert [call for call in host.calls if "restart" in call or "reload" in call] == []
    assert module("node_services")["restarted"] == ["docker"]
    assert not module("node_services")["changed"]


def test_a_service_that_keeps_crashing_is_not_back(host):
    invocations = itertools.count()
    host.answers = {"systemctl show": lambda: f"ActiveState=active\nInvocationID={next(invocations)}"}
    result = module("node_services", timeout=60)
    assert "did not stay up" in result["msg"]
    assert result["down"] == ["docker"]


def test_docker_is_not_back_without_kubernetes(host):
    listings = itertools.chain(["etcd\nkubelet\nweb"], itertools.repeat("kubelet"))
    host.answers = {"timeout 30 docker": listings.__next__}
    assert "did not bring back etcd;" in module("node_services", timeout=60)["msg"]
    assert module("node_services", restart="down")["restarted"] == [], "it runs, so it must wait its turn"
