"""The proxy, hosts, CAs, keys and time servers of a running cluster change in place. Here the nodes are played."""

import base64
import copy
import json
import os
from dataclasses import replace

import pytest
import trustme
import yaml

from plugins.module_utils._cloud_config.node_settings.first_boot import unpacked
from plugins.module_utils._cluster.confirmation import Confirmation
from plugins.module_utils._core.errors import Refused
from plugins.module_utils._rancher.client import Client
from plugins.module_utils._rancher.health import provisioned_health
from plugins.module_utils._rancher.server import Server
from tests.lab.rancher.controllers.kubernetes import PLAN_FAILED
from tests.released import earlier, sent
from tests.released.snapshots import neutral_process
from tests.support.ansible import module
from tests.support.hosts import Fleet, own_file
from tests.support.site import cluster_file, effects, ids, passed

CAS = [trustme.CA().cert_pem.bytes().decode() for _ in range(2)]
_ED25519 = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
KEYS = [f"ssh-ed25519 {base64.b64encode(_ED25519 + bytes([n]) * 32).decode()} admin{n}" for n in (1, 2, 3)]
PASSWORD = "proxy-Pa55word"
RESTARTS, IN_PLACE = "restarts nodes", "in place"
SETTINGS = {
    "proxy": {"http": "http://proxy.example.com:8080", "username": "svc", "password": PASSWORD, "no_proxy": [".corp"]},
    "network": {"node_cidrs": ["172.16.0.0/21"]},
    "hosts": {"git.corp": "172.16.3.3"},
    "ca_certs": CAS[:1],
    "guest": {"ssh_authorized_keys": KEYS[:2], "ntp": ["ntp1.corp"]},
}
# The key, its new value, the effect, and a text that the nodes must then be given.
EDITS = [
    ("proxy.http", "http://other.example.com:3128", RESTARTS, "other.example.com:3128"),
    ("proxy.password", "an0ther-Pa55word", RESTARTS, "an0ther-Pa55word"),
    ("proxy.no_proxy", [".corp", ".inside"], RESTARTS, ",inside"),
    ("network.node_cidrs", ["172.16.0.0/20"], RESTARTS, "172.16.0.0/20"),
    ("ca_certs", CAS[1:], RESTARTS, CAS[1]),
    ("hosts", {"git.corp": "172.16.3.4"}, IN_PLACE, "172.16.3.4 git.corp"),
    ("hosts", {"git.corp": "172.16.3.3", "wiki.corp": "172.16.3.9"}, IN_PLACE, "172.16.3.9 wiki.corp"),
    ("hosts", {"git.corp": "172.16.3.3", "wiki.example.org": "172.16.3.9"}, RESTARTS, ",wiki.example.org"),
    ("guest.ssh_authorized_keys", KEYS[1:], IN_PLACE, KEYS[2]),
    ("guest.ntp", ["ntp2.corp"], IN_PLACE, "server ntp2.corp"),
]


def edited(file, key, value):
    file, (*parents, last) = copy.deepcopy(file), key.split(".")
    holder = file
    for parent in parents:
        holder = holder.setdefault(parent, {})
    holder[last] = value
    return file


def scripts(rancher):
    """By machine, the settings script that Rancher has delivered to it."""
    assert rancher.settle()
    machines = {item["metadata"]["name"]: item["metadata"]["uid"] for item in rancher.objects("machines")}
    return {
        name: base64.b64decode(file["content"]).decode()
        for name, uid in machines.items()
        for file in rancher.world.notes[uid]["files"]
        if file["path"].endswith("apply.sh")
    }


def variables(rancher):
    return {item["name"]: item["value"] for item in rancher.get("clusters", "prod")["spec"]["agentEnvVars"]}


@pytest.mark.parametrize("distribution", ["rke2", "k3s"])
def test_each_setting_reaches_every_node_and_the_next_one_and_replaces_none(site, distribution):
    file = cluster_file(distribution=distribution, **SETTINGS)
    site.create(file)
    vms = site.vms()
    for key, value, effect, text in EDITS:
        file = edited(file, key, value)
        result = site.create(file, diff=True)
        assert ("cluster", effect) in effects(result), key
        assert (site.vms(), ids(result, "warning")) == (vms, [])
        assert [text in script for script in scripts(site.rancher).values()] == [True] * 3, key
        first_boot = unpacked(variables(site.rancher)["DROVER_NODE"])
        assert (text in first_boot) == (key != "proxy.password"), key
        assert "Pa55word" not in json.dumps(result) + first_boot
        site.assert_unchanged(file)
    assert len([item for item in site.rancher.objects("secrets") if "-nodes-" in item["metadata"]["name"]]) == 1
    assert not any(CAS[0] in script or KEYS[0] in script for script in scripts(site.rancher).values())
    assert "example.com" not in site.rancher.objects("vmwarevsphereconfigs")[0]["cloudConfig"]


