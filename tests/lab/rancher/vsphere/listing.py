"""/meta/vsphere/<kind>: the inventory as Rancher sees it with a cloud credential."""

import posixpath

from pyVmomi import vim

from tests.lab.rancher.messages import ApiError, Reply
from tests.lab.rancher.v3.credentials import VSPHERE, Credentials
from tests.lab.rancher.vsphere.vcenter import DriverError, session

KINDS = {
    "data-centers": vim.Datacenter,
    "clusters": vim.ClusterComputeResource,
    "hosts": vim.HostSystem,
    "resource-pools": vim.ResourcePool,
    "data-stores": vim.Datastore,
    "data-store-clusters": vim.StoragePod,
    "folders": vim.Folder,
    "networks": vim.Network,
    "virtual-machines": vim.VirtualMachine,
    "templates": vim.VirtualMachine,
}
# vcsim starts with none of these.
EMPTY = ("content-libraries", "library-templates", "tags", "tag-categories", "custom-attributes")


def serve(call, parts):
    kind, query = parts[-1], call.request.query
    if parts[1:-1] != ["vsphere"] or kind not in (*KINDS, *EMPTY):
        raise ApiError(404, "NotFound", "NotFound: invalid field name")
    try:
        login = Credentials(call).find(query.get("cloudCredentialId", "")).get(VSPHERE, {})
    except ApiError:
        raise ApiError(404, "NotFound", "NotFound: cloud credential not found") from None
    try:
        if not call.world.has_vcenter:
            raise DriverError("dial tcp: connect: network is unreachable")
        with session(login) as finder:
            return Reply(200, {"data": _paths(finder, kind, query.get("dataCenter", "")) or None})
    except DriverError as error:
        raise ApiError(422, "InvalidBodyContent", f"InvalidBodyContent: {error}") from None


def _paths(finder, kind, datacenter):
    if kind in EMPTY:
        return []
    below = "" if kind == "data-centers" else finder.one(vim.Datacenter, datacenter)[0]
    found = finder.all(KINDS[kind], below)
    if KINDS[kind] is vim.VirtualMachine:
        found = [(path, vm) for path, vm in found if vm.summary.config.template == (kind == "templates")]
    paths = sorted(path for path, obj in found)
    if kind == "folders":
        # Compared with the datacenter as typed, so a bare name finds none.
        paths = [path for path in paths if path.startswith(posixpath.join(datacenter, "vm"))]
    return ["", *paths] if kind in ("folders", "hosts") else paths
