"""Asks a proxy for one server, as a node would."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .._core.text import shorten
from .._spec.readers.proxy_url import ProxyUrl
from . import dial, trust
from . import facts as seen
from .dial import Destination, DialError, HttpAnswer, NoAnswer, NotConnected, TunnelRefused
from .facts import CA_CERTS, CACERTS, PUBLIC, ProbeResult, ProbeTarget, Tls
from .tls import unverified

_SCHEME = re.compile(r"(?:^|,)\s*([A-Za-z][\w-]{0,19})(?=\s+[^\s=]|\s*,|\s*$)")


@dataclass(frozen=True)
class Errand:
    """Clusters whose errands are equal share one."""

    proxy: ProxyUrl
    address: str  # of the proxy, if the file's `hosts` gives it
    target: ProbeTarget
    ca_certs: tuple[str, ...]

    def result(self, fault: str = "", detail: str = "") -> ProbeResult:
        return ProbeResult(self.proxy.without_login().url, self.target, fault, detail)


def send(errand: Errand, timeout: float) -> ProbeResult:
    """The login is sent a second time only after the proxy has opened a tunnel for it."""
    route = Destination(errand.target.url, timeout, errand.address, errand.proxy)
    to_proxy = Destination(errand.proxy.without_login().url, timeout, errand.address)
    silence = seen.SILENT
    try:
        if errand.proxy.scheme == "https":
            tls = trust.examine(to_proxy, (CA_CERTS, PUBLIC), ca_certs=errand.ca_certs)
            if tls.fault:
                return replace(errand.result(seen.PROXY_UNTRUSTED), tls=tls)
            route = replace(route, proxy_trust=trust.context_of(tls.trusted_by, ca_certs=errand.ca_certs))
        if not errand.target.is_proxied:
            dial.try_connection(to_proxy)
            silence = seen.STALLED
        if not route.is_secure:
            return answered(errand, dial.head_through_proxy(route, "/v2/"), tunnel=False)
        dial.try_connection(route)
    except TunnelRefused as refusal:
        return answered(errand, refusal.answer, tunnel=True)
    except NoAnswer as error:
        return errand.result(silence, str(error))
    except DialError as error:
        fault = seen.UNREACHABLE if isinstance(error, NotConnected) else seen.SILENT
        return errand.result(fault, str(error))
    return _look_inside(errand, route) if errand.target.is_proxied else errand.result()


def _look_inside(errand: Errand, route: Destination) -> ProbeResult:
    try:
        return replace(errand.result(), tls=_examine(errand, route))
    except NoAnswer as error:
        return errand.result(seen.SILENT, f"{error}, inside the tunnel")
    except DialError as error:
        return errand.result(seen.NO_ROUTE, f"a tunnel opened, but {error}")


def _examine(errand: Errand, route: Destination) -> Tls:
    if not errand.target.is_rancher:
        return trust.examine(route, (CA_CERTS, PUBLIC), ca_certs=errand.ca_certs)
    # A node, too, fetches Rancher's CA unverified. Nothing secret is sent on its word.
    cacerts = dial.get(route, "/cacerts", unverified()).body.decode(errors="replace").strip()
    return trust.examine(route, (CACERTS, PUBLIC, CA_CERTS), cacerts, errand.ca_certs)


def answered(errand: Errand, answer: HttpAnswer, tunnel: bool) -> ProbeResult:
    status, headers = answer.status, answer.headers
    cause = headers.get("X-Squid-Error", "").partition(" ")[0]
    detail = f"HTTP {status}" + (f" {shorten(cause, 40)}" if cause else "")
    # Without a tunnel, the answer may be the registry's own, which asks for a login with 401 as tinyproxy does.
    is_the_proxys = tunnel or headers.get("Server", "").lower().startswith("tinyproxy")
    if status == 407 or (status == 401 and is_the_proxys):
        offers = ",".join(headers.get_all("Proxy-Authenticate") or headers.get_all("WWW-Authenticate") or ())
        schemes = tuple(dict.fromkeys(_SCHEME.findall(re.sub(r'"[^"]*"', "x", offers[:2000]))))
        return replace(errand.result(seen.LOGIN_REFUSED, detail), schemes=schemes)
    if status >= 500:
        return errand.result(seen.NO_ROUTE, detail)
    return errand.result(seen.DENIED, detail) if tunnel or status == 403 else errand.result()