def test_a_whole_setting_goes_only_when_it_is_named(site):
    file = cluster_file(**SETTINGS)
    site.create(file)
    bare, vms = cluster_file(), site.vms()
    assert set(site.refused(bare)) == {"rancher/removal-needs-consent"}
    keys = ("proxy", "hosts", "ca_certs", "guest.ssh_authorized_keys", "guest.ntp")
    site.create(bare, delete=[f"prod/{key}" for key in keys])
    assert (site.vms(), list(variables(site.rancher))) == (vms, ["DROVER_NODE", "RKE2_DROVER_RESTART"])
    site.assert_unchanged(bare)


def test_a_node_that_fails_is_named_with_its_error_until_it_is_mended(site):
    file = cluster_file(**SETTINGS)
    site.create(file)
    rancher, node = site.rancher, site.vms()[-1]
    rancher.fail_settings(node, "hosts: /etc/hosts is read-only")
    file = edited(file, "guest.ntp", ["ntp2.corp"])
    result = site.attempt(file)
    assert ids(result) == ["node/settings-failed"]
    assert f"{node} could not apply its settings: hosts: /etc/hosts is read-only" in result["msg"]
    assert ids(site.attempt(file)) == ["node/settings-failed"]
    rancher.fail_settings(node, None)
    site.assert_unchanged(file)


@pytest.mark.parametrize("fault", ["drop", "lose_reply"])
def test_a_change_that_is_cut_off_at_any_write_converges(site, fault):
    file = cluster_file(**SETTINGS)
    site.create(file)
    rancher, vms = site.rancher, site.vms()
    for number, method in enumerate(("POST", "PUT", "DELETE")):
        file = edited(file, "guest.ntp", [f"{method.lower()}{number}.corp"])
        getattr(rancher.faults, fault)(method=method, times=None)
        site.attempt(file)
        rancher.faults.clear()
        site.create(file)
        assert [file["guest"]["ntp"][0] in script for script in scripts(rancher).values()] == [True] * 3
        site.assert_unchanged(file)
    assert site.vms() == vms


def test_other_files_stay_and_an_override_that_goes_takes_its_files_along(site):
    def entry(name):
        return {"fileSources": [{"configMap": {"name": name, "items": [{"key": "a", "path": f"/etc/{name}"}]}}]}

    def live():
        return site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]["machineSelectorFiles"]

    file = cluster_file(**SETTINGS)
    site.create(file)
    site.rancher.edit("clusters", "prod", {"spec": {"rkeConfig": {"machineSelectorFiles": [entry("ui"), *live()]}}})
    file = edited(file, "guest.ntp", ["ntp2.corp"])
    site.create(file)
    assert live()[:-1] == [entry("ui")]
    site.create(edited(file, "rancher_overrides.spec.rkeConfig.machineSelectorFiles", [entry("audit")]))
    assert live()[:-1] == [entry("audit")]
    site.create(file)
    assert (live()[:-1], len(scripts(site.rancher))) == ([], 3)


def test_a_pool_with_a_pinned_cloud_config_gets_nothing_of_ours(site):
    file = cluster_file(guest={"ntp": ["ntp1.corp"]})
    file["pools"][1]["machine_overrides"] = {"cloudConfig": "#cloud-config\nruncmd: [date]\n"}
    site.create(file)
    assert [name.split("-")[1] for name in scripts(site.rancher)] == ["cp"]


def test_an_export_holds_the_settings_and_adopting_it_changes_nothing(site):
    site.create(cluster_file(**SETTINGS))
    exported = passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))
    file = yaml.safe_load(exported["cluster_file_text"])["rancher_cluster"]
    assert (file["hosts"], file["ca_certs"], file["guest"]) == tuple(map(SETTINGS.get, ("hosts", "ca_certs", "guest")))
    assert "DROVER_NODE" not in json.dumps(exported["notes"])
    before = scripts(site.rancher)
    site.create(file, adopt=True)
    assert scripts(site.rancher) == before


