"""A user at a simulated site, calling the real modules in this process."""

import copy
import hashlib
import inspect
import types
from dataclasses import dataclass

import pytest

from plugins.module_utils._rancher import client, marks
from plugins.module_utils._reconcile import engine
from tests.support.ansible import module

PLACEMENT = {
    "datacenter": "DC0",
    "resource_pool": "/DC0/host/DC0_C0/Resources",
    "datastore": "LocalDS_0",
    "folder": "kubernetes",
    "network": "VM Network",
    "template": "ubuntu-24.04",
}
PROXIED = {"proxy": {"http": "http://proxy.example.com:8080"}, "network": {"node_cidrs": ["172.16.0.0/21"]}}


def cluster_file(**settings):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 1},
        {"name": "work", "roles": ["worker"], "count": 2},
    ]
    return copy.deepcopy({"name": "prod", "vsphere": PLACEMENT, "pools": pools, **settings})


def ids(result, severity="error"):
    return [finding["id"] for finding in result.get("findings", ()) if finding["severity"] == severity]


def passed(result):
    assert not result.get("failed"), result.get("exception") or result["msg"]
    return result


def effects(result):
    return {(step["kind"], step["effect"]) for step in result["plan"]}


def edit_pool(rancher, pool, **fields):
    """As the UI does it."""
    path = "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters/prod"
    rancher.settle()
    cluster = rancher.call("GET", path)[1]
    next(item for item in cluster["spec"]["rkeConfig"]["machinePools"] if item["name"] == pool).update(fields)
    assert rancher.call("PUT", path, cluster)[0] == 200


@dataclass
class Site:
    rancher: object
    vcenter: dict

    def call(self, module_name, /, **params):
        login = {"rancher_url": self.rancher.url, "rancher_token": self.rancher.token}
        return module(module_name, **{**login, "ca_path": str(self.rancher.ca_path), **params})

    def attempt(self, file, **params):
        return self.call("cluster", cluster=file, **{**self.vcenter, "timeout": 60, "poll_interval": 0.01, **params})

    def create(self, file, **params):
        return passed(self.attempt(file, **params))

    def destroy(self, file, **params):
        return passed(self.attempt(file, state="absent", confirm=file["name"], **params))

    def refused(self, file, **params):
        """The ids of the errors with which a run stopped before its first write."""
        mark = self.rancher.mark()
        result = self.attempt(file, **params)
        assert result.get("failed"), result
        assert not result.get("changed")
        assert self.rancher.writes(since=mark) == []
        return ids(result)

    def assert_unchanged(self, file, **params):
        mark = self.rancher.mark()
        result = self.create(file, **params)
        assert (result["changed"], result["plan"]) == (False, [])
        assert self.rancher.writes(since=mark) == []

    def vms(self):
        """The VMs that Rancher has made and not removed."""
        history = self.rancher.history
        made, gone = ([name for event, name in history if event == kind] for kind in ("created", "removed"))
        return sorted({name for name in made if made.count(name) > gone.count(name)})


def with_quick_digests(monkeypatch):
    """One round for 200,000. Not for a test that also runs a playbook, whose digests would then differ."""

    def quick(name, text, salt, rounds, size):
        return hashlib.pbkdf2_hmac(name, text, salt, 1, size)

    monkeypatch.setattr(marks, "hashlib", types.SimpleNamespace(pbkdf2_hmac=quick))
    # Past the cache, which other tests in this process share.
    monkeypatch.setattr(marks, "_pbkdf2", inspect.unwrap(marks._pbkdf2))


@pytest.fixture
def quick_digests(monkeypatch):
    with_quick_digests(monkeypatch)


def _site(rancher, request, monkeypatch):
    # The pauses after a conflict keep their length: they wait for the stand-in's controllers, which take real time.
    for owner, name in ((engine, "_OUTAGE_PAUSES"), (client, "_PAUSES")):
        monkeypatch.setattr(owner, name, tuple(0.01 for pause in getattr(owner, name)))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1,localhost")
    for name in ("PROXY_USERNAME", "PROXY_PASSWORD", "REGISTRY_USERNAME", "REGISTRY_PASSWORD"):
        monkeypatch.delenv(f"DROVER_{name}", raising=False)
    host, port, username, password = "vcenter.example.com", 443, "svc-rancher", "vcenter-Pa55word"
    if "vcsim" in request.fixturenames:
        vcsim = request.getfixturevalue("vcsim")
        host, port, username, password = vcsim.host, vcsim.port, vcsim.username, vcsim.password
    login = {"vcenter_host": host, "vcenter_port": port, "vcenter_username": username, "vcenter_password": password}
    return Site(rancher, login)


@pytest.fixture
def site(rancher, request, monkeypatch):
    return _site(rancher, request, monkeypatch)


@pytest.fixture
def site_211(rancher_211, request, monkeypatch):
    return _site(rancher_211, request, monkeypatch)
