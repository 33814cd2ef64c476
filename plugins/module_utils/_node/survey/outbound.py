"""Calls Rancher and the registries from the node, by settings that it is given and not by those that it has."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..._core.errors import MissingLibrary
from ..._core.parallel import gather
from ..._spec.readers.proxy_url import ProxyUrl
from ..._spec.readers.values import host_and_port
from ..._web import dial, trust
from ..._web import facts as seen
from ..._web.dial import Destination, DialError, NoAnswer, NotConnected, TunnelRefused
from ..._web.facts import CA_CERTS, CACERTS, ProbeResult, ProbeTarget
from ..._web.probe import Errand, answered
from ..._web.tls import unverified
from .facts import NOT_RANCHER, Wildcard

_MOST_DOMAINS = 32  # the kubelet's own limit
# Each exchange has a limit of its own. This bounds a series of them that are all slow.
_TIMEOUTS_IN_ALL = 10


@dataclass(frozen=True)
class Caller:
    hosts: Mapping[str, str]
    ca_certs: tuple[str, ...]  # the cluster's and the system's
    cacerts: str  # Rancher's setting; empty to take what the server offers
    timeout: float

    def call_all(self, calls: Sequence[tuple[ProbeTarget, ProxyUrl | None]]) -> tuple[ProbeResult, ...]:
        """A proxy's login is sent once before the other calls use it, since wrong attempts lock accounts."""
        first = next((call for call in calls if call[1] and call[1].username), None)
        done = dict(zip([first], self._side_by_side([first]))) if first else {}
        if first and done[first].fault in (seen.LOGIN_REFUSED, seen.UNREACHABLE):
            same = [call for call in calls if call[1] == first[1] and call != first]
            done.update({call: ProbeResult(done[first].proxy, call[0], seen.NOT_TRIED) for call in same})
        rest = [call for call in calls if call not in done]
        done.update(zip(rest, self._side_by_side(rest)))
        return tuple(done[call] for call in calls)

    def _side_by_side(self, calls: Sequence[tuple[ProbeTarget, ProxyUrl | None]]) -> list[ProbeResult]:
        results = []
        outcomes = gather([partial(self._call, *call) for call in calls], self.timeout * _TIMEOUTS_IN_ALL)
        for call, outcome in zip(calls, outcomes):
            if isinstance(outcome, Exception) and not isinstance(outcome, TimeoutError):
                raise outcome
            results.append(outcome if isinstance(outcome, ProbeResult) else _failed(*call, seen.SILENT, outcome))
        return results

    def _call(self, target: ProbeTarget, proxy: ProxyUrl | None) -> ProbeResult:
        address = self.hosts.get(proxy.host if proxy else host_and_port(target.url)[0], "")
        route = Destination(target.url, self.timeout, address, proxy)
        result = ProbeResult(proxy.without_login().url if proxy else "", target)
        try:
            if proxy and proxy.scheme == "https":
                tls = trust.examine(
                    Destination(result.proxy, self.timeout, address), [CA_CERTS], ca_certs=self.ca_certs
                )
                if tls.fault:
                    return replace(result, fault=seen.PROXY_UNTRUSTED, tls=tls)
                route = replace(route, proxy_trust=trust.context_of(CA_CERTS, ca_certs=self.ca_certs))
            elif proxy:
                dial.try_connection(Destination(result.proxy, self.timeout, address))
        except DialError as error:
            return _failed(target, proxy, seen.UNREACHABLE, error)
        try:
            if proxy and not route.is_secure:
                return answered(
                    Errand(proxy, address, target, ()), dial.head_through_proxy(route, "/v2/"), tunnel=False
                )
            if route.is_secure:
                return self._look_inside(route, result)
            dial.try_connection(route)
        except MissingLibrary:  # the tunnel opened, but TLS within TLS is beyond the standard library
            pass
        except DialError as error:
            if proxy and isinstance(error, TunnelRefused):
                return answered(Errand(proxy, address, target, ()), error.answer, tunnel=True)
            faults = {NoAnswer: seen.SILENT, NotConnected: seen.UNREACHABLE}
            return _failed(target, proxy, faults.get(type(error), seen.NO_ROUTE), error)
        return result

    def _look_inside(self, route: Destination, result: ProbeResult) -> ProbeResult:
        if not result.target.is_rancher:
            return replace(result, tls=trust.examine(route, [CA_CERTS], ca_certs=self.ca_certs))
        # Unverified, as the agent's installer fetches the CA. Nothing secret is sent.
        ping = dial.get(route, "/ping", unverified())
        if ping.body.strip() != b"pong":
            return replace(result, fault=NOT_RANCHER, detail=f"/ping gave HTTP {ping.status} and no pong")
        cacerts = self.cacerts or dial.get(route, "/cacerts", unverified()).body.decode(errors="replace").strip()
        return replace(result, tls=trust.examine(route, (CACERTS, CA_CERTS), cacerts, self.ca_certs))


def _failed(target: ProbeTarget, proxy: ProxyUrl | None, fault: str, error: Exception) -> ProbeResult:
    return ProbeResult(proxy.without_login().url if proxy else "", target, fault, str(error))


def wildcards(domains: Sequence[str], timeout: float) -> tuple[Wildcard, ...]:
    asked = list(dict.fromkeys(domains))[:_MOST_DOMAINS]
    answers = look_up([f"drover-{secrets.token_hex(6)}.{domain}." for domain in asked], timeout)
    return tuple(map(Wildcard, asked, answers))


def look_up(names: Sequence[str], timeout: float) -> list[tuple[str, ...] | None]:
    """Each name's addresses, or None where DNS did not answer."""
    found: list[tuple[str, ...] | None] = []
    for outcome in gather([partial(socket.getaddrinfo, name, None) for name in names], timeout):
        if not isinstance(outcome, Exception):
            found.append(tuple(sorted({str(entry[4][0]) for entry in outcome})))
        else:
            is_silence = isinstance(outcome, TimeoutError) or getattr(outcome, "errno", None) == socket.EAI_AGAIN
            found.append(None if is_silence else ())
    return found