def test_too_many_cas_for_a_variable_are_refused_on_a_running_cluster(site):
    file = cluster_file(**SETTINGS)
    site.create(file)
    hosts = {f"{os.urandom(30).hex()}.{os.urandom(30).hex()}.corp": "172.16.3.3" for _ in range(900)}
    mark, result = site.rancher.mark(), site.attempt(edited(file, "hosts", SETTINGS["hosts"] | hosts))
    assert "a node can be given 100000" in result["msg"]
    assert site.rancher.writes(since=mark) == []


def test_own_nodes_get_only_the_keys_and_a_restart_for_a_ca(site):
    fleet = Fleet(site, own_file("rke2", **SETTINGS), {"servers": ["s1"], "workers": ["w1"]})
    fleet.create()
    fleet.file = edited(fleet.file, "ca_certs", CAS)
    assert ("cluster", RESTARTS) in effects(fleet.create())
    assert "DROVER_NODE" not in variables(site.rancher)
    assert ["\nparts=keys\n" in script for script in scripts(site.rancher).values()] == [True] * 2


@pytest.mark.parametrize("name", ["rich-rke2", "rich-k3s"])
@pytest.mark.parametrize("is_taken_up", [False, True], ids=["at once", "after a first run"])
def test_a_cluster_of_the_first_release_moves_over_with_its_first_change(name, is_taken_up):
    record = json.loads((earlier.RECORDS / f"d988d5e/cluster-{name}.json").read_text())
    with neutral_process(), sent.new_rancher(record["cluster"]) as rancher:

        def create(file, **params):
            return module("cluster", **sent.cluster_arguments(rancher, {"cluster": file}) | {"wait": True} | params)

        earlier.replay(rancher, record["writes"])
        history, file = list(rancher.history), record["cluster"]
        texts = [item["cloudConfig"] for item in rancher.objects("vmwarevsphereconfigs")]
        if is_taken_up:
            passed(create(file))
            assert scripts(rancher) == {}
        own = edited(file, "guest.cloud_config", file["guest"]["cloud_config"] + "locale: en_GB.UTF-8\n")
        assert set(ids(create(edited(own, "guest.ntp", ["ntp9.corp"]), check=True))) == {
            "rancher/replace-needs-consent"
        }

        revoked, *kept = file["guest"]["ssh_authorized_keys"]
        file = edited(file, "guest.ssh_authorized_keys", [*kept, KEYS[0]])
        result = passed(create(file))
        assert ("cluster", RESTARTS) in effects(result)
        assert set(ids(result, "warning")) == {"rancher/old-first-boot"}
        for script in scripts(rancher).values():
            assert KEYS[0] in script
            assert revoked.split()[1] in next(line for line in script.splitlines() if line.startswith("former="))

        file = edited(file, "guest.ntp", ["ntp9.corp"])
        assert ("cluster", IN_PLACE) in effects(passed(create(file)))
        assert not passed(create(file))["changed"]
        assert rancher.history == history
        assert [item["cloudConfig"] for item in rancher.objects("vmwarevsphereconfigs")] == texts
        own = edited(file, "guest.cloud_config", own["guest"]["cloud_config"])
        assert set(ids(create(own))) == {"rancher/replace-needs-consent"}


def test_a_failed_plan_is_tried_twice_more_and_then_ends_the_wait(site):
    site.create(cluster_file())
    server = Server(Client(site.rancher.url, site.rancher.token, str(site.rancher.ca_path), True, 30))
    well = provisioned_health(server, server.clusters.get("prod"), {}).members

    def failing(second):
        return [replace(well[0], message=PLAN_FAILED, plan_failed_at=f"2026-01-01T08:08:{second}Z"), *well[1:]]

    confirmation = Confirmation(server, "prod")
    # No poll sees it well in between: a real node failed again within two seconds.
    for second in (23, 28):
        assert confirmation.retry_failed_plans(failing(second))
        assert not confirmation.retry_failed_plans(failing(second))  # the new plan has not reached it yet
        site.rancher.settle()
    with pytest.raises(Refused, match=f"{well[0].name} has its new settings, but Rancher's plan for it has failed 3"):
        confirmation.retry_failed_plans(failing(33))
