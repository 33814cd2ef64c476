"""What a cluster needs of Rancher, for the probe that looks and the rules that judge."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import InputError
from .._spec.bypass import bypasses
from .._spec.distributions import RKE1
from .._spec.model import Endpoints, Spec
from .._spec.no_proxy import derive_no_proxy
from .._spec.readers.values import host_and_port, ip_or_none, url


@dataclass(frozen=True)
class Right:
    kind: str  # as /v1/schemas names it
    method: str
    words: str


def needs_driver(spec: Spec) -> bool:
    return not spec.distribution.hosted and any(pool.count is not None for pool in spec.pools)


def rights(spec: Spec, *, exists: bool, has_driver: bool) -> list[Right]:
    """Of a cluster that exists, only what every change needs: its owner need not be able to create another."""
    is_rke1, is_eks = spec.distribution is RKE1, spec.distribution.hosted
    cluster = "provisioning.cattle.io.cluster" if spec.distribution.provisioned else "management.cattle.io.cluster"
    if exists:
        return [Right(cluster, "PUT", "change clusters")]
    needed = [Right(cluster, "POST", "create clusters")]
    if needs_driver(spec) and is_rke1:
        needed.append(Right("management.cattle.io.nodetemplate", "POST", "create node templates"))
    elif needs_driver(spec) and has_driver:  # the kind comes and goes with the driver
        needed.append(Right("rke-machine-config.cattle.io.vmwarevsphereconfig", "POST", "create machine configs"))
    if (needs_driver(spec) or is_eks) and not spec.rancher.credential:
        needed.append(Right("secret", "POST", "create cloud credentials"))
    return needed


def https_host(server_url: str) -> str:
    """Empty unless it is a sound https URL."""
    try:
        return host_and_port(url(server_url))[0] if server_url.lower().startswith("https:") else ""
    except InputError:
        return ""


def goes_through_proxy(spec: Spec, server_url: str) -> bool:
    if not (spec.rancher.via_proxy and spec.proxy.https):
        return False
    try:
        return not bypasses(server_url, derive_no_proxy(spec, Endpoints.from_urls(server_url, None)), "go")
    except InputError:
        return False


def is_out_of_reach(host: str, vcenter: str) -> bool:
    """A loopback address is a VM's own, unless its vCenter is on this machine too."""
    return is_loopback(host) and bool(vcenter) and not is_loopback(vcenter)


def is_loopback(host: str) -> bool:
    address = ip_or_none(host)
    if address is None:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
