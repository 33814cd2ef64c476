"""What a real Rancher keeps from a token that is otherwise good."""

import pytest

from plugins.module_utils._core.masking import Masker
from plugins.module_utils._diagnose.live.rancher import RancherView
from plugins.module_utils._diagnose.live.state import ON_CD
from plugins.module_utils._rancher.client import Client
from plugins.module_utils._rancher.server import Server
from tests.support.site import cluster_file, passed
from tests.support.stuck import build

pytestmark = pytest.mark.usefixtures("quick_digests")

HIDDEN = {"kind": "Status", "reason": "Forbidden", "code": 403, "message": "forbidden"}


def nodes(site):
    return passed(site.call("cluster_info", name="prod"))["cluster"]["nodes"]


def test_an_owner_who_may_not_read_vms_sees_that_a_roll_is_still_to_come(site_211):
    site, file = site_211, cluster_file()
    site.rancher.token = site.rancher.add_user()
    site.create(file)
    assert all(node["current"] for node in nodes(site))

    site.rancher.hold("deployments")
    file["pools"][1]["revision"] = "2"
    site.create(file, replace=["prod/work"], wait=False)
    site.rancher.settle()
    assert {(node["pool"], node["current"]) for node in nodes(site)} == {("cp", True), ("work", False)}

    site.rancher.resume()
    site.rancher.settle()
    assert [node["current"] for node in nodes(site)] == [True] * 3


def test_a_diagnosis_by_such_an_owner_still_knows_how_the_vms_are_seeded(site_211):
    rancher = site_211.rancher
    rancher.token = rancher.add_user()
    build(site_211)
    state = RancherView(Server(Client(rancher.url, rancher.token, str(rancher.ca_path))), Masker()).of("prod")
    assert [node.seed for node in state.nodes] == [ON_CD] * 3


@pytest.mark.parametrize("place", ["site_211", "site"])
def test_the_drivers_error_is_read_from_the_machine_where_its_vm_is_hidden(request, place):
    """v2.14 hides VMs as v2.11 does, and has the Cluster API of v2.15."""
    site = request.getfixturevalue(place)
    site.rancher.token = site.rancher.add_user()
    site.rancher.fail_machines("the datastore is full")
    build(site)
    site.rancher.faults.answer(403, HIDDEN, path="vmwarevspheremachines", times=None)
    assert {node["error"] for node in nodes(site)} == {"the datastore is full"}


def test_a_key_that_may_not_manage_tokens_is_told_so_and_can_still_destroy(site, tmp_path):
    """From v2.12 to v2.14, all of the API takes an ext/ key but /v3/tokens."""
    site.create(cluster_file())
    refusal = {"type": "error", "status": 401, "code": "Unauthorized", "message": "failed to retrieve auth token"}
    site.rancher.faults.answer(401, refusal, path="^/v3/tokens", times=None)
    assert "ext/" in site.call("kubeconfig", name="prod", path=str(tmp_path / "kubeconfig"))["msg"]
    site.destroy(cluster_file())
    assert site.vms() == []


def test_a_wrong_key_is_not_taken_for_one_that_may_not_manage_tokens(site, tmp_path):
    result = site.call("kubeconfig", name="prod", path=str(tmp_path / "kubeconfig"), rancher_token="ext/token-a:wrong")
    assert "refused the token" in result["msg"]
