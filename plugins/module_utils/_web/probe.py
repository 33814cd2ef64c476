"""Calls a server as a node will, directly or through the proxy: from the preflight's host, or from the node itself."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._core.errors import DroverError, MissingLibrary
from .._core.parallel import gather_by_key
from .._core.text import shorten
from .._spec.readers.proxy_url import ProxyUrl
from . import dial, trust
from . import facts as seen
from .dial import Destination, DialError, HttpAnswer, NoAnswer, NotConnected, TunnelRefused
from .facts import CA_CERTS, CACERTS, PUBLIC, ProbeResult, ProbeTarget
from .tls import unverified

# Each exchange has a limit of its own. This bounds a series of them that are all slow.
TIMEOUTS_IN_ALL = 20
_SCHEME = re.compile(r"(?:^|,)\s*([A-Za-z][\w-]{0,19})(?=\s+[^\s=]|\s*,|\s*$)")


@dataclass(frozen=True)
class HttpProbe:
    """Clusters whose probes are equal share one."""

    target: ProbeTarget
    proxy: ProxyUrl | None
    address: str  # of the proxy or else the target, if the file's `hosts` gives it
    ca_certs: tuple[str, ...]
    on_node: bool = False  # there `ca_certs` includes the system's CAs, which take the place of the public ones
    cacerts: str = ""  # Rancher's setting; empty to take what the server offers

    @property
    def proxy_url(self) -> str:
        return self.proxy.without_login().url if self.proxy else ""

    @property
    def login(self) -> tuple[str, str] | None:
        return (self.proxy.username, self.proxy.password) if self.proxy and self.proxy.username else None

    def trusting(self, *order: str) -> list[str]:
        return [name for name in order if not (self.on_node and name == PUBLIC)]

    def result(self, fault: str = "", detail: str = "", **more: Any) -> ProbeResult:
        return ProbeResult(self.proxy_url, self.target, fault, detail, **more)


def send_all(probes: Iterable[HttpProbe], timeout: float) -> dict[HttpProbe, ProbeResult | Exception]:
    """Side by side, but for those that share a login or a proxy. An exception says why a probe did not end."""
    groups: dict[Hashable, list[HttpProbe]] = {}
    for probe in dict.fromkeys(probes):
        groups.setdefault(probe.login or probe.proxy or probe, []).append(probe)
    calls = {tuple(group): partial(_send_in_turn, group, timeout) for group in groups.values()}
    return {
        probe: outcome if isinstance(outcome, Exception) else outcome[probe]
        for group, outcome in gather_by_key(calls, timeout * TIMEOUTS_IN_ALL, (DroverError,)).items()
        for probe in group
    }


def _send_in_turn(probes: Sequence[HttpProbe], timeout: float) -> dict[HttpProbe, ProbeResult | Exception]:
    """One at a time until the proxy has taken the login, since wrong attempts lock accounts; then all at once."""
    done: dict[HttpProbe, ProbeResult | Exception] = {}
    waiting = list(probes)
    while waiting:
        first = waiting.pop(0)
        result = done[first] = _send(first, timeout)
        # A node's findings are errors, so there one server's silence must not count for the others.
        is_silent = result.fault in (seen.SILENT, seen.STALLED) and not first.on_node
        if is_silent or result.fault in (seen.UNREACHABLE, seen.LOGIN_REFUSED):
            alike = [probe for probe in waiting if (probe.proxy, probe.address) == (first.proxy, first.address)]
            for probe in alike:
                done[probe] = probe.result(seen.NOT_TRIED) if probe.on_node else replace(result, target=probe.target)
            waiting = [probe for probe in waiting if probe not in alike]
            if result.fault != seen.UNREACHABLE:
                why = f"its login was first tried at {result.proxy}, with this result: {result.detail}"
                return done | {probe: probe.result(seen.NOT_TRIED, why) for probe in waiting}
        elif not result.fault or not first.login:
            break
    calls = {probe: partial(_send, probe, timeout) for probe in waiting}
    return done | gather_by_key(calls, timeout * TIMEOUTS_IN_ALL, (DroverError,))


def _send(probe: HttpProbe, timeout: float) -> ProbeResult:
    """The login is sent a second time only after the proxy has opened a tunnel for it."""
    route = Destination(probe.target.url, timeout, probe.address, probe.proxy)
    to_proxy = Destination(probe.proxy_url, timeout, probe.address)
    try:
        if to_proxy.is_secure:
            tls = trust.examine(to_proxy, probe.trusting(CA_CERTS, PUBLIC), ca_certs=probe.ca_certs)
            if tls.fault:
                return probe.result(seen.PROXY_UNTRUSTED, tls=tls)
            route = replace(route, proxy_trust=trust.context_of(tls.trusted_by, ca_certs=probe.ca_certs))
        elif probe.proxy and (probe.on_node or not probe.target.is_proxied):  # to tell its silence from the target's
            dial.try_connection(to_proxy)
    except DialError as error:
        return probe.result(seen.UNREACHABLE if probe.on_node else _fault(probe, error), str(error))
    try:
        return _call_target(probe, route)
    except TunnelRefused as refusal:
        return _answered(probe, refusal.answer, tunnel=True)
    except DialError as error:
        is_stalled = isinstance(error, NoAnswer) and not probe.target.is_proxied
        return probe.result(seen.STALLED if is_stalled else _fault(probe, error), str(error))


def _fault(probe: HttpProbe, error: DialError) -> str:
    if isinstance(error, NotConnected):
        return seen.UNREACHABLE
    return seen.NO_ROUTE if probe.on_node and not isinstance(error, NoAnswer) else seen.SILENT


def _call_target(probe: HttpProbe, route: Destination) -> ProbeResult:
    if probe.proxy and not route.is_secure:
        return _answered(probe, dial.head_through_proxy(route, "/v2/"), tunnel=False)
    if probe.on_node and route.is_secure:
        try:
            return _over_tls(probe, route)
        except MissingLibrary:  # the tunnel opened, but TLS within TLS is beyond a node's standard library
            return probe.result()
    dial.try_connection(route)
    try:
        return _over_tls(probe, route) if route.is_secure and probe.target.is_proxied else probe.result()
    except NoAnswer as error:
        return probe.result(seen.SILENT, f"{error}, inside the tunnel")
    except DialError as error:
        return probe.result(seen.NO_ROUTE, f"a tunnel opened, but {error}")


def _over_tls(probe: HttpProbe, route: Destination) -> ProbeResult:
    if not probe.target.is_rancher:
        return probe.result(tls=trust.examine(route, probe.trusting(CA_CERTS, PUBLIC), ca_certs=probe.ca_certs))
    # Unverified, as the agent's installer fetches the CA. Nothing secret is sent.
    if probe.on_node and (ping := dial.get(route, "/ping", unverified())).body.strip() != b"pong":
        return probe.result(seen.NOT_RANCHER, f"/ping gave HTTP {ping.status} and no pong")
    cacerts = probe.cacerts or dial.get(route, "/cacerts", unverified()).body.decode(errors="replace").strip()
    return probe.result(tls=trust.examine(route, probe.trusting(CACERTS, PUBLIC, CA_CERTS), cacerts, probe.ca_certs))


def _answered(probe: HttpProbe, answer: HttpAnswer, tunnel: bool) -> ProbeResult:
    status, headers = answer.status, answer.headers
    cause = headers.get("X-Squid-Error", "").partition(" ")[0]
    detail = f"HTTP {status}" + (f" {shorten(cause, 40)}" if cause else "")
    # Without a tunnel, the answer may be the registry's own, which asks for a login with 401 as tinyproxy does.
    is_the_proxys = tunnel or headers.get("Server", "").lower().startswith("tinyproxy")
    if status == 407 or (status == 401 and is_the_proxys):
        offers = ",".join(headers.get_all("Proxy-Authenticate") or headers.get_all("WWW-Authenticate") or ())
        schemes = tuple(dict.fromkeys(_SCHEME.findall(re.sub(r'"[^"]*"', "x", offers[:2000]))))
        return probe.result(seen.LOGIN_REFUSED, detail, schemes=schemes)
    if status >= 500:
        return probe.result(seen.NO_ROUTE, detail)
    return probe.result(seen.DENIED, detail) if tunnel or status == 403 else probe.result()
