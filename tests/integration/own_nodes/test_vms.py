import json
import re
import socket
import socketserver
import subprocess
import sys

import pytest
from pyVmomi import vim

from plugins.module_utils._own_nodes.vms import ssh, ssh_probe
from plugins.module_utils._own_nodes.vms.host_keys import bare_key
from tests.lab.vcsim import finish
from tests.support.ansible import module, tasks
from tests.support.checkout import ROOT
from tests.support.site import PLACEMENT, ids
from tests.support.vcenter_front import Front, fault, serving, unread
from tests.support.vcenter_probe import CLUSTER, Admin, brief, check, login_to
from tests.support.vms import (
    KEY,
    WRITES,
    VmSite,
    attach_volume,
    devices,
    disks,
    documents,
    set_settings,
    settings,
    steps,
    vm_file,
)

TWO = ("127.0.0.11/8", "127.0.0.12/8")
GONE = {"state": "absent", "confirm": ["prod"]}
PASSWORD = 'p@ss %41 $HOME "quoted"'
GB = 2**30


@pytest.fixture
def vms(vcsim):
    with serving(Front(vcsim)) as front, vcsim.connect() as content:
        yield VmSite(front, content)


def proxied(file, password=PASSWORD, **guest):
    proxy = {"http": "http://proxy.example.com:8080", "username": "svc", "password": password}
    network = file["network"] | {"node_cidrs": ["127.0.0.0/8"]}
    return file | {"proxy": proxy, "network": network, "guest": file["guest"] | guest}


def test_clone_rerun_and_destroy(vms):
    file = vm_file(*TWO, pool={"cpus": 4, "memory_mb": 8192, "disk_gb": 60})
    preview = vms.run(file, check=True)
    assert [(vm["state"], vm["exists"], vm["address"]) for vm in preview["vms"]][1] == ("missing", False, "127.0.0.12")
    result = vms.predicted(file)
    assert steps(result) == [("prod/db-1", "create", "in place"), ("prod/db-2", "create", "in place")]
    assert result["findings"] == []
    assert len(vms.front.requests("Login")) == 1
    assert vms.writes() == [
        each for each in ("CloneVM", "ReconfigVM", "ReconfigVM", "PowerOnVM") for each in [f"{each}_Task"] * 2
    ]
    assert vms.names() == ["db-1", "db-2"]

    vm = vms.vm("db-2")
    hardware, (nic,) = vm.config.hardware, devices(vm, vim.vm.device.VirtualEthernetCard)
    assert (hardware.numCPU, hardware.memoryMB, disks(vm)[0].capacityInBytes) == (4, 8192, 60 * GB)
    assert (vm.runtime.powerState, nic.backing.deviceName) == ("poweredOn", "VM Network")
    assert settings(vm)["disk.EnableUUID"] == "TRUE"
    metadata, userdata = documents(vm)
    assert metadata == {
        "instance-id": vm.config.instanceUuid,
        "local-hostname": "db-2",
        "redact": ["userdata"],
        "network": {
            "version": 2,
            "ethernets": {
                "nic0": {
                    "match": {"macaddress": nic.macAddress},
                    "dhcp4": False,
                    "addresses": ["127.0.0.12/8"],
                    "routes": [{"to": "0.0.0.0/0", "via": "127.0.0.254"}],
                    "nameservers": {"addresses": ["127.0.0.53", "127.0.0.54"]},
                }
            },
        },
    }
    assert (userdata["users"][1]["name"], userdata["users"][1]["ssh_authorized_keys"]) == ("ops", [KEY])
    first, second = result["vms"]
    assert first["host_key"] != second["host_key"] == userdata["ssh_keys"]["ecdsa_public"]
    assert second["host_vars"] == {"ansible_host": "127.0.0.12", "ansible_port": 22, "ansible_user": "ops"}
    assert (second["state"], second["moid"]) == ("ready", vm._moId)

    set_settings(vm, {"guestinfo.userdata": "---", "guestinfo.userdata.encoding": " "})
    assert vms.assert_settled(file)["vms"][1]["host_key"] == second["host_key"]

    assert "rancher_confirm: prod" in vms.refused(file, state="absent")["rancher/destroy-needs-consent"]
    assert len(vms.predicted({"name": "prod"}, **GONE)["plan"]) == 2
    assert vms.names() == []
    vms.assert_settled(file, **GONE)


