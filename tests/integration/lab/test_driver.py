"""The stand-in's vSphere driver against vcsim, and what its guests receive."""

import socket

import pytest

from tests.integration.lab.builders import CLUSTERS, credential, ok, rke1, rke2, status
from tests.lab.rancher.vsphere import guest, vcenter

USER_CONFIG = "#cloud-config\nruncmd: [prepare]\nusers: [default]\nssh_pwauth: no\n"


def failure(rancher):
    assert not rancher.settle()
    return rancher.objects("vmwarevspheremachines")[0]["status"]["failureMessage"]


def test_a_clone_is_made_and_removed_only_with_a_working_credential(rancher, vcsim):
    before = vcsim.vm_names()
    credential_id = credential(rancher, vcsim)
    rke2(rancher, credential_id, cpuCount="6", cfgparam=["guestinfo.a=b=c"], cloudinit="http://127.0.0.1/ignored")
    assert rancher.settle()
    (name,) = rancher.guests
    with vcsim.connect() as content:
        vm = content.searchIndex.FindByInventoryPath(f"/DC0/vm/kubernetes/{name}")
        assert (vm.config.hardware.numCPU, vm.runtime.powerState) == (6, "poweredOn")
    assert {k: v for k, v in vcsim.extra_config(name).items() if k.startswith("guestinfo.")} == {"guestinfo.a": "b=c"}
    ok(rancher, "DELETE", f"{CLUSTERS}/prod")
    for password, left in (("wrong", sorted([*before, name])), (vcsim.password, before)):
        ok(
            rancher,
            "PUT",
            f"/v3/cloudcredentials/{credential_id}",
            {"vmwarevspherecredentialConfig": {"password": password}},
        )
        rancher.settle()
        assert (vcsim.vm_names(), bool(rancher.objects("clusters"))) == (left, left != before)


def test_the_driver_s_errors(rancher, vcsim):
    for login, config, message in [
        ({"password": "wrong"}, {}, 'pre-create check: "ServerFaultCode: Login failure"'),
        ({}, {"folder": "nope"}, "pre-create check: \"folder '/DC0/vm/nope' not found"),
        ({}, {"datacenter": "DC0"}, "folder '/DC0/vm/DC0/vm/kubernetes' not found"),
        ({}, {"network": ["nope"]}, "network 'nope' not found"),
        ({}, {"pool": ""}, "default resource pool resolves to multiple instances"),
        ({}, {"cloneFrom": "nope"}, "during machine creation: vm 'nope' not found"),
        ({}, {"datastore": "nope"}, "during machine creation: datastore 'nope' not found"),
    ]:
        rancher.reset()
        rke2(rancher, credential(rancher, vcsim, **login), **config)
        assert message in failure(rancher)


def test_inventory_lists(rancher, vcsim):
    def listed(kind, **login):
        query = f"cloudCredentialId={credential(rancher, vcsim, **login)}&dataCenter=/DC0"
        return rancher.call("GET", f"/meta/vsphere/{kind}?{query}")

    assert listed("templates") == (200, {"data": ["/DC0/vm/ubuntu-24.04"]})
    assert listed("folders")[1]["data"] == ["", "/DC0/vm", "/DC0/vm/kubernetes"]
    assert "/DC0/network/VM Network" in listed("networks")[1]["data"]
    assert listed("data-centers", password="wrong")[1]["status"] == "422"


def test_rancher_s_merge_of_the_cloud_config(each_rancher):
    rke2(each_rancher, cloudConfig=USER_CONFIG)
    assert each_rancher.settle()
    (received,) = each_rancher.guests.values()
    merged = received.cloud_config
    assert (merged["hostname"], merged["runcmd"]) == (received.name, ["prepare", f"sh {guest.INSTALLER}"])
    assert (merged["users"][0], merged["users"][1]["name"]) == ("default", "docker")
    assert merged["ssh_pwauth"] == (False if each_rancher.release.has_rke1 else "no")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n#cloud-config\n", "does not begin with"),
        ("#cloud-config\nruncmd: echo\n", "unable to get runcmd"),
        ("#cloud-config\nusers: {a: {}}\n", "panic"),
        ("#cloud-config\na: 1\na: 2\n", "already defined"),
    ],
)
def test_cloud_configs_that_the_merge_cannot_take(rancher, text, message):
    rke2(rancher, cloudConfig=text)
    assert message in failure(rancher)


def test_rke2_from_an_iso_never_gets_its_agent(rancher):
    rke2(rancher, creationType="legacy", cloudConfig=USER_CONFIG)
    assert rancher.settle()
    assert "waiting for agent to check in" in status(rancher, "Ready")["message"]


def test_a_legacy_guest_fetches_its_cloud_config(rancher_211, web):
    rke1(rancher_211, creationType="legacy", cloudinit=f"{web.url}/node.yml", cloudConfig="#cloud-config\nignored: 1")
    assert not rancher_211.settle()
    assert "404" in rancher_211.guests["old-1"].fetch_error
    (web.root / "node.yml").write_text(USER_CONFIG)
    (web.root / "node.yml").chmod(0o644)
    assert rancher_211.settle()
    assert rancher_211.guests["old-1"].user_data == USER_CONFIG


@pytest.mark.parametrize("host", ["192.0.2.1", "files.invalid", "127.0.0.1.invalid"])
def test_nothing_beyond_loopback_is_looked_up_or_dialled(monkeypatch, host):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *args, **options: pytest.fail("it used the network"))
    config = {"creationType": "legacy", "cloudinit": f"http://{host}/node.yml"}
    booted = guest.prepare("node", config, installer=None, strict_yaml=False)
    guest.boot(booted, config)
    assert "unreachable" in booted.fetch_error
    with pytest.raises(vcenter.DriverError, match="no such host"), vcenter.session({"vcenter": host}):
        pass
