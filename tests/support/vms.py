"""A user of vsphere_vms at a vcsim, and what an administrator or a guest does to the VMs."""

import base64
import copy
import json
import re

import yaml
from pyVmomi import vim

from tests.lab.vcsim import finish, inventory
from tests.support.ansible import module
from tests.support.site import PLACEMENT, passed

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGEtzGf35B14GoCa6SS3Jbo6B/BcxsT1Zo1ES3pTYflF ops@example.com"
WRITES = re.compile(r".+_Task|ShutdownGuest")


def vm_file(*addresses, pool=None, **settings):
    """db-1 and so on, on loopback addresses."""
    vms = [{"name": f"db-{number}", "address": each} for number, each in enumerate(addresses or ["127.0.0.11/8"], 1)]
    file = {
        "name": "prod",
        "network": {"gateway": "127.0.0.254", "dns": ["127.0.0.53", "127.0.0.54"]},
        "guest": {"ssh_user": "ops", "ssh_authorized_keys": [KEY]},
        "vsphere": PLACEMENT,
        "pools": [{"name": "db", "roles": ["worker"], "vms": vms, **(pool or {})}],
    }
    return copy.deepcopy(file | settings)


def steps(result):
    return [(step["name"], step["action"], step["effect"]) for step in result["plan"]]


class VmSite:
    def __init__(self, front, content):
        self.front, self.content, self.find = front, content, content.searchIndex.FindByInventoryPath
        self.login = {"hostname": "127.0.0.1", "port": front.server_port, "validate_certs": False}
        self.login |= {"username": front.vcsim.username, "password": front.vcsim.password}
        self._before = set(self._all())

    def attempt(self, file, **options):
        self.front.calls.clear()
        return module("vsphere_vms", cluster=file, **{"wait": False, "rancher_url": "", **self.login, **options})

    def run(self, file, **options):
        return passed(self.attempt(file, **options))

    def predicted(self, file, **options):
        """Runs it, and sees that check mode said the same and wrote nothing."""
        preview = self.run(file, check=True, diff=True, **options)
        assert self.writes() == []
        result = self.run(file, diff=True, **options)
        for key in ("changed", "plan", "diff", "plan_digest", "findings", "pending"):
            assert preview[key] == result[key], key
        return result

    def refused(self, file, **options):
        """The errors of a run that wrote nothing."""
        result = self.attempt(file, **options)
        assert result["failed"] and not result.get("changed") and self.writes() == [], result
        return {
            each["id"]: f"{each['message']} {each['fix']}" for each in result["findings"] if each["severity"] == "error"
        }

    def assert_settled(self, file, **options):
        result = self.run(file, **options)
        assert (result["changed"], result["plan"], self.writes()) == (False, [], [])
        return result

    def writes(self):
        return [method for method, _request in self.front.calls if WRITES.fullmatch(method)]

    def _all(self):
        return inventory(self.content, vim.VirtualMachine)

    def names(self):
        """Of the VMs that were not there at the start."""
        return sorted(vm.name for vm in self._all() if vm not in self._before)

    def vm(self, name):
        return self.find(f"/DC0/vm/kubernetes/{name}")

    def clone(self, name, source="/DC0/vm/ubuntu-24.04", folder="/DC0/vm/kubernetes"):
        spec = vim.vm.CloneSpec(location=vim.vm.RelocateSpec(pool=self.find(PLACEMENT["resource_pool"])))
        return finish(self.find(source).Clone(self.find(folder), name, spec))


def settings(vm):
    return {option.key: option.value for option in vm.config.extraConfig}


def set_settings(vm, values):
    finish(
        vm.Reconfigure(
            vim.vm.ConfigSpec(extraConfig=[vim.option.OptionValue(key=k, value=v) for k, v in values.items()])
        )
    )


def documents(vm):
    """The metadata and the user-data, as cloud-init reads them."""
    metadata, userdata = (base64.b64decode(settings(vm)[f"guestinfo.{key}"]) for key in ("metadata", "userdata"))
    return json.loads(metadata), yaml.safe_load(userdata)


def devices(vm, kind):
    return sorted((each for each in vm.config.hardware.device if isinstance(each, kind)), key=lambda each: each.key)


def disks(vm):
    return devices(vm, vim.vm.device.VirtualDisk)


def attach_volume(vm, file, unit=1, first_class=False):
    device = vim.vm.device
    backing = device.VirtualDisk.FlatVer2BackingInfo(diskMode="persistent", fileName=file)
    disk = device.VirtualDisk(key=-9, controllerKey=disks(vm)[0].controllerKey, unitNumber=unit, backing=backing)
    disk.capacityInKB, disk.vDiskId = 1024, vim.vslm.ID(id="volume-1") if first_class else None
    change = device.VirtualDeviceSpec(operation="add", fileOperation="create", device=disk)
    finish(vm.Reconfigure(vim.vm.ConfigSpec(deviceChange=[change])))
