"""A session with the vCenter that a credential names, and govmomi's way of finding things in it."""

import contextlib
import ipaddress

from pyVmomi import vim, vmodl

from tests.lab.processes import LOOPBACK
from tests.lab.vcsim import Vcsim

NOUNS = {
    vim.Datacenter: "datacenter",
    vim.Datastore: "datastore",
    vim.Folder: "folder",
    vim.HostSystem: "host",
    vim.Network: "network",
    vim.ResourcePool: "resource pool",
    vim.StoragePod: "datastore cluster",
    vim.VirtualMachine: "vm",
}


class DriverError(Exception):
    """Worded as the driver words it."""


def loopback_address(host):
    """The address to dial, or None: nothing else is ever looked up or sent a packet."""
    if host == "localhost":
        return LOOPBACK
    try:
        return host if ipaddress.ip_address(host).is_loopback else None
    except ValueError:
        return None


@contextlib.contextmanager
def session(login):
    host, port = login.get("vcenter", ""), login.get("vcenterPort") or "443"
    dialling = f'Post "https://{host}:{port}/sdk": dial tcp'
    address = loopback_address(host)
    if not address or not port.isdigit():
        raise DriverError(f"{dialling}: lookup {host}: no such host")
    try:
        with Vcsim(address, int(port), login.get("username", ""), login.get("password", "")).connect() as content:
            yield Finder(content)
    except vmodl.MethodFault as fault:
        raise DriverError(f"ServerFaultCode: {fault.msg or type(fault).__name__}") from None
    except OSError:
        raise DriverError(f"{dialling} {address}:{port}: connect: connection refused") from None


class Finder:
    def __init__(self, content):
        self.content = content
        view = content.viewManager.CreateContainerView(content.rootFolder, [], True)
        query = vmodl.query.PropertyCollector
        step = query.TraversalSpec(path="view", type=vim.view.ContainerView)
        wanted = query.FilterSpec(
            objectSet=[query.ObjectSpec(obj=view, skip=True, selectSet=[step])],
            propSet=[query.PropertySpec(type=vim.ManagedEntity, pathSet=["name", "parent"])],
        )
        found = {
            o.obj: {p.name: p.val for p in o.propSet} for o in content.propertyCollector.RetrieveContents([wanted])
        }
        view.Destroy()

        def path(obj):
            return f"{path(found[obj].get('parent'))}/{found[obj]['name']}" if obj in found else ""

        self._paths = [(path(obj), obj) for obj in found]

    def all(self, kind, below=""):
        """(path, object) pairs."""
        return [(path, obj) for path, obj in self._paths if isinstance(obj, kind) and path.startswith(f"{below}/")]

    def one(self, kind, name, below=""):
        """By full path, or by a name or relative path that fits only one; with no name, the only one there is."""
        noun = NOUNS[kind]
        if name.startswith("/"):
            found = [pair for pair in self.all(kind) if pair[0] == name.rstrip("/")]
        else:
            found = [pair for pair in self.all(kind, below) if not name or pair[0].endswith(f"/{name}")]
        if len(found) == 1:
            return found[0]
        if not name:
            several = f"default {noun} resolves to multiple instances, please specify"
            raise DriverError(several if found else f"no default {noun} found")
        raise DriverError(f"path '{name}' resolves to multiple {noun}s" if found else f"{noun} '{name}' not found")