def test_what_never_costs_a_vm(vms):
    file = proxied(vm_file(*TWO), proxy_login="always")
    result = vms.run(file, diff=True)
    assert "svc:p%40ss" in str(documents(vms.vm("db-1"))[1])
    assert not re.search("p@ss|p%40ss|PRIVATE", json.dumps(result) + settings(vms.vm("db-1"))["drover.mark"])

    same = proxied(vm_file(*TWO), "another password", proxy_login="always")
    same["pools"][0]["vms"].reverse()
    same["network"]["dns"].reverse()
    same["vsphere"] |= {"template": "/DC0/vm/ubuntu-24.04", "network": ["/DC0/network/VM Network"]}
    same["vsphere"]["folder"] = "/DC0/vm/kubernetes"
    finish(vms.find("/DC0/vm/ubuntu-24.04").Destroy())
    finish(vms.vm("db-1").Rename("renamed-by-an-admin"))
    finish(vms.vm("db-2").Reconfigure(vim.vm.ConfigSpec(memoryMB=16384)))
    assert vms.assert_settled(same)["findings"] == []

    same["guest"]["ssh_user"], same["vsphere"]["datastore"], same["pools"][0]["disk_gb"] = "other", "elsewhere", 20
    result = vms.assert_settled(same)
    assert ids(result, "info") == ["vsphere/new-vms-only"] * 2
    assert ids(result, "warning") == ["vsphere/disk-not-shrunk"] * 2


def test_the_proxys_login_passes_through_vcenter_only_if_the_first_boot_needs_it(vms):
    vms.run(proxied(vm_file()), rancher_url="https://rancher.example.com")
    userdata = str(documents(vms.vm("db-1"))[1])
    assert "http://proxy.example.com:8080" in userdata and "rancher.example.com" in userdata
    assert "svc:" not in userdata


def test_several_nics_and_zones(vms, tmp_path):
    admin = Admin(vms.content)
    pod = vms.find("/DC0/datastore").CreateStoragePod("pod")
    finish(pod.MoveInto([admin.datastore(name, f"{CLUSTER}/DC0_C0_H0", tmp_path / name) for name in "ab"]))
    nics = [{"address": "10.1.0.5/24"}, {"address": "10.2.0.5/24", "gateway": "10.2.0.1"}]
    nics += [{"address": "fd00::5/64", "gateway": "fe80::1"}]
    place = {
        "network": ["DC0_DVPG0", "VM Network", "DC0_DVPG0", "VM Network"],
        "host": "DC0_C0_H0",
        "datastore_cluster": "pod",
    }
    members = [{"name": "edge-1.example.com", "nics": nics}, {"name": "edge-2"}]
    file = vm_file()
    file["pools"].append({"name": "edge", "roles": ["worker"], "vsphere": place, "dns": "10.2.0.2", "vms": members})
    result = vms.run(file, parallel=2)

    edge = vms.vm("edge-1.example.com")
    adapters = devices(edge, vim.vm.device.VirtualEthernetCard)
    group = vms.find("/DC0/network/DC0_DVPG0").key
    assert [nic.backing.port.portgroupKey for nic in adapters[::2]] == [group] * 2
    assert [nic.backing.deviceName for nic in adapters[1::2]] == ["VM Network"] * 2
    ethernets = list(documents(edge)[0]["network"]["ethernets"].values())
    assert [each["match"]["macaddress"] for each in ethernets] == [nic.macAddress for nic in adapters]
    assert [each.get("addresses") for each in ethernets] == [["10.1.0.5/24"], ["10.2.0.5/24"], ["fd00::5/64"], None]
    assert [each["routes"][0]["via"] for each in ethernets[1:3]] == ["10.2.0.1", "fe80::1"]
    assert ethernets[1]["nameservers"] == {"addresses": ["10.2.0.2"]}
    assert ethernets[3]["dhcp4-overrides"] == {"use-routes": False}
    assert edge.runtime.host.name == "DC0_C0_H0"
    stores = [vms.vm(vm["name"]).config.files.vmPathName.split()[0] for vm in result["vms"]]
    assert (stores[0], sorted(stores[1:])) == ("[LocalDS_0]", ["[a]", "[b]"])

    set_settings(vms.vm("edge-2"), {"SET.guest.ipAddress": "10.1.0.77"})
    assert [vm["address"] for vm in vms.assert_settled(file)["vms"]] == ["127.0.0.11", "10.1.0.5", "10.1.0.77"]


