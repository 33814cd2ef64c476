"""Makes and removes a machine's VM in the order, and with the errors, of Rancher's vmwarevsphere driver."""

import contextlib
import posixpath
from typing import NamedTuple

from pyVmomi import vim

from tests.lab.rancher.kube.webhook import credential
from tests.lab.rancher.v3.credentials import VSPHERE, configs
from tests.lab.rancher.vsphere import guest as guests
from tests.lab.rancher.vsphere.vcenter import DriverError, session
from tests.lab.vcsim import finish

CREATION_TYPES = ("vm", "template", "library", "legacy")
PRE_CREATE = 'Error with pre-create check: "{}"'
CREATION = "Error creating machine: Error in driver during machine creation: {}"


class Place(NamedTuple):
    datacenter: str
    networks: list
    host: object
    pool: object
    folder: object


def login_for(world, config, namespace, reference):
    secret = reference and credential(world, namespace, reference)
    return configs(secret).get(VSPHERE, {}) if secret else config


@contextlib.contextmanager
def _worded(wording):
    try:
        yield
    except DriverError as error:
        raise DriverError(wording.format(error)) from None


def create(world, uid, name, config, login, installer=None):
    """Gives the Guest. `uid` is the machine's, under which its VM is remembered."""
    trouble = world.trouble_for(name)
    if trouble and trouble.fatal:
        raise DriverError(trouble.message)
    _check_flags(config)
    with _worded(CREATION):
        guest = guests.prepare(name, config, installer, not world.release.has_rke1)
    guest.address = f"192.0.2.{len(world.history) % 240 + 10}"
    if world.has_vcenter:
        world.notes[uid]["vm"] = _make_vm(guest, config, login)
    guests.boot(guest, config)
    world.notes[uid].update(guest=guest, stalled=trouble and trouble.message)
    world.guests[name] = guest
    world.history.append(("created", name))
    return guest


def remove(world, uid, login):
    notes = world.notes[uid]
    if "vm" in notes:
        with session(login) as finder:
            for _, vm in finder.all(vim.VirtualMachine):
                if vm == notes["vm"]:
                    if vm.runtime.powerState == "poweredOn":
                        finish(vm.PowerOff())
                    finish(vm.Destroy())
        del notes["vm"]
    if guest := notes.pop("guest", None):
        world.guests.pop(guest.name, None)
        world.history.append(("removed", guest.name))


def _check_flags(config):
    for name in ("cpuCount", "memorySize", "diskSize"):
        if not config[name].isdigit():
            raise DriverError(f'invalid value "{config[name]}" for flag {name}: parse error')
    if config["creationType"] not in CREATION_TYPES:
        raise DriverError(f"creation type {config['creationType']} not supported")
    if config["creationType"] != "legacy" and not config.get("cloneFrom"):
        raise DriverError("creation type clone needs a VM name to clone from, use --vmwarevsphere-clone-from")


def _make_vm(guest, config, login):
    wording = PRE_CREATE
    try:
        with session(login) as finder:
            place = _place(finder, config)
            wording = CREATION
            vm = _build(finder, place, guest.name, config)
            finish(vm.Reconfigure(_settings(vm, place, guest, config)))
            finish(vm.PowerOn())
            # vcsim's way of saying what VMware Tools would report.
            address = vim.option.OptionValue(key="SET.guest.ipAddress", value=guest.address)
            finish(vm.Reconfigure(vim.vm.ConfigSpec(extraConfig=[address])))
            return vm
    except DriverError as error:
        raise DriverError(wording.format(error)) from None


def _place(finder, config):
    """The pre-create check, which looks at neither the template nor the datastore."""
    typed = config.get("datacenter", "")
    datacenter = finder.one(vim.Datacenter, typed)[0]
    networks = [finder.one(vim.Network, name, datacenter)[1] for name in config.get("network") or ["VM Network"]]
    host = finder.one(vim.HostSystem, config["hostsystem"], datacenter)[1] if config.get("hostsystem") else None
    if host and not config.get("pool"):
        pool = host.parent.resourcePool
    else:
        pool = finder.one(vim.ResourcePool, config.get("pool", ""), datacenter)[1]
    # A full path counts as one only if it starts with the datacenter as that was typed.
    folder = config.get("folder", "")
    if not folder.startswith(posixpath.join(typed, "vm")):
        folder = f"{datacenter}/vm/{folder.strip('/')}"
    return Place(datacenter, networks, host, pool, finder.one(vim.Folder, folder)[1])


def _datastore(finder, place, config):
    if config.get("datastore") and not config.get("datastoreCluster"):
        return finder.one(vim.Datastore, config["datastore"], place.datacenter)[1]
    return finder.one(vim.StoragePod, config.get("datastoreCluster", ""), place.datacenter)[1].childEntity[0]


def _build(finder, place, name, config):
    datastore = _datastore(finder, place, config)
    if config["creationType"] == "library":
        raise DriverError(f"failed to find library ({config.get('contentLibrary', '')})")
    if config["creationType"] == "legacy":
        files = vim.vm.FileInfo(vmPathName=f"[{datastore.name}]")
        spec = vim.vm.ConfigSpec(name=name, guestId="otherLinux64Guest", files=files)
        return finish(place.folder.CreateVm(spec, place.pool, place.host))
    source = finder.one(vim.VirtualMachine, config["cloneFrom"], place.datacenter)[1]
    location = vim.vm.RelocateSpec(pool=place.pool, host=place.host, datastore=datastore)
    return finish(source.Clone(place.folder, name, vim.vm.CloneSpec(location=location)))


def _seed_cd(vm):
    """As the driver's mountCloudInitIso: one more drive, on the first IDE controller with room. It has no content."""
    devices = vm.config.hardware.device
    ide = next(d for d in devices if isinstance(d, vim.vm.device.VirtualIDEController) and len(d.device) < 2)
    image = posixpath.join(posixpath.dirname(vm.config.files.vmPathName), "user-data.iso")
    drive = vim.vm.device.VirtualCdrom
    plugged = vim.vm.device.VirtualDevice.ConnectInfo(connected=True, startConnected=True, allowGuestControl=True)
    return drive(key=-100, controllerKey=ide.key, backing=drive.IsoBackingInfo(fileName=image), connectable=plugged)


def _settings(vm, place, guest, config):
    change = vim.vm.device.VirtualDeviceSpec
    card = vim.vm.device.VirtualEthernetCard
    changes = [change(operation="remove", device=d) for d in vm.config.hardware.device if isinstance(d, card)]
    for index, network in enumerate(place.networks):
        backing = card.NetworkBackingInfo(deviceName=network.name, network=network)
        changes.append(change(operation="add", device=vim.vm.device.VirtualVmxnet3(key=-1 - index, backing=backing)))
    if config["creationType"] != "legacy":
        changes.append(change(operation="add", device=_seed_cd(vm)))
    return vim.vm.ConfigSpec(
        numCPUs=int(config["cpuCount"]),
        memoryMB=int(config["memorySize"]),
        deviceChange=changes,
        extraConfig=[vim.option.OptionValue(key=key, value=value) for key, value in guest.extra_config.items()],
    )
