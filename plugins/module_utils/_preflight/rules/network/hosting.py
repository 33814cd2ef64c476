"""The address from which RancherOS fetches its cloud-config, before anything in that file has taken effect."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import INFO, Problem, error, warning
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._rule_engine.rancher_needs import is_out_of_reach
from ...._rule_engine.rule import HOSTING, Facts, rule
from ...._spec.model import RANCHEROS
from ...._spec.readers.values import authority, host_and_port
from ...._web.certificates import issuer, own_fault

_WHERE = "guest.base_url"


@rule("cloud-config/url-needs-hosts")
def url_needs_hosts(facts: Facts) -> Iterator[Problem]:
    """The name in `guest.base_url` cannot come from `hosts`: those entries are inside the file to be fetched."""
    host = _host(facts)
    if host in facts.spec.hosts:
        name, address = shorten(host), authority(facts.spec.hosts[host], None)
        message = f"RancherOS must resolve {name} to fetch the cloud-config that would add {name} to its hosts."
        yield error(_WHERE, message, f"Write {address} in base_url. If DNS knows the name too, remove it from hosts.")


@rule("cloud-config/no-node-networks")
def no_node_networks(facts: Facts) -> Iterator[Problem]:
    """Hosted cloud-config is served only to the node networks, so they must be known."""
    if _host(facts) and not facts.spec.network.node_cidrs:
        server = shorten(facts.spec.guest.server)
        message = f"No node network is named, so {server} could let no node fetch its cloud-config."
        yield warning("network.node_cidrs", message, "List them, as in node_cidrs: [172.16.0.0/21].")


@rule("cloud-config/url-loopback", HOSTING)
def url_loopback(facts: Facts) -> Iterator[Problem]:
    """`guest.base_url` cannot be a loopback address, unless vCenter is one too."""
    host = _host(facts)
    if is_out_of_reach(host, facts.endpoints.vcenter):
        message = f"Each VM of {shorten(facts.endpoints.vcenter)} would ask itself for its cloud-config, at {host}."
        yield error(_WHERE, message, f"Write an address of {shorten(facts.spec.guest.server)} that the VMs can reach.")


@rule("cloud-config/url-unreachable", HOSTING)
def url_unreachable(facts: Facts) -> Iterator[Problem]:
    """`guest.base_url` should be reachable by DNS and without the proxy. Nothing need listen there yet."""
    if _host(facts) and (reason := known(facts.hosting).unreachable):
        message = (
            f"RancherOS fetches its cloud-config from {shorten(authority(*host_and_port(facts.spec.guest.base_url)))} "
            f"before it has a proxy. From {facts.origin} that failed: {reason}."
        )
        fix = "Use an address that nodes reach directly, and open its port. To be sure, run preflight on their network."
        yield warning(_WHERE, message, fix)


@rule("tls/hosting-certificate", HOSTING)
def hosting_certificate(facts: Facts) -> Iterator[Problem]:
    """An https `guest.base_url` needs a certificate from a public CA: `ca_certs` is inside the file to be fetched."""
    if not (_host(facts) and facts.spec.guest.base_url.startswith("https:")):
        return
    hosting = known(facts.hosting)
    tls = hosting.tls
    if tls is None:
        reason = "Nothing answers at base_url yet, so its certificate was not seen."
        fix = "It must come from a public CA that the RancherOS image knows; ca_certs takes effect too late."
        raise NotChecked(Unknown(reason, fix, None if hosting.unreachable else INFO))
    if tls.fault:
        message, fix = own_fault(tls, facts.now) or (
            f"The certificate of {shorten(tls.host)} is from {issuer(tls)}, which RancherOS does not know at boot.",
            "Use a public CA and send its whole chain, or use http. ca_certs takes effect too late.",
        )
        yield error(_WHERE, message, fix, tls.detail)


def _host(facts: Facts) -> str:
    guest = facts.spec.guest
    return host_and_port(guest.base_url)[0] if guest.flavor == RANCHEROS and guest.base_url else ""
