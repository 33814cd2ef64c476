"""Networks that cannot work, judged from the cluster file alone."""

from __future__ import annotations

import ipaddress
import itertools
from collections.abc import Iterator

from .._core.findings import ERROR, WARNING, Finding
from .._payloads.cni import ENCRYPTING, PLUGINS
from .._spec.bypass import bypasses
from .._spec.model import RKE1, Endpoints, Spec
from .._spec.no_proxy import derive_no_proxy
from .._spec.values import authority, is_address

_NODE_PREFIX = {4: 24, 6: 64}


def cni_findings(spec: Spec) -> Iterator[Finding]:
    network, distribution = spec.network, spec.distribution
    if network.cni not in PLUGINS[distribution]:
        fix = f"Use {' or '.join(PLUGINS[distribution])}."
        yield Finding("cni/unsupported", ERROR, "network.cni", f"{distribution} has no {network.cni}.", fix)
    elif network.encryption and network.cni not in ENCRYPTING[distribution]:
        message = f"{network.cni} on {distribution} does not support encryption."
        fix = f"Use {' or '.join(ENCRYPTING[distribution])}" + (", or canal on rke2." if distribution == RKE1 else ".")
        yield Finding("cni/no-encryption", ERROR, "network.encryption", message, fix)
    if network.cni == "weave" and network.encryption and not network.weave_password:
        message = "Weave encrypts only with a password."
        yield Finding("cni/weave-password", ERROR, "network.weave_password", message, "Add a long, random one.")
    if network.weave_password and not (network.cni == "weave" and network.encryption):
        message, fix = (
            "A Weave password is set, but not Weave with encryption.",
            "Set cni: weave and encryption: true, or remove it.",
        )
        yield Finding("cni/weave-password", ERROR, "network.weave_password", message, fix)
    if any(text in network.weave_password for text in ('"', "\\", "$(", "$$")):
        message = "RKE pastes the Weave password into YAML unescaped."
        fix = 'Choose one without ", \\, $( and $$.'
        yield Finding("cni/weave-password", ERROR, "network.weave_password", message, fix)
    if distribution == RKE1 and network.interface and network.cni not in ("canal", "flannel"):
        message = f"RKE1 cannot tell {network.cni} which interface to use."
        yield Finding("cni/ignored-setting", WARNING, "network.interface", message, "Use canal, or remove the key.")
    if network.interface and network.cni == "cilium":
        message = f"Cilium attaches to {network.interface}, but tunnels between the nodes' own addresses."
        fix = "Make sure that those are on this interface, or use canal."
        yield Finding("cni/ignored-setting", WARNING, "network.interface", message, fix)
    if distribution == RKE1 and network.mtu and network.cni == "flannel":
        message, fix = "RKE1's flannel takes its MTU from the node's interface.", "Set it there, or use canal."
        yield Finding("cni/ignored-setting", WARNING, "network.mtu", message, fix)


def range_findings(spec: Spec) -> Iterator[Finding]:
    network = spec.network
    own = [("network.pod_cidr", network.pod_cidr), ("network.service_cidr", network.service_cidr)]
    nodes = [("network.node_cidrs", cidr) for cidr in network.node_cidrs]
    for (where, cidr), (other, other_cidr) in [(own[0], own[1]), *itertools.product(own, nodes)]:
        if ipaddress.ip_network(cidr).overlaps(ipaddress.ip_network(other_cidr)):
            message = f"{cidr} overlaps {other_cidr} of {other}, so packets for one would go to the other."
            yield Finding("cidr/overlap", ERROR, where, message, f"Choose an unused range for {where}.")
    servers = [(f"hosts.{name}", address) for name, address in spec.hosts.items()]
    servers += [("the proxy", url.host) for url in spec.proxy.urls if is_address(url.host)]
    for server, address in dict.fromkeys(servers):
        if ipaddress.ip_address(address) in ipaddress.ip_network(network.pod_cidr):
            message = f"{network.pod_cidr} holds {address} of {server}, which the cluster could then not reach."
            yield Finding("cidr/overlap", ERROR, "network.pod_cidr", message, "Choose an unused range.")
        elif ipaddress.ip_address(address) in ipaddress.ip_network(network.service_cidr):
            message = f"{network.service_cidr} holds {address} of {server}; a service may take that address."
            yield Finding("cidr/overlap", WARNING, "network.service_cidr", message, "Choose an unused range.")
    yield from _range_kinds(spec)


def _range_kinds(spec: Spec) -> Iterator[Finding]:
    pods, services = map(ipaddress.ip_network, (spec.network.pod_cidr, spec.network.service_cidr))
    if pods.version != services.version:
        message = f"{pods} and {services} are of different IP versions, which Kubernetes refuses."
        yield Finding("cidr/family", ERROR, "network.service_cidr", message, "Use one version for both.")
    elif pods.version == 6 and spec.distribution == RKE1:
        message, fix = "RKE1 has no IPv6-only clusters.", "Use IPv4 ranges, or rke2."
        yield Finding("cidr/family", ERROR, "network.pod_cidr", message, fix)
    share = _NODE_PREFIX[pods.version]
    room = 2 ** (share - pods.prefixlen) if pods.prefixlen <= share else 0
    nodes = sum(pool.count or 0 for pool in spec.pools)
    if nodes > room:
        # Calico hands out smaller blocks of its own.
        severity = WARNING if room and spec.network.cni == "calico" else ERROR
        message = f"Each node takes a /{share}, so {pods} has room for {room} nodes, not {nodes}."
        yield Finding("cidr/too-small", severity, "network.pod_cidr", message, "Choose a larger range.")


def proxy_findings(spec: Spec, endpoints: Endpoints) -> Iterator[Finding]:
    if any(url.username and not url.password for url in spec.proxy.urls):
        message, fix = "The proxy has a user name but no password.", "Add proxy.password, or set DROVER_PROXY_PASSWORD."
        yield Finding("proxy/no-password", WARNING, "proxy.password", message, fix)
    rancher = f"https://{authority(endpoints.rancher, None)}"
    if spec.rancher.via_proxy and endpoints.rancher and bypasses(rancher, derive_no_proxy(spec, endpoints), "go"):
        message = (
            f"via_proxy is set, but an entry of NO_PROXY covers {endpoints.rancher}, so nodes will dial it directly."
        )
        fix = "Narrow proxy.no_proxy, or remove via_proxy."
        yield Finding("proxy/rancher-bypassed", WARNING, "rancher.via_proxy", message, fix)