def test_without_drs_the_hosts_take_turns(vms):
    drs = vim.cluster.ConfigSpecEx(drsConfig=vim.cluster.DrsConfigInfo(enabled=False))
    finish(vms.find(CLUSTER).ReconfigureEx(drs, True))

    def drs_is_off(method, request, forward):  # vcsim may keep its setting
        status, body = forward()
        return status, body.replace("<drsConfig><enabled>true", "<drsConfig><enabled>false")

    vms.front.answer = drs_is_off
    assert vms.run(vm_file(*TWO))["findings"] == []
    assert sorted(vms.vm(name).runtime.host.name for name in vms.names()) == ["DC0_C0_H0", "DC0_C0_H1"]


def test_a_member_of_a_datastore_cluster_is_chosen_only_where_it_is_mounted(vms, tmp_path):
    admin, hosts = Admin(vms.content), {"far": "/DC0/host/DC0_H0/DC0_H0", "near": f"{CLUSTER}/DC0_C0_H1"}
    hosts["next"] = f"{CLUSTER}/DC0_C0_H2"
    pod = vms.find("/DC0/datastore").CreateStoragePod("pod")
    finish(pod.MoveInto([admin.datastore(name, host, tmp_path / name) for name, host in hosts.items()]))

    def answer(method, request, forward):
        status, body = forward()
        body = re.sub(r"(<name>far</name><url>.*?<freeSpace>)\d+", rf"\g<1>{2**50}", body)
        body = re.sub(r"(<name>next</name><url>.*?<freeSpace>)\d+", rf"\g<1>{2**49}", body)
        return status, body.replace("<drsConfig><enabled>true", "<drsConfig><enabled>false")

    vms.front.answer = answer
    vms.run(vm_file(pool={"vsphere": {"datastore_cluster": "pod"}}))
    vm = vms.vm("db-1")
    assert (vm.config.files.vmPathName.split()[0], vm.runtime.host.name) == ("[next]", "DC0_C0_H2")


def test_a_standard_port_group_is_named_to_vcenter_as_vcenter_spells_it(vms):
    """Its name is all that connects an adapter to it."""
    name = "vlan 10.0.0.0%2f24 "

    def renamed(method, request, forward):
        status, body = fault("NotSupported") if method == "CloneVM_Task" else forward()
        return status, body.replace(">VM Network<", f">{name}<")

    vms.front.answer = renamed
    vms.attempt(vm_file(vsphere=PLACEMENT | {"network": "vlan*"}))
    assert f"<deviceName>{name}</deviceName>" in vms.front.requests("CloneVM_Task")[0]


def test_a_file_that_cannot_work_is_refused_before_any_write(vms):
    def placed(**changes):
        return vm_file(vsphere=PLACEMENT | changes)

    assert "Did you mean 'ubuntu-24.04'" in vms.refused(placed(template="ubuntu-24.4"))["vsphere/not-found"]
    assert "Rancher" not in vms.refused(placed(network="nowhere"))["vsphere/not-found"]
    assert "content library" in vms.refused(placed(content_library="images"), skip=["spec"])["spec/cannot-clone"]
    assert list(vms.refused(vm_file(pool={"memory_mb": 4097}))) == ["spec/cannot-clone"]
    assert list(vms.refused(vm_file("127.0.0.11/8", "127.0.0.11/8"))) == ["cidr/duplicate-address"]
    assert "does not lead to one object" in vms.attempt(placed(datastore="none"), skip=["vsphere"])["msg"]
    assert "parallel must be" in vms.attempt(vm_file(), parallel=0)["msg"]
    assert vms.names() == []


def test_a_file_without_vms_needs_no_vcenter(monkeypatch):
    monkeypatch.delenv("VMWARE_HOST", raising=False)
    result = module(
        "vsphere_vms", cluster={"name": "prod", "pools": [{"name": "all", "roles": "worker", "group": "g"}]}
    )
    assert (result["changed"], result["vms"], result["pending"]) == (False, [], [])
    assert "VMWARE_HOST" in module("vsphere_vms", cluster=vm_file())["msg"]


def test_only_our_vms_are_touched(vms):
    stranger = vms.clone("db-2", folder="/DC0/vm")
    assert (
        "/DC0/vm/db-2 exists"
        in vms.refused(vm_file(*TWO), replace=["prod/db"], skip=["vsphere"])["vsphere/vm-not-ours"]
    )
    vms.run(vm_file())
    assert list(vms.refused(vm_file(name="test"))) == ["vsphere/vm-not-ours"]

    # vCenter copies the advanced settings into a clone, and vcsim does not.
    set_settings(stranger, {"drover.mark": settings(vms.vm("db-1"))["drover.mark"]})
    assert "is a copy" in vms.refused(vm_file(*TWO))["vsphere/vm-not-ours"]
    vms.assert_settled(vm_file())
    vms.clone("db-3.new-0123456789ab")
    vms.assert_settled({"name": "test"}, state="absent", confirm=["test"])
    vms.run(vm_file(), **GONE)
    assert vms.names() == ["db-2", "db-3.new-0123456789ab"]


