"""What a boot report says of the way from the node to the proxy, Rancher and the registry. A request has one fault."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ..._core.findings import ERROR, WARNING
from ..._core.text import shorten
from ..._guestinfo.boot_report import DIRECT, DOCKER_HUB, LOGIN, NO_LOGIN_YET, Report, Request
from ..._spec.model import Spec
from ..causes.cause import LIKELY, Link
from ..diagnosis import RankedFinding

MOST_SKEW = 300
# curl's exit codes; the last two are the shell's.
_NO_PROXY_NAME, _NO_NAME, _NO_CONNECTION, _TIMED_OUT, _UNTRUSTED, _KILLED, _NO_CURL = 5, 6, 7, 28, (51, 60), 124, 127
_NAMES = {"proxy": "the proxy", "rancher": "Rancher", "registry": "the registry", "mirror": "the registry's mirror"}
_UNTRUSTED_ID = "tls/untrusted-on-node"


def path_faults(report: Report, spec: Spec | None) -> Iterator[RankedFinding]:
    if report.addresses == ():
        message = "The node has no address."
        fix = (
            "Check that its network is the right port group, and that DHCP answers there or its static address is set."
        )
        yield _fault("node/no-address", Link.NETWORK, message, fix, "no address", "ip address")
        return
    if any(request.exit == _NO_CURL for request in report.requests.values()):
        message, fix = "The node has no curl, which Rancher's installers need.", "Install curl in the template."
        yield _fault("node/no-curl", Link.HOST, message, fix, "curl was not found", "command -v curl")
        return
    asked = {key: request for key, request in report.requests.items() if key != "proxy"}
    no_proxy = None if any(request.tunnel for request in asked.values()) else _proxy_fault(report)
    if no_proxy:
        needed = not asked or any(request.route != DIRECT for request in asked.values())
        yield no_proxy if needed else replace(no_proxy, severity=WARNING)
    for key, request in asked.items():
        if request.route == NO_LOGIN_YET or (no_proxy and request.route != DIRECT):
            continue
        found = _unreached(report, key, request) if request.route == DIRECT else _at_the_proxy(key, request)
        found = found or _at_the_server(report, key, request)
        if found:
            yield _doubted(found, key, request, spec)
    if report.skew is not None and abs(report.skew) > MOST_SKEW:
        yield replace(_wrong_clock(report.skew), severity=WARNING)


def _proxy_fault(report: Report) -> RankedFinding | None:
    """Any answer will do: the probe asks the proxy itself for a page."""
    request = report.requests.get("proxy")
    if request and request.exit in _UNTRUSTED:
        return _certificate(report, "proxy", request)
    return _unreached(report, "proxy", request) if request else None


def _fault(name: str, link: Link, message: str, fix: str, seen: str, confirm: str, heals: bool = True) -> RankedFinding:
    return RankedFinding(name, ERROR, "", message, fix, seen, confirm, link, heals=heals)


def _seen(request: Request) -> str:
    route = "directly" if request.route == DIRECT else "through the proxy"
    return f"{request.url} {route}: {request.error or f'status {request.status}, curl ended with {request.exit}'}"


def _curl(request: Request) -> str:
    return "curl -v " + ("--noproxy '*' " if request.route == DIRECT else "") + shlex.quote(request.url)


def _doubted(found: RankedFinding, key: str, request: Request, spec: Spec | None) -> RankedFinding:
    """A mirror has the registry behind it, and Rancher may name a registry of its own in place of Docker Hub."""
    if key == "rancher" or found.id in ("proxy/login-refused", "proxy/no-password"):
        return found
    if key == "mirror" or request.url == DOCKER_HUB:
        return replace(found, severity=ERROR if found.id == _UNTRUSTED_ID else WARNING, weight=LIKELY, heals=True)
    # Overrides can give the container runtime a CA of its own.
    return replace(found, heals=True) if spec is None or spec.rancher_overrides else found


def _unresolved(request: Request) -> bool:
    return request.exit in (_NO_PROXY_NAME, _NO_NAME, _KILLED) or "Resolving timed out" in request.error


def _unreached(report: Report, key: str, request: Request) -> RankedFinding | None:
    """The fault of a direct request that got no connection."""
    connected = request.exit == _TIMED_OUT and re.search("Operation timed out|SSL", request.error)
    if not _unresolved(request) and (request.exit not in (_NO_CONNECTION, _TIMED_OUT) or connected):
        return None
    seen, target = _seen(request), f"{_NAMES[key]} at {request.host}, port {request.port}"
    if report.gateway and "FAILED" in report.gateway:
        message = f"The gateway {shorten(report.gateway[0])} does not answer, and the node cannot reach {target}."
        fix = "Check the port group's VLAN, and the gateway that DHCP or network.gateway gives."
        return _fault("node/gateway-silent", Link.NETWORK, message, fix, seen, "ip route; ip neighbour")
    if _unresolved(request):
        return _no_name(report, key, request)
    if report.gateway == () and re.search("Network is unreachable|after 0 ms", request.error):
        message = f"The node has no default route, and cannot reach {target}."
        fix = "Have DHCP give a gateway, or set network.gateway for static addresses."
        return _fault("node/no-default-route", Link.NETWORK, message, fix, seen, "ip route")
    silent = request.exit == _TIMED_OUT
    message = f"The node gets no answer from {target}." if silent else f"The node cannot connect to {target}."
    fix = f"Check that it runs, and allow TCP {request.port} from the nodes to {request.host} in every firewall."
    if key == "proxy":
        return _fault("proxy/unreachable", Link.PROXY, message, f"{fix} Or correct proxy.http.", seen, _curl(request))
    if key == "rancher":
        name = "firewall/rancher-port-blocked" if silent else "rancher/unreachable-from-node"
        fix += " If only the proxy leads there, set rancher.via_proxy."
        return _fault(name, Link.AGENT, message, fix, seen, _curl(request))
    return _fault("runtime/registry-unreachable", Link.RUNTIME, message, fix, seen, _curl(request))


def _no_name(report: Report, key: str, request: Request) -> RankedFinding:
    servers, name = shorten(", ".join(report.resolvers or ()), 100), f"{request.host} ({_NAMES[key]})"
    seen, confirm = f"{_seen(request)}; name servers: {servers or 'none'}", f"getent hosts -- {request.host}"
    if report.resolvers == ():
        message = f"The node has no name server, so it cannot resolve {name}."
        fix = "Have DHCP give one, or set network.dns for static addresses."
        return _fault("dns/no-name-server", Link.DNS, message, fix, seen, confirm)
    message = f"The node cannot resolve {name} with {servers or 'its name servers'}."
    fix = "Check that the name server runs, is reachable on port 53 and knows the name. Or list the name under hosts."
    return _fault("dns/unresolved-on-node", Link.DNS, message, fix, seen, confirm)


def _at_the_proxy(key: str, request: Request) -> RankedFinding | None:
    # Plain http has no tunnel, so the proxy's answer stands in the status.
    answer = request.tunnel or (request.status if request.url.startswith("http:") else 0)
    seen, confirm, target = _seen(request), _curl(request), f"{_NAMES[key]} at {request.authority}"
    if answer == 407 and request.route == LOGIN:
        message = "The proxy refuses the node's user name or password."
        fix = (
            "Correct proxy.username and proxy.password. The proxy must offer Basic, and the account must not be "
            "locked. A VM that Rancher made keeps the login that it booted with, so then delete that node in Rancher."
        )
        return _fault("proxy/login-refused", Link.PROXY, message, fix, seen, confirm, heals=False)
    if answer == 407:
        message, fix = "The proxy wants a login, and the node has none.", "Set proxy.username and proxy.password."
        return _fault("proxy/no-password", Link.PROXY, message, fix, seen, confirm, heals=False)
    direct = "set rancher.via_proxy to false" if key == "rancher" else "add it to proxy.no_proxy"
    if answer == 403:
        fix = f"Have the proxy allow {request.authority} for the nodes, or {direct}."
        return _fault("proxy/denied", Link.PROXY, f"The proxy denies the node access to {target}.", fix, seen, confirm)
    if request.tunnel >= 300 or answer >= 500 or (not answer and request.exit in (_NO_CONNECTION, _TIMED_OUT, 56)):
        fix = f"Check that the proxy resolves and reaches {request.host}, or {direct}."
        return _fault("proxy/no-route", Link.PROXY, f"The proxy gives the node no way to {target}.", fix, seen, confirm)
    return None


def _at_the_server(report: Report, key: str, request: Request) -> RankedFinding | None:
    seen, confirm, target = _seen(request), _curl(request), f"{_NAMES[key]} at {request.authority}"
    if request.exit in _UNTRUSTED:
        return _certificate(report, key, request)
    if request.exit == 0 and (request.status == 200 if key == "rancher" else request.status < 500):
        return None
    if key != "rancher":
        message, fix = f"The node gets no proper answer from {target}.", "Check the registry and what stands before it."
        found = _fault("runtime/registry-unreachable", Link.RUNTIME, message, fix, seen, confirm)
    else:
        message = f"The node gets no proper answer to /ping from {target}."
        fix = "Check Rancher's load balancer, that the name leads the node to it, and the MTU of the path."
        found = _fault("rancher/unreachable-from-node", Link.AGENT, message, fix, seen, confirm)
    return replace(found, weight=LIKELY)


def _certificate(report: Report, key: str, request: Request) -> RankedFinding:
    seen, confirm, target = _seen(request), _curl(request), f"{_NAMES[key]} at {request.authority}"
    if re.search("expired|not yet valid", request.error):
        if report.skew is not None and abs(report.skew) > MOST_SKEW:
            return replace(_wrong_clock(report.skew), evidence=seen)
        message, fix = f"By the node's clock the certificate of {target} is not valid.", "Renew it, or set guest.ntp."
        return _fault("tls/out-of-date-on-node", Link.TLS, message, fix, seen, confirm)
    if re.search("subject name|host ?name", request.error):
        message = f"The certificate that the node gets from {target} is for another name."
        fix = f"Issue one for {request.host}, or correct the address that hosts or DNS gives the node."
        return _fault("tls/wrong-name-on-node", Link.TLS, message, fix, seen, confirm, heals=False)
    signer = "its CA" if request.route == DIRECT else "its CA, or that of a proxy that inspects TLS,"
    fix = f"Add {signer} to ca_certs. The server must send its intermediate certificates too."
    if key == "rancher":
        fix += " Rancher's setting cacerts does not hold that CA either."
    message = f"The node does not trust the certificate of {target}."
    return _fault(_UNTRUSTED_ID, Link.TLS, message, fix, seen, confirm, heals=False)


def _wrong_clock(skew: int) -> RankedFinding:
    message = f"The node's clock is {abs(skew) // 60} min {'ahead of' if skew > 0 else 'behind'} Rancher's."
    fix = "Set guest.ntp to a time server that the nodes reach, and correct the clock of the ESXi host."
    return _fault("time/node-clock-skew", Link.CLOCK, message, fix, f"{skew:+d} s", "timedatectl")
