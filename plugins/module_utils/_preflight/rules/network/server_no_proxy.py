"""The NO_PROXY of the Rancher server itself, judged as it is spelt and by the rules of Go."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...._core.findings import INFO, WARNING, Problem, error, info, warning
from ...._core.text import shorten
from ...._core.unknown import Unknown, known
from ...._core.wording import listed
from ...._rule_engine.rule import VCENTER, Facts, rule
from ...._spec.bypass import bypasses
from ...._spec.members import static_addresses
from ...._spec.readers.values import authority, is_address, quoted
from .no_proxy_spelling import as_network, by_fault, meant_by

_WHERE = "rancher.server_no_proxy"
_WEBHOOK = "rancher-webhook.cattle-system.svc"


@dataclass(frozen=True)
class _ServerNoProxy:
    entries: tuple[str, ...]

    def cover(self, host: str) -> bool:
        return bypasses(f"https://{authority(host, None)}", ",".join(self.entries), "go")

    def share_of(self, cidr: str) -> float:
        """From 0 to 1: how many of a network's addresses are dialled directly."""
        network = ipaddress.ip_network(cidr)
        if "*" in self.entries or network.is_loopback:
            return 1
        # Of two networks that overlap, one lies within the other.
        shared: list[Any] = [
            other if other.prefixlen > network.prefixlen else network
            for entry in self.entries
            if (other := as_network(entry)) and other.overlaps(network)
            if _ServerNoProxy((entry,)).cover(str(other[0]))
        ]
        return sum(int(part.num_addresses) for part in ipaddress.collapse_addresses(shared)) / network.num_addresses

    @property
    def evidence(self) -> str:
        return f"NO_PROXY has {listed(map(quoted, self.entries), 400) or 'no entries'}"


def _server_no_proxy(facts: Facts) -> _ServerNoProxy | None:
    """None for a server without a proxy."""
    if facts.spec.rancher.server_no_proxy is not None:
        return _ServerNoProxy(facts.spec.rancher.server_no_proxy)
    seen = known(facts.rancher).server_proxy
    if isinstance(seen, Unknown) and not facts.spec.proxy.urls:
        seen = replace(seen, severity=None)  # nothing suggests that this site has a proxy
    server = known(seen)
    return _ServerNoProxy(tuple(filter(None, map(str.strip, server.no_proxy.split(","))))) if server.proxied else None


def _add(entries: str) -> str:
    return f"Add {entries} to the Rancher server's NO_PROXY and restart it."


@rule("proxy/server-no-proxy-spelling")
def spelling(facts: Facts) -> Iterator[Problem]:
    """An entry of the server's NO_PROXY is spelt so that Rancher, or a program that it runs, ignores it."""
    server = _server_no_proxy(facts)
    for fault, entries in by_fault(server.entries if server else ()).items():
        meant = listed(meant_by(entries), separator=",")
        message = f"The Rancher server's NO_PROXY has {listed(map(quoted, entries))}: {fault.reason}."
        yield warning(_WHERE, message, f"{fault.advice}{meant and f', as in {meant}'}, and restart Rancher.")


@rule("proxy/server-misses-nodes")
def misses_nodes(facts: Facts) -> Iterator[Problem]:
    """The server's NO_PROXY lacks a node network. RKE1 then never gets past SSH or the first ServiceAccount.

    RKE2 and K3s nodes dial out, so there a list that was only read from the server gives a warning.
    """
    spec, server = facts.spec, _server_no_proxy(facts)
    if not server:
        return
    by_ssh = spec.distribution.docker
    fixed = [str(static.address.ip) for static in static_addresses(spec)]
    if not (spec.network.node_cidrs or fixed):
        reason, fix = "The Rancher server has a proxy, and the nodes' networks are unknown.", "Set network.node_cidrs."
        known(Unknown(reason, fix, WARNING if by_ssh else INFO))
    shares = {cidr: server.share_of(cidr) for cidr in spec.network.node_cidrs or fixed}
    if missed := [cidr for cidr, share in shares.items() if not share]:
        message = f"Rancher would reach the nodes in {listed(missed)} through its proxy."
        message += " It dials them by address, which no name or domain covers." if by_ssh else ""
        found = error if by_ssh or spec.rancher.server_no_proxy is not None else warning
        yield found(_WHERE, message, _add(listed(missed, separator=",")), server.evidence)
    if partly := [cidr for cidr, share in shares.items() if 0 < share < 1]:
        message = f"Rancher dials only a part of {listed(partly)} directly, and any other node through its proxy."
        yield warning(_WHERE, message, _add(listed(partly, separator=",")), server.evidence)


@rule("proxy/server-misses-services")
def misses_services(facts: Facts) -> Iterator[Problem]:
    """The server's NO_PROXY lacks the names of its own services, or the address at which it calls the cluster's API."""
    network, server = facts.spec.network, _server_no_proxy(facts)
    if not server:
        return
    names = {".svc": _WEBHOOK, ".cluster.local": f"{_WEBHOOK}.cluster.local"}
    missing = [suffix for suffix, name in names.items() if not server.cover(name)]
    causes = [f"in-cluster host names such as {names[missing[0]]}, which no range covers"] if missing else []
    api = str(ipaddress.ip_network(network.service_cidr)[1])
    # RKE1's API is called at a node's address; that of the others at this one, through the agent's tunnel.
    if not server.cover(api) and (facts.spec.distribution.provisioned or missing):
        missing.append(network.service_cidr)
        causes.append(f"the Kubernetes API at {api}, in the service range")
    if missing:
        message = f"Rancher would ask its proxy for {', and for '.join(causes)}."
        yield warning(_WHERE, message, _add(",".join(missing)), server.evidence)


@rule("proxy/server-misses-vcenter")
def misses_vcenter(facts: Facts) -> Iterator[Problem]:
    """The server's NO_PROXY lacks vCenter, so Rancher can make VMs only if the proxy reaches it."""
    if all(pool.count is None for pool in facts.spec.pools) or not (server := _server_no_proxy(facts)):
        return
    seen = "" if isinstance(facts.rancher, Unknown) else facts.rancher.credential_vcenter
    host = known(seen or facts.endpoints.vcenter or Unknown("vCenter's address is not set.", severity=None))
    if not server.cover(host):
        message = f"Rancher would call vCenter at {shorten(host)} through its proxy, which may not reach it."
        if f".{host}" in server.entries or f"*.{host}" in server.entries:
            message += " An entry with a leading dot covers only subdomains."
        elif not is_address(host):
            message += " It calls by name, which no range or address covers."
        yield warning(_WHERE, message, _add(shorten(host)), server.evidence)


@rule("proxy/server-misses-esxi", VCENTER)
def misses_esxi(facts: Facts) -> Iterator[Problem]:
    """The server's NO_PROXY lacks an ESXi host. Rancher copies its SSH key into a VM from an ISO through that host."""
    pools = [pool for pool in facts.spec.pools if pool.count is not None]
    if not pools or not (server := _server_no_proxy(facts)):
        return
    if missed := [host for host in known(known(facts.vcenter).esxi_hosts) if not server.cover(host)]:
        message = f"Rancher would reach the ESXi hosts {listed(missed)} through its proxy."
        fix = _add(f"their domain, or {listed(missed, separator=',')},")
        if any(pool.vsphere.iso_url for pool in pools):
            yield warning(_WHERE, f"{message} Its SSH key gets into a new VM that way.", fix, server.evidence)
        else:
            yield info(_WHERE, f"{message} For clones it normally talks to vCenter alone.", fix, server.evidence)