def test_a_namesake_cluster_of_another_rancher_is_left_alone(vms):
    here, there = {"rancher_url": "https://a.example.com"}, {"rancher_url": "https://b.example.com"}
    vms.run(vm_file(), **here)
    assert list(vms.refused(vm_file(), skip=["vsphere"], **there)) == ["vsphere/other-rancher"]
    assert list(vms.refused(vm_file(), **GONE, **there)) == ["vsphere/other-rancher"]
    assert list(vms.refused(vm_file("127.0.0.99/8"), replace=["prod/db"], **there)) == ["vsphere/vm-not-ours"]
    other = vm_file(pool={"vms": [{"name": "web-1", "address": "127.0.0.99/8"}]})
    assert ids(vms.run(other, **there), "warning") == ["vsphere/other-rancher"]
    vms.assert_settled({"name": "prod"}, **GONE)
    vms.run({"name": "prod"}, **GONE, **there)
    assert vms.names() == ["db-1"]


def test_replacing_needs_consent_and_goes_one_at_a_time(vms):
    old = [vm["moid"] for vm in vms.run(vm_file(*TWO))["vms"]]
    vms.clone("debian", folder="/DC0/vm").MarkAsTemplate()
    changes = {
        "template": vm_file(*TWO, vsphere=PLACEMENT | {"template": "debian"}),
        "network": vm_file(*TWO, vsphere=PLACEMENT | {"network": "DC0_DVPG0"}),
        "address": vm_file("127.0.0.11/8", "127.0.0.13/8"),
        "gateway": vm_file(*TWO, pool={"gateway": "127.0.0.253"}),
        "dns": vm_file(*TWO, pool={"dns": "127.0.0.55"}),
        "revision": vm_file(*TWO, pool={"revision": "2"}),
    }
    for reason, file in changes.items():
        said = vms.refused(file, replace=["test/db", "db"], delete=["prod/db"], skip=["rancher"])
        assert f"its {reason} (" in said["rancher/replace-needs-consent"]
    assert list(vms.refused(vm_file(*reversed(TWO)), replace=["prod/db"])) == ["cidr/address-in-use"]

    left = vms.assert_settled(file, in_place_only=True)
    assert left["stale_pools"] == ["db"]
    assert [(vm["state"], vm["needs"], vm["reasons"]) for vm in left["vms"]] == [("stale", "replace", ["revision"])] * 2
    deferred = vms.predicted(file, replace=["prod/db"], defer=True)
    assert (deferred["changed"], vms.writes()) == (False, [])
    assert [(vm["name"], vm["action"]) for vm in deferred["pending"]] == [("db-1", "replace"), ("db-2", "replace")]

    one = vms.predicted(file, replace=["prod/db-2"], only=["db-2"])
    assert steps(one) == [("prod/db-2", "replace", "replaces 1")]
    assert [(vm["state"], vm["moid"] in old) for vm in one["vms"]] == [("stale", True), ("ready", False)]

    vms.predicted(changes["template"], replace=["prod/db"])
    turn = ["CloneVM", "ReconfigVM", "PowerOffVM", "Destroy", "ReconfigVM", "PowerOnVM"]
    assert [write.removesuffix("_Task") for write in vms.writes()] == turn * 2
    assert vms.names() == ["db-1", "db-2", "debian"]
    vms.assert_settled(changes["template"])


