"""A name is not an identity: whether what we are about to change belongs to this run's Rancher and vCenter."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from .._core.documents import Document, dig
from .._core.errors import naming
from .._core.findings import Finding, declare
from .._core.wording import listed
from .._rancher.logins import VSPHERE_CONFIG
from .._rancher.server import Server
from .._spec.readers import values

CANNOT_CHANGE = declare("rancher/cannot-change", "The distribution, the kind of pools or the workspace would change.")
NOT_OURS = declare("rancher/not-ours", "Someone else made an object of this name, or this token cannot see it.")
OTHER_VCENTER = declare("vsphere/other-vcenter", "The cluster's VMs are in another vCenter than the run names.")
OTHER_RANCHER = declare("vsphere/other-rancher", "VMs of a cluster of this name under another Rancher are left alone.")


def address(typed: str, port: int | str | None = None) -> str:
    """Host and port, as marks keep them."""
    host, own_port = values.host_and_port(typed)
    return values.authority(host, int(own_port or port or 443))


def vcenters_of(credentials: Iterable[Document]) -> set[str]:
    configs = (dig(credential, VSPHERE_CONFIG) for credential in credentials)
    return {address(config["vcenter"], config.get("vcenterPort")) for config in configs if dig(config, "vcenter")}


def is_among(marked: str, addresses: Iterable[str]) -> bool:
    """A mark without a port stands for any."""
    host, port = values.host_and_port(marked)
    return any(address(host, port or values.host_and_port(other)[1]) == other for other in addresses)


def former_addresses(moved_from: Iterable[str]) -> list[str]:
    with naming("rancher_moved_from cannot be used."):
        return [address(typed) for typed in moved_from if not values.is_blank(typed)]


def vcenter_findings(cluster: str, known: Collection[str], current: str, former: Collection[str]) -> Iterator[Finding]:
    """`known` are the vCenters in which the cluster has its VMs."""
    if known and current not in known and not set(known) & set(former):
        message = f"{cluster} belongs to the vCenter {listed(known)}, and this run names {current}."
        fix = f"Set VMWARE_HOST back. If it is the same vCenter at a new address, set {_moved(min(known))}."
        yield OTHER_VCENTER.error(cluster, message, fix)


def other_rancher(cluster: str, vms: Iterable[str], marked: str, severity: str) -> Finding:
    message = f"Left alone: {listed(vms)}, cloned for a cluster {cluster} of the Rancher {listed([marked])}."
    fix = f"Check RANCHER_URL. If it is the same Rancher at a new address, set {_moved(listed([marked]))}."
    return OTHER_RANCHER(severity, cluster, message, fix)


def _moved(old: str) -> str:
    return f"rancher_moved_from: {old}"


def unseen(cluster: str, is_certain: bool) -> Finding:
    message = (
        f"Rancher has a cluster named {cluster}, which this token may not see."
        if is_certain
        else f"This token sees no cluster named {cluster}, and cannot tell whether someone else's token would."
    )
    return NOT_OURS.error("name", message, "Use a token of its owner, or of an administrator.")


def not_ours(kind: str, name: str, how_to_adopt: str) -> Finding:
    message = f"A {kind} named {name} exists in Rancher, and someone else made it."
    return NOT_OURS.error("name", message, f"Choose another name, or adopt it with {how_to_adopt}.")


def elsewhere_findings(server: Server, name: str) -> Iterator[Finding]:
    """For a cluster that the file's workspace lacks."""
    for other in server.holders_of(name):
        if other is not server:
            message = f"The cluster {name} is in the Fleet workspace {other.workspace}, and cannot move."
            fix = f"If it is the one that you mean, set rancher.workspace: {other.workspace}. Else choose another name."
            yield CANNOT_CHANGE.error("rancher.workspace", message, fix)
