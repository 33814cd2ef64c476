"""Gives vcsim's VMs a guest: one that is powered on boots as a node, whose cloud-init reads its guestinfo."""

import contextlib
import functools
import ipaddress
import json
import socket
import threading

from pyVmomi import vim, vmodl

from tests.lab.nodes import rpctool, sockets
from tests.lab.nodes.node import BOOT_LIMIT
from tests.lab.processes import wait_until
from tests.lab.vcsim import finish

PACE = 0.3


class Hypervisor:
    def __init__(self, site, content, rancher):
        self._site, self._content, self._rancher = site, content, rancher
        self._view = content.viewManager.CreateContainerView(content.rootFolder, [vim.VirtualMachine], True)
        self._earlier = set(self._states())
        self._guests, self._powered, self._reported, self._channels = {}, set(), set(), {}
        self._lock, self._closed, self._crash = threading.RLock(), threading.Event(), None
        self.boots = []  # the names of the VMs, in order
        self.prepare = lambda node: None  # called before a guest's first boot
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def node(self, name):
        """The guest of that VM, once it has booted."""

        def powered():
            if self._crash:
                raise self._crash
            with self._lock:
                self._step()
                return (node := self._site.nodes.get(name)) and node.is_on and node

        node = wait_until(powered, f"the VM {name} to be powered on", BOOT_LIMIT).wait()
        node.address = node.address or _address(node)
        return node

    def set_uptime(self, name, seconds):
        """What vCenter says of it. vcsim does not count."""
        with self._lock:
            (vm,) = (vm for vm, node in self._guests.items() if node.name == name)
            _set(vm, "SET.summary.quickStats.uptimeSeconds", seconds)

    def close(self):
        self._closed.set()
        self._thread.join()
        for vm in list(self._guests):
            self._destroy(vm)
        if self._crash:
            raise self._crash

    def _watch(self):
        try:
            while not self._closed.wait(PACE):
                with self._lock:
                    self._step()
        except Exception as error:
            self._crash = error

    def _states(self):
        query = vmodl.query.PropertyCollector
        through = query.TraversalSpec(type=vim.view.ContainerView, path="view")
        spec = query.FilterSpec(
            objectSet=[query.ObjectSpec(obj=self._view, skip=True, selectSet=[through])],
            propSet=[query.PropertySpec(type=vim.VirtualMachine, pathSet=["runtime.powerState"])],
        )
        while True:
            with contextlib.suppress(vmodl.fault.ManagedObjectNotFound):  # one was destroyed meanwhile
                found = self._content.propertyCollector.RetrieveContents([spec])
                return {item.obj: item.propSet[0].val for item in found if item.propSet}

    def _step(self):
        states = self._states()
        for vm in set(self._guests) - set(states):
            self._destroy(vm)
        for vm in set(states) - self._earlier:
            with contextlib.suppress(vmodl.fault.ManagedObjectNotFound):
                if states[vm] != "poweredOn":
                    self._power_off(vm)
                elif vm not in self._powered:
                    self._power_on(vm)
                else:
                    self._report_address(vm)

    def _power_on(self, vm):
        name, config = vm.name, vm.config
        seeded = self._rancher and self._rancher.guests.get(name)
        if vm not in self._guests and seeded:
            node = self._site.boot_from_seed(name, seeded.user_data or "", wait=False, prepare=self.prepare)
            self._guests[vm] = node
            self._connect(vm, node)
        else:
            if vm not in self._guests:
                cards = [d for d in config.hardware.device if isinstance(d, vim.vm.device.VirtualEthernetCard)]
                self._guests[vm] = self._site.make(name, macs=[card.macAddress for card in cards])
                self._guests[vm].install("VMware", config.uuid)
                self.prepare(self._guests[vm])
            node = self._guests[vm]
            node.plug_in()
            self._connect(vm, node)
            node.power_on()
        self._powered.add(vm)
        self.boots.append(name)
        _set(vm, "SET.guest.toolsRunningStatus", "guestToolsRunning")

    def _connect(self, vm, node):
        def plug():
            self._unplug(vm)
            listener = sockets.inside(node.namespace, socket.socket, socket.AF_UNIX)
            listener.bind(rpctool.CHANNEL)
            listener.listen()
            self._channels[vm] = contextlib.ExitStack()
            self._channels[vm].enter_context(sockets.serving(listener, functools.partial(_answer, vm)))

        node.on_plugged = plug
        plug()

    def _unplug(self, vm):
        if channel := self._channels.pop(vm, None):
            channel.close()

    def _report_address(self, vm):
        """As VMware Tools do. SET. is vcsim's way to say it."""
        node = self._guests[vm]
        if vm not in self._reported and node.is_on and (address := _address(node)):
            self._reported.add(vm)
            node.address = address
            _set(vm, "SET.guest.ipAddress", address)

    def _power_off(self, vm):
        if vm in self._powered:
            self._powered.remove(vm)
            self._unplug(vm)
            self._guests[vm].power_off()
            with contextlib.suppress(vmodl.fault.ManagedObjectNotFound):
                _set(vm, "SET.guest.toolsRunningStatus", "guestToolsNotRunning")

    def _destroy(self, vm):
        self._power_off(vm)
        self._site.remove(self._guests.pop(vm))


def _address(node):
    shown = node.site.run(["nsenter", f"--net={node.folder}/net", "ip", "-4", "-json", "address"], check=False).stdout
    addresses = [item["local"] for link in json.loads(shown or "[]") for item in link["addr_info"]]
    return next((address for address in addresses if not ipaddress.ip_address(address).is_loopback), None)


def _set(vm, key, value):
    finish(vm.Reconfigure(vim.vm.ConfigSpec(extraConfig=[vim.option.OptionValue(key=key, value=value)])))


def _answer(vm, client):
    verb, _, rest = client.makefile(encoding="utf-8").read().partition(" ")
    key, _, value = rest.partition(" ")
    if verb not in ("info-get", "info-set") or not key.startswith("guestinfo."):
        reply = "0 Unknown command"
    elif verb == "info-set":
        _set(vm, key, value)
        reply = "1 "
    else:
        stored = {option.key: option.value for option in vm.config.extraConfig}.get(key)
        reply = f"1 {stored}" if stored else "0 No value found"
    client.sendall(reply.encode())


@contextlib.contextmanager
def start(site, vcsim, rancher=None):
    """VMs that exist already stay without a guest. With `rancher`, those of its driver boot from their NoCloud seed."""
    with vcsim.connect() as content, contextlib.closing(Hypervisor(site, content, rancher)) as hypervisor:
        yield hypervisor