def test_sizes_and_power(vms):
    moid = vms.run(vm_file())["vms"][0]["moid"]
    vm = vms.vm("db-1")
    assert steps(vms.predicted(vm_file(pool={"disk_gb": 50}))) == [("prod/db-1", "update", "in place")]
    assert (vms.writes(), disks(vm)[0].capacityInBytes) == (["ReconfigVM_Task"], 50 * GB)

    larger = vm_file(pool={"disk_gb": 50, "cpus": 3, "memory_mb": 6144})
    assert "restart the VM db-1" in vms.refused(larger)["rancher/replace-needs-consent"]
    vms.front.answer = lambda method, _, forward: fault("ToolsUnavailable") if method == "ShutdownGuest" else forward()
    assert "power is never cut" in vms.attempt(larger, replace=["prod/db"])["msg"]
    assert vms.writes() == ["ShutdownGuest"]
    vms.front.answer = lambda method, _, forward: forward()
    result = vms.predicted(larger, replace=["prod/db"])
    assert (steps(result), result["vms"][0]["moid"]) == ([("prod/db-1", "resize", "restarts nodes")], moid)
    assert vms.writes() == ["ShutdownGuest", "ReconfigVM_Task", "PowerOnVM_Task"]
    assert (vm.config.hardware.numCPU, vm.config.hardware.memoryMB) == (3, 6144)

    finish(vm.PowerOff())
    assert steps(vms.predicted(larger)) == [("prod/db-1", "start", "in place")]
    larger["pools"][0]["name"] = "renamed"
    assert vms.predicted(larger)["plan"][0]["fields"] == ["pool"]
    vms.assert_settled(larger)
    finish(vm.CreateSnapshot("backup", "", False, False))
    larger["pools"][0]["disk_gb"] = 60
    assert list(vms.refused(larger)) == ["vsphere/vm-has-snapshots"]


def test_a_vm_that_left_the_file_goes_without_other_peoples_disks(vms):
    vms.run(vm_file(*TWO))
    vm = vms.vm("db-2")
    attach_volume(vm, "[LocalDS_0] volume.vmdk", first_class=True)
    attach_volume(vm, vm.config.files.vmPathName.rpartition("/")[0] + "/by-hand.vmdk", unit=2)
    foreign = [str(disk.key) for disk in disks(vm) if disk.unitNumber]
    assert "rancher_delete: [prod/db-2]" in vms.refused(vm_file(), replace=["prod/db"])["rancher/delete-needs-consent"]
    assert [each["address"] for each in vms.assert_settled(vm_file(), in_place_only=True)["surplus"]] == ["127.0.0.12"]

    finish(vm.CreateSnapshot("backup", "", False, False))
    assert list(vms.refused(vm_file(), delete=["prod/db-2"])) == ["vsphere/vm-has-snapshots"]
    finish(vm.RemoveAllSnapshots())

    vms.front.answer = lambda method, _, forward: fault("FileLocked") if method == "ReconfigVM_Task" else forward()
    assert ids(vms.attempt(vm_file(), delete=["prod/db-2"])) == ["vsphere/task-failed"]
    assert vms.writes() == ["ShutdownGuest", "ReconfigVM_Task"]
    vms.front.answer = lambda method, _, forward: forward()
    result = vms.predicted(vm_file(), delete=["prod/db-2"])
    assert (steps(result), result["surplus"]) == ([("prod/db-2", "delete", "deletes 1")], [])
    assert vms.writes() == ["ReconfigVM_Task", "Destroy_Task"]
    assert ids(result, "info") == ["vsphere/disks-kept"] and "volume.vmdk" in result["findings"][0]["message"]
    (detach,) = vms.front.requests("ReconfigVM_Task")
    assert re.findall(r"<operation>remove</operation><device[^>]*><key>(\d+)", detach) == foreign
    assert "fileOperation" not in detach
    assert vms.names() == ["db-1"]


def cut_at(front, number, carried_out):
    """Hangs up at this write, before or after vCenter has seen it, and stays away."""

    def answer(method, request, forward):
        writes = sum(bool(WRITES.fullmatch(called)) for called, _request in front.calls)
        if writes < number:
            return forward()
        if writes == number and WRITES.fullmatch(method) and carried_out:
            forward()
        return None

    front.answer = answer


JOURNEYS = {
    "create": (4, vm_file(), {}),
    "replace": (7, vm_file(pool={"revision": "2"}), {"replace": ["prod/db"]}),
    "resize": (3, vm_file(pool={"cpus": 4}), {"replace": ["prod/db"]}),
    "destroy": (3, vm_file(), GONE),
}


