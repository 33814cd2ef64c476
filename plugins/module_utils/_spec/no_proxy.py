"""The NO_PROXY of a cluster's nodes. It depends on ranges and names, never on the number of nodes."""

from __future__ import annotations

import ipaddress

from .model import RANCHEROS, Endpoints, Spec
from .readers import values

_LOOPBACK = ("localhost", "127.0.0.1", "127.0.0.0/8")
# AWS picks whichever does not overlap the VPC. Pods take their addresses from the VPC itself.
_EKS_SERVICE_RANGES = ("10.100.0.0/16", "172.20.0.0/16")


def derive_no_proxy(spec: Spec, endpoints: Endpoints) -> str:
    network = spec.network
    on_eks = spec.distribution.hosted
    services = _EKS_SERVICE_RANGES if on_eks else (network.service_cidr,)
    ranges = [*sorted(network.node_cidrs), *(() if on_eks else [network.pod_cidr]), *services]
    # Many clients ignore ranges, so the addresses that are known are listed as well.
    api_services = [str(ipaddress.ip_network(cidr).network_address + 1) for cidr in services]
    # Where nothing dials vCenter, a login that happens to be in the environment must not restart the nodes.
    vcenter = endpoints.vcenter if spec.uses_vcenter else ""
    named = {endpoints.rancher, vcenter, *spec.hosts, *spec.hosts.values()}
    if spec.guest.flavor == RANCHEROS and spec.guest.base_url:
        named.add(values.host_and_port(spec.guest.base_url)[0])
    if spec.rancher.via_proxy:
        named.discard(endpoints.rancher)
    entries = [
        *_LOOPBACK,
        *(["::1"] if any(":" in cidr for cidr in ranges) else []),
        *ranges,
        *api_services,
        ".svc",
        f".{network.cluster_domain}",
        *sorted((named | set(spec.proxy.no_proxy)) - {""}),
    ]
    return ",".join(dict.fromkeys(entries))


def proxy_environment(spec: Spec, endpoints: Endpoints, *, login: bool = True) -> dict[str, str]:
    """HTTP_PROXY, HTTPS_PROXY and NO_PROXY; nothing without a proxy."""
    urls = {"HTTP_PROXY": spec.proxy.http, "HTTPS_PROXY": spec.proxy.https}
    variables = {name: (url if login else url.without_login()).url for name, url in urls.items() if url}
    return {**variables, "NO_PROXY": derive_no_proxy(spec, endpoints)} if variables else {}
