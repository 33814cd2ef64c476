"""A name is not an identity: the wrong Rancher, token or vCenter leaves the first site untouched."""

import itertools
import json
import random

import pytest
import requests

from tests.lab import vcsim as simulator
from tests.lab.fixtures import or_skip
from tests.lab.rancher import standin
from tests.support.ansible import module, playbook
from tests.support.checkout import ROOT
from tests.support.hosting import server_in
from tests.support.journeys import without_waiting
from tests.support.site import PLACEMENT, Site, cluster_file, edit_pool, ids, passed
from tests.support.vms import vm_file

ALL_ROLES = {"roles": ["etcd", "controlplane", "worker"]}


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
@pytest.mark.parametrize("other", [{"vcenter_host": "test.example.com"}, {"vcenter_port": 8443}])
def test_another_vcenter_is_refused_unless_it_has_moved(site_211, distribution, other):
    file = cluster_file(distribution=distribution)
    site_211.create(file)
    assert site_211.refused(file, skip=["vsphere"], **other) == ["vsphere/other-vcenter"]
    before = site_211.vms()
    site_211.create(file, moved_from=["vcenter.example.com"], **other)
    site_211.assert_unchanged(file, **other)
    assert site_211.vms() == before


def test_a_credential_of_its_own_is_not_pointed_at_another_vcenter(site):
    passed(site.call("cloud_credential", name="shared", **site.vcenter))
    other = {"name": "shared", **site.vcenter, "vcenter_host": "test.example.com"}
    assert ids(site.call("cloud_credential", **other)) == ["vsphere/other-vcenter"]
    assert site.call("cloud_credential", **other, moved_from="vcenter.example.com")["changed"]


def test_destroy_with_a_token_that_cannot_see_the_cluster_says_so(site):
    token = site.rancher.add_user()
    assert not site.destroy(cluster_file(), rancher_token=token)["changed"]
    site.create(cluster_file())
    assert ids(site.attempt(cluster_file(), state="absent", confirm="prod", rancher_token=token)) == [
        "rancher/not-ours"
    ]


def test_a_new_password_reaches_the_credentials_that_pools_have_of_their_own(site):
    site.create(cluster_file())
    for pool, user in (("cp", "someone-else"), ("work", "svc-rancher")):
        login = {"vcenter": "vcenter.example.com", "vcenterPort": "443", "username": user, "password": "old"}
        body = {"name": f"for-{pool}", "vmwarevspherecredentialConfig": login}
        made = site.rancher.call("POST", "/v3/cloudcredentials", body)[1]
        edit_pool(site.rancher, pool, cloudCredentialSecretName=made["id"])
    result = site.create(cluster_file(), vcenter_password="rotated-Pa55word")
    stored = site.rancher.objects("v3/cloudcredentials")
    assert {item["name"] for item in stored if "rotated-Pa55word" in json.dumps(item)} == {"prod-vsphere", "for-work"}
    assert ids(result, "warning") == ["vsphere/other-credential"]
    site.assert_unchanged(cluster_file(), vcenter_password="rotated-Pa55word")


def test_each_rancher_has_its_own_hosted_cloud_config(rancher_211, vcsim, tmp_path):
    with server_in(tmp_path / "hosting") as server, standin.start("2.11") as other:
        given = {"hosting_url": server.base_url, "cloud_config_server_dir": str(server.folder)}
        given |= {"cloud_config_server_service": "process", "rancher_wait": False, "rancher_confirm": "legacy"}

        def run(name, env, **variables):
            arguments = ("-e", f"@{ROOT}/examples/rke1-rancheros.yml", "-e", json.dumps(given | variables))
            return playbook(f"drover.rancher.{name}", *arguments, env=vcsim.env | env)

        def url(rancher):
            return rancher.objects("v3/nodetemplates")[0]["vmwarevsphereConfig"]["cloudinit"]

        assert run("create", rancher_211.env).code == 0
        first = requests.get(url(rancher_211), timeout=10).text
        alone = {"documents": [{"name": "legacy", "content": first}], "dir": str(server.folder), "service": "process"}
        again = module("cloud_config_publish", **alone, base_url=server.base_url, allow=["127.0.0.0/8"], check=True)
        assert again["urls"] == {"legacy": url(rancher_211)}
        for env in (other.env, rancher_211.env | {"RANCHER_TOKEN": rancher_211.add_user()}):
            refused = run("destroy", env)
            assert refused.code != 0
            assert "The cloud-config of legacy stays" in refused.output, refused.output
        assert run("create", other.env, rancher_site={"guest": {"ntp": ["other.example.com"]}}).code == 0
        assert "other.example.com" in requests.get(url(other), timeout=10).text
        assert requests.get(url(rancher_211), timeout=10).text == first
        assert first.startswith("#cloud-config")