@pytest.mark.parametrize("journey", JOURNEYS)
def test_a_run_that_is_cut_at_any_write_is_finished_by_the_next(vms, journey):
    writes, file, options = JOURNEYS[journey]
    forwarding = vms.front.answer
    # Cut before a write is as cut after the one before it, so that is tried for the first alone.
    for number, carried_out in [(1, False), *((number, True) for number in range(1, writes + 1))]:
        if journey != "create":
            vms.run(vm_file())
            attach_volume(vms.vm("db-1"), f"[LocalDS_0] volume-{number}-{carried_out}.vmdk")
        cut_at(vms.front, number, carried_out)
        cut = vms.attempt(file, **options)
        assert cut["failed"] and cut["changed"] and "Unexpected" not in cut["msg"], (number, cut)
        made = vms.writes()[: number - (not carried_out)]
        vms.front.answer = forwarding
        vms.run(file, **options)
        assert len(made + vms.writes()) == writes, (number, made, vms.writes())
        vms.assert_settled(file, **({} if journey != "destroy" else options))
        assert vms.names() == ([] if journey == "destroy" else ["db-1"])
        if journey != "destroy":
            vm = vms.vm("db-1")
            assert (vm.runtime.powerState, vm.config.hardware.numCPU) == ("poweredOn", file["pools"][0].get("cpus", 2))
            assert documents(vm)[0]["instance-id"] == vm.config.instanceUuid
            finish(vm.PowerOff())
            finish(vm.Destroy())


def test_a_half_made_clone_follows_the_file(vms):
    def half_made():
        forwarding = vms.front.answer
        cut_at(vms.front, 1, carried_out=True)
        vms.attempt(vm_file())
        vms.front.answer = forwarding
        return vms.names()[0]

    draft = half_made()
    assert vms.run(vm_file(), check=True)["vms"][0]["state"] == "unfinished"
    finish(vms.vm(draft).PowerOn())
    assert list(vms.refused(vm_file())) == ["vsphere/draft-running"]
    finish(vms.vm(draft).PowerOff())
    result = vms.predicted(vm_file(pool={"revision": "2"}))
    assert steps(result) == [(f"prod/{draft}", "delete", "in place"), ("prod/db-1", "create", "in place")]
    vms.run(vm_file(), **GONE)
    half_made()
    assert steps(vms.run(vm_file(vsphere=PLACEMENT | {"network": "DC0_DVPG0"})))[0][1] == "finish"
    assert [bool(nic.backing.port) for nic in devices(vms.vm("db-1"), vim.vm.device.VirtualEthernetCard)] == [True]
    vms.run(vm_file(), **GONE)
    half_made()
    vms.run({"name": "prod"}, **GONE)
    assert vms.names() == []


def test_a_clone_that_an_earlier_run_is_still_making_is_awaited(vms):
    unready = iter([True, True])

    def answer(method, request, forward):
        if method == "CloneVM_Task":
            forward()  # the earlier run's, so that ours meets its name
        status, body = forward()
        if ".new-" in body and "<name>config.hardware</name>" in body and next(unready, False):
            body = re.sub(r"<propSet><name>config\..*?</propSet>", "", body)
        return status, body

    vms.front.answer = answer
    assert "waiting for vCenter to finish cloning db-1" in " ".join(vms.run(vm_file())["progress"])
    assert vms.names() == ["db-1"]


def test_one_failed_clone_spares_the_others_and_its_predecessor(vms):
    def answer(method, request, forward):
        return fault("NoDiskSpace") if method == "CloneVM_Task" and "db-1" in request else forward()

    vms.front.answer = answer
    result = vms.attempt(vm_file(*TWO))
    assert (result["changed"], [vm["state"] for vm in result["vms"]]) == (True, ["missing", "ready"])
    assert "NoDiskSpace" in result["msg"]
    vms.front.answer = lambda method, _, forward: forward()
    vms.run(vm_file(*TWO))
    vms.front.answer = answer
    assert vms.attempt(vm_file(*TWO, pool={"revision": "2"}), replace=["prod/db"])["failed"]
    assert (vms.writes(), vms.names()) == (["CloneVM_Task"], ["db-1", "db-2"])


def test_a_vm_that_cannot_be_told_apart_or_read_stops_the_run(vms):
    vms.run(vm_file())
    vm, twin = vms.vm("db-1"), vms.clone("twin")
    finish(twin.Reconfigure(vim.vm.ConfigSpec(instanceUuid=vm.config.instanceUuid)))
    set_settings(twin, {"drover.mark": settings(vm)["drover.mark"]})
    assert list(vms.refused(vm_file(), **GONE)) == ["vsphere/vm-ambiguous"]
    finish(twin.Destroy())

    def without_config(method, request, forward):
        status, body = forward()
        return status, re.sub(r"<propSet><name>config\..*?</propSet>", "", body)

    vms.front.answer = without_config
    assert list(vms.refused(vm_file(), **GONE)) == ["vsphere/vm-unavailable"]


