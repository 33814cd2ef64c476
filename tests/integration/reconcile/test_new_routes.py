"""A proxy, registry or bucket that comes with its CA or hosts entry reaches no node that lacks them.

That takes care only where the cloud-config holds those, as it does under a Rancher without machineSelectorFiles.
"""

import json

import pytest

from tests.support.journeys import without_waiting
from tests.support.site import PROXIED, cluster_file, ids
from tests.unit.spec.files import CA

EVERY_POOL = ["prod/cp", "prod/work"]
NEW = "new.example.com"
LOGIN = {"username": "pull", "password": "registry-Pa55word"}
ROUTES = {
    "registry": {"registries": {"default": f"{NEW}:5000", "auth": {f"{NEW}:5000": LOGIN}}},
    "mirror": {"registries": {"mirrors": {"docker.io": [f"https://{NEW}"]}}},
    "proxy": {"proxy": {"http": f"http://{NEW}:3128"}},
    "s3": {"etcd": {"s3": {"endpoint": NEW, "bucket": "b", "access_key": "AKIA", "secret_key": "s3-Pa55word"}}},
}
NEEDS = {"ca": {"ca_certs": [CA]}, "hosts": {"hosts": {NEW: "172.16.1.9", "alias.example.com": "172.16.1.9"}}}
BEFORE = {**PROXIED, "registries": {"default": "old.example.com", "auth": {"old.example.com": LOGIN}}}


@pytest.fixture(autouse=True)
def old_rancher(site):
    site.rancher.settings["server-version"] = "v2.7.1"


@pytest.fixture
def old_vms(site, monkeypatch):
    without_waiting(monkeypatch)
    site.rancher.pace = "request"
    site.create(cluster_file(**BEFORE), poll_interval=1)
    return set(site.vms())


def is_routed(site):
    """Whether Rancher sends the nodes to the new server. NO_PROXY and CoreDNS only name it."""
    spec = site.rancher.get("clusters", "prod")["spec"]
    config = {**spec["rkeConfig"], "chartValues": None}
    return NEW in json.dumps(
        [config, [item for item in spec["agentEnvVars"] if item["name"] in ("HTTP_PROXY", "HTTPS_PROXY")]]
    )


def run(site, file, **params):
    return site.create(
        file, poll_interval=1, timeout=600, delete=["prod/registries.auth", "prod/registries.default"], **params
    )


@pytest.mark.parametrize(("route", "need"), [*((route, "ca") for route in ROUTES), ("registry", "hosts")])
def test_it_is_applied_once_the_old_nodes_are_gone(site, old_vms, route, need):
    file, seen = cluster_file(**{**BEFORE, **ROUTES[route], **NEEDS[need]}), set()
    preview = run(site, file, replace=EVERY_POOL, check=True, diff=True)
    assert "rancher/held-back" in ids(preview, "warning")
    assert NEW in json.dumps(preview["diff"])
    assert "etcd/snapshots-not-kept" in ids(preview, "warning"), "a bucket that comes last gets no snapshot in time"

    site.rancher.faults.before(lambda request: seen.add((is_routed(site), bool(old_vms & set(site.vms())))), times=None)
    run(site, file, replace=EVERY_POOL, plan_digest=preview["plan_digest"])
    site.rancher.faults.clear()
    assert seen == {(False, True), (False, False), (True, False)}
    logins = [item for item in site.rancher.objects("secrets") if "registry" in item["metadata"]["name"]]
    assert len(logins) == len(file["registries"].get("auth", ()))
    site.assert_unchanged(file)


def test_it_waits_for_consent_and_for_a_roll_that_another_run_began(site, old_vms):
    file = cluster_file(**{**BEFORE, **ROUTES["registry"], **NEEDS["ca"]})
    stored = site.rancher.get("clusters", "prod")["spec"]
    site.assert_unchanged(file, in_place_only=True, delete=["prod/registries.auth"])

    site.rancher.stall_machines("waiting for probes: kubelet", "work", None)
    for _ in range(2):
        assert "rancher/held-back" in ids(run(site, file, replace=EVERY_POOL, wait=False), "warning")
        assert (
            site.rancher.get("clusters", "prod")["spec"]["rkeConfig"]["registries"] == stored["rkeConfig"]["registries"]
        )
    site.rancher.heal_machines()
    run(site, file)
    assert is_routed(site)
    site.assert_unchanged(file)


def test_what_needs_nothing_new_is_applied_first(site, old_vms):
    """A dead proxy must be left at once, although its successor replaces every VM too."""
    run(site, cluster_file(**BEFORE, **NEEDS["ca"]), replace=EVERY_POOL)
    file = cluster_file(**{**BEFORE, **ROUTES["proxy"], **NEEDS["ca"], "hosts": {"git.example.com": "172.16.1.7"}})
    assert "rancher/held-back" not in ids(run(site, file, in_place_only=True), "warning")
    assert is_routed(site)


def test_a_first_proxy_that_neither_old_nor_new_nodes_could_use_is_refused(site):
    site.create(cluster_file())
    file = cluster_file(**{**PROXIED, **NEEDS["ca"], "proxy": {"http": f"http://{NEW}:3128", **LOGIN}})
    assert site.refused(file, replace=EVERY_POOL) == ["proxy/needs-two-runs"]
    assert site.create({**file, "guest": {"proxy_login": "always"}}, replace=EVERY_POOL, check=True)["changed"]


@pytest.mark.parametrize("route", ["registry", "proxy"])
def test_a_cluster_that_moves_over_gets_it_once_its_nodes_have_confirmed_the_ca(site, old_vms, route):
    rancher, seen = site.rancher, set()
    rancher.settings["server-version"] = rancher.world.release.version
    file = cluster_file(**{**BEFORE, **ROUTES[route], **NEEDS["ca"]})

    def has_ca():
        return all(node.get("annotations") for node in rancher.objects("v3/nodes"))

    rancher.faults.before(lambda request: seen.add((is_routed(site), has_ca())), times=None)
    assert "rancher/held-back" in ids(run(site, file), "warning")
    rancher.faults.clear()
    assert (seen, set(site.vms())) == ({(False, False), (False, True), (True, True)}, old_vms)
    site.assert_unchanged(file)