def test_a_cloud_config_that_the_caller_published_keeps_the_clusters_name(site_211):
    guest = {"flavor": "rancheros", "server": "files1", "base_url": "http://127.0.0.1:9/drover"}
    place = PLACEMENT | {"template": None, "iso_url": "http://127.0.0.1:9/rancheros-vmware.iso"}
    file = cluster_file(distribution="rke1", guest=guest, vsphere=place, network={"node_cidrs": ["127.0.0.0/8"]})
    site_211.rancher.hold("rke1-nodes")
    site_211.create(file, cloud_config_url=f"{guest['base_url']}/0123", wait=False)
    assert site_211.destroy(file, check=True)["hosting"]["name"] == "prod"


def run_with_vms(rancher, token, vcsim, file, state, **params):
    """The calls of `create` and `destroy` for cloned VMs, up to the first that fails."""
    site = Site(rancher, {"vcenter_host": vcsim.host, "vcenter_port": vcsim.port, "rancher_token": token})
    shared = {"state": state, "confirm": ["prod"], "replace": ["prod/*"], "wait": False, **params}
    login = {"hostname": vcsim.host, "port": vcsim.port, "username": vcsim.username, "password": vcsim.password}

    def vms(**options):
        place = {"rancher_url": rancher.url, "validate_certs": False, **login}
        return module("vsphere_vms", cluster=file, **place, **shared, **options)

    def steps():
        if state == "absent":
            yield site.attempt(file, **shared)
            yield vms()
            return
        yield site.attempt(file, stage="plan", **shared)
        yield (planned := vms(check=True, defer=True))
        yield (plan := site.attempt(file, stage="plan", vms=planned, **shared))
        yield vms()
        yield site.attempt(file, stage="cluster", own_nodes=plan["own_nodes"], **shared)

    return next((result for result in steps() if result.get("failed")), {})


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_whatever_is_swapped_the_first_site_stays_untouched(rancher_211, vcsim, monkeypatch, distribution):
    without_waiting(monkeypatch)
    home, file = rancher_211, vm_file(pool=ALL_ROLES, distribution=distribution, vsphere=PLACEMENT)
    passed(run_with_vms(home, home.token, vcsim, file, "present"))

    def first_site():
        home.settle()
        cluster = home.get("v3/clusters", cluster_id)
        return vcsim.extra_config("db-1"), cluster["annotations"], cluster.get("removed"), home.objects("machines")

    home.settle()
    cluster_id = home.get("v3/clusters", "prod")["id"]
    before = first_site()
    with standin.start("2.11") as other, or_skip(simulator.start()) as elsewhere:
        logins = [(home, home.token), (home, home.add_user()), (other, other.token)]
        runs = list(itertools.product(logins, (vcsim, elsewhere), ("present", "absent")))[2:]
        random.Random(14).shuffle(runs)
        for (rancher, token), vcenter, state in runs:
            changed = file | {"pools": [file["pools"][0] | {"revision": "2"}]}
            result = run_with_vms(rancher, token, vcenter, changed, state)
            swapped = (rancher is other, token != rancher.token, vcenter is elsewhere, state)
            assert first_site() == before, swapped
            assert "exception" not in result
            assert result or (vcenter is elsewhere and token != home.token), swapped


def test_a_rancher_that_has_moved_takes_its_vms_along(rancher, vcsim):
    file, old = vm_file(pool=ALL_ROLES), "https://old.example.com"
    login = {"hostname": vcsim.host, "port": vcsim.port, "username": vcsim.username, "password": vcsim.password}
    passed(module("vsphere_vms", cluster=file, rancher_url=old, validate_certs=False, wait=False, **login))
    refused = run_with_vms(rancher, rancher.token, vcsim, file, "present")
    assert "rancher_moved_from: old.example.com:443" in refused["msg"]
    passed(run_with_vms(rancher, rancher.token, vcsim, file, "present", moved_from=[old]))
    passed(run_with_vms(rancher, rancher.token, vcsim, file, "absent"))
    assert "db-1" not in vcsim.vm_names()
