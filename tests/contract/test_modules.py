"""The modules on their own, and the client's paging."""

import pytest

from plugins.module_utils._rancher.client import Client
from plugins.module_utils._rancher.server import Server
from tests.contract.api import CONFIGS, RKE, name_of
from tests.support.site import ids

CLOUD_CONFIG = "#cloud-config\nntp:\n  servers: [ntp.example.com]\n"


def test_cloud_credential(target):
    login = {"name": target.name("login"), **target.vcenter}
    path = f"/v3/cloudcredentials/{target.changes_once('cloud_credential', **login)['id']}"
    target.changes_once("cloud_credential", **{**login, "vcenter_password": "rotated-Secret-2"})
    target.changes_once("cloud_credential", **{**login, "vcenter_username": "other"})
    assert target.api.get(path)["vmwarevspherecredentialConfig"]["username"] == "other"
    target.changes_once("cloud_credential", name=login["name"], state="absent")
    assert target.api.status(path) == 404


def test_machine_config(target):
    machine = {"name": target.name("config"), "vsphere": target.placement}
    path = f"{CONFIGS}/{machine['name']}"
    target.changes_once("machine_config", **machine, cpus=4, cloud_config=CLOUD_CONFIG)
    assert [target.api.get(path)[key] for key in ("cpuCount", "cloudConfig")] == ["4", CLOUD_CONFIG]
    target.changes_once("machine_config", **machine)
    assert [target.api.get(path)[key] for key in ("cpuCount", "cloudConfig")] == ["2", ""]
    target.changes_once("machine_config", name=machine["name"], state="absent")
    assert target.api.status(path) == 404


@pytest.mark.only("rke1")
def test_node_template_and_node_pool(target):
    api, name = target.api, target.name("alone")
    cluster_id = api.ok("POST", "/v3/clusters", {"name": name, RKE: {}})["id"]
    target.run("cloud_credential", name=name, **target.vcenter)
    template = {"name": name, "cloud_credential": name, "vsphere": target.placement}
    engine = {"engineEnv": {"LANG": "C"}, "engineInsecureRegistry": ["registry.example.com"]}
    made = target.changes_once("node_template", **template, cloud_config=CLOUD_CONFIG, machine_overrides=engine)
    target.changes_once("node_template", **template, cpus=4)
    stored = api.get(f"/v3/nodetemplates/{made['id']}")
    assert (stored["vmwarevsphereConfig"]["cpuCount"], stored["vmwarevsphereConfig"]["cloudConfig"]) == ("4", "")
    assert not any(map(stored.get, engine))

    pool = {"cluster": name, "name": "work", "node_template": name, "roles": ["worker"], "count": 0}
    path = f"/v3/nodepools/{target.changes_once('node_pool', **pool, taints=['gpu:NoSchedule'])['id']}"
    target.changes_once("node_pool", **pool)
    stored = api.get(path)
    assert (stored["clusterId"], stored["quantity"], stored.get("nodeTaints") or []) == (cluster_id, 0, [])
    assert ids(target.attempt("node_template", name=name, state="absent")) == ["rancher/in-use"]

    target.changes_once("node_pool", cluster=name, name="work", state="absent")
    api.until(lambda: api.status(path) == 404)
    target.changes_once("node_template", name=name, state="absent")


@pytest.mark.parametrize("who", ["admin", "user"])
def test_the_client_follows_pages(target, who, request, monkeypatch):
    api = target.api if who == "admin" else request.getfixturevalue("user")
    names = [target.name(f"page-{who}-{number}") for number in range(5)]
    target.run("machine_config", api=api, vsphere=target.placement, each=[{"name": name} for name in names])
    for name in names:
        target.run("cloud_credential", api=api, name=name, **target.vcenter)
        api.once(f"{CONFIGS}/{name}")
    api.until(lambda: set(names) <= set(map(name_of, api.listed("/v3/cloudcredentials"))))

    client, asked = Client(api.url, api.token, api.ca_path), []

    def in_small_pages(path, query=None):
        asked.append(path)
        return client.call("GET", path, query={**(query or {}), "limit": "2"})

    monkeypatch.setattr(client, "get", in_small_pages)
    server = Server(client)
    for store in (server.credentials, server.machine_configs):
        api.until(lambda store=store: set(names) <= set(map(name_of, store.find())))
        asked.clear()
        assert sorted(name for name in map(name_of, store.find()) if name in names) == names
        # From v2.12, Rancher's own list, which a standard user falls back on, comes whole.
        assert len(asked) >= 3 or (asked[-1].startswith("/v1/") and not target.has_rke1)
