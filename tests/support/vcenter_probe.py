"""Runs preflight's vCenter probe and its rules, and builds faults into a vcsim."""

import functools

from pyVmomi import vim

from plugins.module_utils._preflight.catalogue import RULES
from plugins.module_utils._preflight.probes.vcenter import probe_vcenter
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import VCENTER, Facts
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._vsphere.session import VcenterLogin
from tests.lab.vcsim import finish
from tests.support.site import PLACEMENT, cluster_file

VCENTER_RULES = [rule for rule in RULES if rule.source == VCENTER and rule.id.startswith("vsphere/")]
CLUSTER = "/DC0/host/DC0_C0"


def login_to(vcsim, front=None, **changes):
    port = front.server_port if front else vcsim.port
    account = {"username": vcsim.username, "password": vcsim.password, "validate_certs": False}
    return VcenterLogin(vcsim.host, port=port, **{**account, **changes})


def placed(settings=None, **placement):
    """The small sound file with these keys under vsphere; None takes one away."""
    merged = {key: value for key, value in {**PLACEMENT, **placement}.items() if value is not None}
    return cluster_file(vsphere=merged, **settings or {})


def workers(**settings):
    return {"pools": [{"name": "work", "roles": ["etcd", "controlplane", "worker"], "count": 2, **settings}]}


def verdicts(login, files, timeout=30):
    specs = [parse(file) for file in files]
    probed = zip(specs, probe_vcenter(login, specs, timeout))
    found = [judge(VCENTER_RULES, Facts(spec, origin="ctl1", vcenter=seen), Skip()) for spec, seen in probed]
    assert all(len(each.message + each.fix) <= 500 for verdict in found for each in verdict.findings)
    return found


def check(login, file, timeout=30):
    return verdicts(login, [file], timeout)[0]


def brief(verdict):
    return [(finding.severity, finding.id.removeprefix("vsphere/"), finding.where) for finding in verdict.findings]


class Admin:
    """Changes a vcsim's inventory."""

    def __init__(self, content):
        self.content = content
        self.find = functools.cache(content.searchIndex.FindByInventoryPath)

    def vm(self, name, folder="/DC0/vm", disks=(10,), thin=True, template=True, tools=12421, guest="ubuntu64Guest"):
        device, change = vim.vm.device, vim.vm.device.VirtualDeviceSpec
        changes = [change(operation="add", device=device.ParaVirtualSCSIController(key=-1, sharedBus="noSharing"))]
        for unit, size in enumerate(disks):
            backing = device.VirtualDisk.FlatVer2BackingInfo(diskMode="persistent", thinProvisioned=thin)
            place = {"key": -2 - unit, "controllerKey": -1, "unitNumber": unit}
            disk = device.VirtualDisk(capacityInKB=size * 2**20, backing=backing, **place)
            changes.append(change(operation="add", fileOperation="create", device=disk))
        spec = vim.vm.ConfigSpec(
            name=name,
            guestId=guest,
            files=vim.vm.FileInfo(vmPathName="[LocalDS_0]"),
            tools=vim.vm.ToolsConfigInfo(toolsVersion=tools),
            deviceChange=changes,
        )
        vm = finish(self.find(folder).CreateVm(spec, self.find(f"{CLUSTER}/Resources")))
        if template:
            vm.MarkAsTemplate()
        return vm

    def resource_pool(self, parent, name):
        shares = vim.SharesInfo(level="normal")
        free = vim.ResourceAllocationInfo(reservation=0, limit=-1, expandableReservation=True, shares=shares)
        return self.find(parent).CreateResourcePool(
            name, vim.ResourceConfigSpec(cpuAllocation=free, memoryAllocation=free)
        )

    def datastore(self, name, host, folder):
        folder.mkdir(exist_ok=True)
        return self.find(host).configManager.datastoreSystem.CreateLocalDatastore(name, str(folder))

    def port_group(self, name, switch, hosts):
        """On a new distributed switch, of which only these hosts are members."""
        config = vim.dvs.VmwareDistributedVirtualSwitch.ConfigSpec
        made = finish(self.find("/DC0/network").CreateDVS_Task(vim.DVSCreateSpec(configSpec=config(name=switch))))
        members = [vim.dvs.HostMember.ConfigSpec(operation="add", host=self.find(host)) for host in hosts]
        finish(made.ReconfigureDvs_Task(config(host=members)))
        finish(
            made.AddDVPortgroup_Task([vim.dvs.DistributedVirtualPortgroup.ConfigSpec(name=name, type="earlyBinding")])
        )