def test_vapp_properties_are_dropped_only_where_there_are_some(vms):
    vms.run(vm_file())
    assert "vAppConfigRemoved" not in vms.front.requests("CloneVM_Task")[0]
    image = vms.clone("cloud-image", folder="/DC0/vm")
    seed = vim.vApp.PropertySpec(operation="add", info=vim.vApp.PropertyInfo(key=1, id="user-data"))
    finish(image.Reconfigure(vim.vm.ConfigSpec(vAppConfig=vim.vApp.VmConfigSpec(property=[seed]))))
    vms.run(vm_file(vsphere=PLACEMENT | {"template": "cloud-image"}), replace=["prod/db"])
    assert "<vAppConfigRemoved>true" in vms.front.requests("CloneVM_Task")[0]


def test_marks_are_found_where_vcenter_refuses_to_pick_one_setting(vms):
    vms.run(vm_file())
    vms.front.answer = lambda _, request, forward: fault("InvalidProperty") if "extraConfig[" in request else forward()
    assert len(vms.run({"name": "prod"}, **GONE)["plan"]) == 1


def test_a_session_that_ends_in_the_search_for_marks_is_not_a_cluster_without_vms(vms):
    vms.run(vm_file())

    def answer(method, request, forward):
        status, body = forward(re.sub(r"extraConfig\[.*?]", "extraConfig", request))
        return unread((status, body), "config.extraConfig", "NotAuthenticated")

    vms.front.answer = answer
    assert "vCenter ended the session" in vms.attempt({"name": "prod"}, **GONE).get("msg", "")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/data/stored/vms/*.json")), ids=lambda path: path.stem)
def test_what_a_release_left_in_vcenter_is_still_ours(vms, path):
    stored = json.loads(path.read_text())
    vm, mark = vms.clone("db-1"), json.loads(stored["settings"]["drover.mark"])
    finish(vm.Reconfigure(vim.vm.ConfigSpec(instanceUuid=mark["uuid"], numCPUs=2, memoryMB=4096)))
    finish(vm.PowerOn())
    set_settings(vm, stored["settings"])
    result = vms.assert_settled(stored["file"], rancher_url="https://rancher.example.com")
    assert (result["findings"], result["vms"][0]["host_key"]) == ([], mark["host_key"])
    off = stored["file"] | {"guest": stored["file"]["guest"] | {"boot_report": False}}
    assert vms.assert_settled(off, rancher_url="https://rancher.example.com")["findings"] == []

    set_settings(vm, {"drover.mark": json.dumps(mark | {"format": 99})})
    assert "newer release" in vms.attempt(stored["file"])["msg"]
    for damaged in ("{", "[]", json.dumps(mark | {"networks": [1]}), json.dumps(mark | {"cpus": "2"})):
        set_settings(vm, {"drover.mark": damaged})
        assert list(vms.refused(stored["file"])) == ["vsphere/vm-not-ours"]

    finish(vm.Rename("kept"))
    vms.clone(stored["draft"])
    assert steps(vms.run(stored["file"])) == [("prod/db-1", "finish", "in place")]
    written = json.loads(settings(vms.vm("db-1"))["drover.mark"])
    if written["format"] == mark["format"]:
        own = ("uuid", "disks", "host_key", "guest", "rancher")
        assert {**written, **{key: mark[key] for key in own}} == mark
        assert re.fullmatch(r"\d+:[0-9a-f-]{36}", *written["disks"])


class Greeter(socketserver.ThreadingTCPServer):
    """Stands for sshd at 127.0.0.11, and greets only from its `greets_from`th connection on."""

    def __init__(self, greets_from=1):
        super().__init__(("127.0.0.11", 0), None)
        self.greets_from, self.port = greets_from, self.server_address[1]

    def finish_request(self, request, address):
        self.greets_from -= 1
        request.sendall(b"" if self.greets_from > 0 else b"Welcome\r\nSSH-2.0-OpenSSH_9.2\r\n")


def test_the_wait_for_ssh_shows_progress_and_ends_with_a_cause(vms, monkeypatch):
    quick = {"wait": True, "poll_interval": 0.05}
    with socket.socket() as closed:
        closed.bind(("127.0.0.11", 0))
        result = vms.attempt(vm_file(), ssh_port=closed.getsockname()[1], **quick, timeout=2)
    assert (ids(result), result["changed"]) == (["ssh/no-answer"], True)
    assert "db-1 has no SSH at 127.0.0.11 port" in result["msg"] and "connection refused" in result["msg"]

    with serving(Greeter(greets_from=3)) as server:
        quick["ssh_port"] = server.port
        assert "waiting for SSH on db-1" in vms.assert_settled(vm_file(), **quick)["progress"][0]
        monkeypatch.setattr(ssh_probe, "_host_keys", lambda *_: [KEY])
        monkeypatch.setattr(ssh, "_OTHER_KEY_SECONDS", 0)
        assert list(vms.refused(vm_file(), **quick)) == ["ssh/host-key-differs"]
        assert vms.run(vm_file(), skip=["ssh/host-key-differs"], **quick)["vms"][0]["host_key"] == ""
        # A successor that does not come up keeps the next VM from being replaced.
        vms.run(vm_file(*TWO))
        result = vms.attempt(vm_file(*TWO, pool={"revision": "2"}), replace=["prod/db"], **quick)
        assert [vm["state"] for vm in result["vms"]] == ["ready", "stale"]


def test_preflight_asks_for_what_we_use(vms, vcsim):
    def denying(*privileges):
        def answer(method, request, forward):
            status, body = forward()
            for privilege in privileges:
                body = body.replace(f"{privilege}</privId><isGranted>true", f"{privilege}</privId><isGranted>false")
            return status, body

        vms.front.answer = answer
        return check(login_to(vcsim, vms.front), vm_file(pool={"machine_overrides": {"datastore": "none"}}))

    assert brief(denying("Datastore.FileManagement", "Datastore.Browse")) == []
    assert brief(denying("VirtualMachine.Config.RemoveDisk")) == [("warning", "no-privilege", "vsphere.folder")]
    assert brief(denying("VirtualMachine.Config.Rename")) == [("error", "no-privilege", "vsphere.folder")]
    assert "vsphere_vms cannot make a VM" in vms.refused(vm_file())["vsphere/no-privilege"]


def test_the_role_gives_connection_variables_that_pin_the_host_key(vms, vcsim, tmp_path):
    (tmp_path / "vars.json").write_text(json.dumps({"rancher_cluster": proxied(vm_file(), proxy_login="always")}))
    role = {"ansible.builtin.include_role": {"name": "drover.rancher.node_vm"}}
    arguments = "{{ node_vm_result.vms[0].host_vars.ansible_ssh_common_args }}"
    script = f"ssh -G {arguments} 127.0.0.11 > seen; cat $(sed -n 's/^globalknownhostsfile //p' seen) > known"
    ask_ssh = {"ansible.builtin.shell": {"cmd": script, "chdir": str(tmp_path)}, "changed_when": False}
    with serving(Greeter()) as server:
        options = ("-e", f"@{tmp_path}/vars.json", "-e", f"node_vm_ssh_port={server.port}", "-vvv", "--diff")
        run = tasks(tmp_path, [role, ask_ssh], *options, "--ssh-common-args", "-o ServerAliveInterval=7", env=vcsim.env)
    assert run.changed == 1
    assert "create vm prod/db-1" in run.output and "cloning db-1" in run.output
    assert not re.search(f"p@ss|p%40ss|PRIVATE KEY|{vcsim.password}", run.output)
    seen = dict(line.split(" ", 1) for line in (tmp_path / "seen").read_text().splitlines())
    assert (seen["serveraliveinterval"], seen["stricthostkeychecking"]) == ("7", "true")
    keys = documents(vms.vm("db-1"))[1]["ssh_keys"]
    assert (tmp_path / "known").read_text() == f"{seen['hostkeyalias']} {keys['ecdsa_public']}\n"
    (tmp_path / "key").touch(0o600)
    (tmp_path / "key").write_text(keys["ecdsa_private"])
    derived = subprocess.run(["ssh-keygen", "-y", "-f", tmp_path / "key"], capture_output=True, text=True, check=True)
    assert derived.stdout.strip() == keys["ecdsa_public"]


def test_the_probe_tells_a_real_sshd_by_its_host_key(node_site):
    (node,) = node_site.boot("n1")
    own = bare_key(node.out("cat /etc/ssh/ssh_host_*_key.pub"))
    script = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); from {ssh_probe.__name__} import probe_ssh\n"
        f"for key in sys.argv[1:]: print(probe_ssh({node.address!r}, 22, key, 20).kind)"
    )
    answers = node_site.run([sys.executable, "-c", script, own, bare_key(KEY)]).stdout.splitlines()
    assert answers == [ssh_probe.ANSWERS, ssh_probe.OTHER_KEY]
