"""`diagnose` with a name, against the stand-in and vcsim."""

import pytest
from pyVmomi import vim

from tests.support.hosts import Fleet, own_file
from tests.support.journeys import without_waiting
from tests.support.site import PLACEMENT, cluster_file, ids
from tests.support.stuck import UNTRUSTED, alarms, build, diagnose, on_vm, posting, unplugging, workers
from tests.support.vcenter_front import Front, serving

LOG = "/configmaps/provisioning-log"
WRONG_PASSWORD = "ServerFaultCode: Cannot complete login due to an incorrect user name or password."


def place(request, distribution):
    return request.getfixturevalue("site_211" if distribution == "rke1" else "site")


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_a_healthy_cluster_gives_no_finding_until_a_vm_is_switched_off(request, vcsim, distribution):
    site = place(request, distribution)
    build(site, cluster_file(distribution=distribution))
    mark, result = site.rancher.mark(), diagnose(site)
    assert (result["findings"], result["healthy"], result["changed"]) == ([], True, False)
    assert result["summary"] == "prod has 3 of 3 nodes ready. Nothing that was seen is wrong."
    assert diagnose(site, name=result["id"])["summary"] == result["summary"]

    on_vm(vcsim, workers(site)[0], lambda vm: vm.PowerOff())
    result = diagnose(site)
    assert (alarms(result), result["findings"][0]["where"]) == (["vsphere/vm-off"], workers(site)[0])
    assert site.rancher.writes(since=mark) == []


def test_each_node_shows_its_earliest_fault_and_nodes_share_a_finding(site, vcsim):
    file = cluster_file()
    file["pools"][1]["count"] = 7
    site.rancher.stall_machines(name="work")
    build(site, file)
    assert ids(diagnose(site)) == []
    gone, off, cut, no_cd, *distrusting = workers(site)
    for name in (off, cut, *distrusting):
        on_vm(vcsim, name, posting(UNTRUSTED, site.rancher.url))
    for name in (gone, off):
        on_vm(vcsim, name, lambda vm: vm.PowerOff())
    on_vm(vcsim, gone, lambda vm: vm.Destroy())
    on_vm(vcsim, cut, unplugging(vim.vm.device.VirtualEthernetCard))
    on_vm(vcsim, no_cd, unplugging(vim.vm.device.VirtualCdrom))

    with serving(Front(vcsim)) as front:
        result = diagnose(site, vcenter_port=front.server_address[1])
    assert [(each["id"], each["where"]) for each in result["findings"] if each["severity"] != "info"] == [
        ("vsphere/vm-gone", gone),
        *sorted(
            [("vsphere/vm-off", off), ("vsphere/nic-disconnected", cut), ("vsphere/seed-cd-missing", no_cd)],
            key=lambda pair: pair[1],
        ),
        ("tls/untrusted-on-node", ", ".join(distrusting)),
    ]
    reads = ["CreateContainerView", "RetrievePropertiesEx", "RetrievePropertiesEx"]
    assert [method for method, _request in front.calls] == ["RetrieveServiceContent", "Login", *reads, "Logout"]

    with serving(Front(vcsim)) as front:
        refused = diagnose(site, vcenter_port=front.server_address[1], vcenter_password="not-the-Password")
    assert len(front.requests("Login")) == 1
    untrusted = diagnose(site, vcenter_validate_certs=True)
    for result, why in ((refused, "refused"), (untrusted, "not trusted"), (diagnose(site, vcenter_host=""), "no vC")):
        assert ids(result) == []
        assert result["findings"][-1]["id"].startswith("vsphere/")
        assert why in result["findings"][-1]["message"]


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_a_standard_user_learns_the_drivers_error(request, distribution):
    site = place(request, distribution)
    site.rancher.token = site.rancher.add_user()
    site.rancher.fail_machines(f'Error with pre-create check: "{WRONG_PASSWORD}"')
    build(site, cluster_file(distribution=distribution))
    site.rancher.faults.answer(403, {"kind": "Status", "reason": "Forbidden"}, path=LOG)
    result = diagnose(site)
    assert ids(result) == ["vsphere/login-refused"]
    assert result["findings"][0]["where"].count("prod-") == 3
    assert {"rancher/not-seen", "vsphere/not-seen"} <= set(ids(result, "info"))


def test_pools_that_lack_different_things_are_told_apart_and_no_vm_is_missed(site, vcsim):
    file = cluster_file(vsphere={**PLACEMENT, "template": "gone-1"})
    file["pools"][1]["vsphere"] = {"template": "gone-2"}
    build(site, file)
    result = diagnose(site, name=None, cluster=file)
    assert alarms(result) == ["vsphere/not-found"] * 2
    assert ["gone-1" in each["message"] for each in result["findings"][:2]] == [True, False]


def test_the_provisioning_log_keeps_the_error_of_a_machine_that_is_gone(site):
    site.rancher.hold("machines")
    build(site)
    failure = f"2026-01-05T10:00:00Z [ERROR] failed creating server: CreateError: {WRONG_PASSWORD}\n"
    for log, named in ((failure, True), (f"{failure}2026-01-05T10:09:00Z [INFO ] provisioning done\n", False)):
        site.rancher.faults.answer(200, {"data": {"log": log}}, path=f"/api/v1/namespaces/c-m-.*{LOG}")
        result = diagnose(site)
        assert ids(result) == []
        assert (alarms(result)[0] == "vsphere/login-refused") == named


@pytest.mark.parametrize("distribution", ["k3s", "rke1"])
def test_a_custom_node_that_stops_answering_is_named(request, monkeypatch, distribution):
    without_waiting(monkeypatch)
    site = request.getfixturevalue("site_211")
    site.rancher.pace = "request"
    Fleet(site, own_file(distribution), {"servers": ["s1"], "workers": ["w1"]}).create()
    site.rancher.settle()
    assert alarms(diagnose(site)) == []
    site.rancher.lose_node("w1")
    site.rancher.settle()
    result = diagnose(site)
    assert (result["findings"][0]["where"], result["healthy"]) == ("w1", False)
    assert result["findings"][0]["severity"] != "info"


def test_what_cannot_be_diagnosed_is_refused_by_its_cause(site):
    build(site)
    assert alarms(diagnose(site, name="local")) == []
    for params, said in (
        ({"name": "prod1"}, "Did you mean prod?"),
        ({"name": " "}, "Name the cluster"),
        ({"name": "prod", "log": "x"}, "exactly one of"),
        ({"log": "x", "dest": "x.json"}, "dest is for"),
        ({"name": "prod", "cluster": {"name": "test"}}, "describes test, not prod"),
    ):
        result = site.call("diagnose", **params)
        assert (result["failed"], result["findings"]) == (True, [])
        assert said in result["msg"]
