"""The proxy settings that the nodes get."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Problem, info, warning
from ...._core.text import shorten
from ...._core.unknown import Unknown, known
from ...._core.wording import listed
from ...._rule_engine.rule import Facts, rule
from ...._spec.bypass import bypasses
from ...._spec.no_proxy import derive_no_proxy
from ...._spec.readers.values import authority, quoted
from .no_proxy_spelling import as_network, by_fault, meant_by

_WHERE = "proxy.no_proxy"
_PLAIN_PORTS = (80, 3128, 8000, 8080, 8888)


@rule("proxy/no-proxy-spelling")
def spelling(facts: Facts) -> Iterator[Problem]:
    """An entry of `proxy.no_proxy` is spelt so that some client would ignore it. The nodes get a portable spelling."""
    typed = facts.spec.proxy.no_proxy.typed
    entries = [entry for text in typed for line in text.splitlines() for entry in line.split(",")]
    faulty = by_fault(entries)
    reasons = {fault.reason: found for fault, found in faulty.items()}
    # Nothing is called just svc or cluster.local.
    internal = (".svc", ".cluster.local", f".{facts.spec.network.cluster_domain}")
    dotted = [entry for entry in map(str.strip, entries) if entry.startswith(".") and not entry.endswith(internal)]
    if dotted := [entry for entry in dotted if not any(entry in found for found in faulty.values())]:
        reasons["with a leading dot, Go and wget exempt the subdomains but not the domain itself"] = dotted
    for reason, found in reasons.items():
        message = f"As typed, {listed(map(quoted, found))} would not work everywhere: {reason}."
        meant = listed(meant_by(found), separator=",")
        yield info(_WHERE, f"{message} The nodes get {meant or 'nothing'} instead.", "No change is needed.")
    if any(", " in text or " ," in text for text in typed):
        message = "Some clients take a space beside a comma for a part of the name. The nodes get the list without."
        yield info(_WHERE, message, "No change is needed.")


@rule("proxy/no-proxy-completed")
def completed(facts: Facts) -> Iterator[Problem]:
    """`proxy.no_proxy` looks like a whole NO_PROXY. It need hold only your extras; this says what is added."""
    spec, network = facts.spec, facts.spec.network
    entries = spec.proxy.no_proxy
    if spec.proxy.urls and any(as_network(entry) or entry in ("localhost", "svc") for entry in entries):
        message = (
            f"The nodes also get localhost, 127.0.0.1, the node networks, the pod range {network.pod_cidr}, the "
            f"service range {network.service_cidr}, .svc, .{shorten(network.cluster_domain, 30)}, hosts and vCenter. "
            "A CIDR range covers only addresses, never host names, and wget, urllib and older curl ignore it."
        )
        yield info(_WHERE, message, "Add the domain suffix of any node or server that is reached by name.")


@rule("proxy/tls-scheme")
def tls_scheme(facts: Facts) -> Iterator[Problem]:
    """A proxy's address starts with `https://` although its port is one on which proxies speak plain HTTP."""
    proxy = facts.spec.proxy
    for url, key in {proxy.https: "https", proxy.http: "http"}.items():
        if url and url.scheme == "https" and url.port in _PLAIN_PORTS:
            message = f"https:// asks for TLS to the proxy itself, but on port {url.port} proxies speak plain HTTP."
            fix = f"Write http://{shorten(authority(url.host, url.port))}; it carries HTTPS too."
            yield warning(f"proxy.{key}", message, fix)


@rule("proxy/no-password")
def no_password(facts: Facts) -> Iterator[Problem]:
    """The proxy has a user name but no password."""
    if any(url.username and not url.password for url in facts.spec.proxy.urls):
        message, fix = "The proxy has a user name but no password.", "Add proxy.password, or set DROVER_PROXY_PASSWORD."
        yield warning("proxy.password", message, fix)


@rule("proxy/rancher-bypassed")
def rancher_bypassed(facts: Facts) -> Iterator[Problem]:
    """`rancher.via_proxy` is set, but an entry of the nodes' NO_PROXY covers Rancher."""
    if not facts.spec.rancher.via_proxy:
        return
    host = known(facts.endpoints.rancher or Unknown("Rancher's address is not set.", severity=None))
    if bypasses(f"https://{authority(host, None)}", derive_no_proxy(facts.spec, facts.endpoints), "go"):
        message = f"via_proxy is set, but an entry of NO_PROXY covers {host}, so nodes will dial it directly."
        yield warning("rancher.via_proxy", message, "Narrow proxy.no_proxy, or remove via_proxy.")


@rule("proxy/readable-password")
def readable_password(facts: Facts) -> Iterator[Problem]:
    """The proxy's password must stay readable in Rancher's cluster object and on the nodes."""
    if any(url.password for url in facts.spec.proxy.urls):
        message = "The proxy password is readable in Rancher's cluster object and on the nodes."
        yield info("proxy.password", message, "Use an account made for this.")
