"""Probes the proxy, and the address from which RancherOS fetches its cloud-config."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

from ..._core.errors import DroverError, InputError
from ..._core.parallel import gather
from ..._core.unknown import Unknown
from ..._rancher.client import server_url
from ..._spec.model import RANCHEROS, Endpoints, Spec
from ..._spec.readers.values import host_and_port
from ..._web import dial, trust
from ..._web import facts as seen
from ..._web.facts import PUBLIC, HostingFacts, ProbeResult, ProxyFacts
from ..._web.probe import Probe, send
from .proxy_targets import routes

T = TypeVar("T")
# Each exchange has a limit of its own. This bounds a series of them that are all slow.
_TIMEOUTS_IN_ALL = 20


def probe_proxies(clusters: Sequence[tuple[Spec, Endpoints, str]], timeout: float) -> list[ProxyFacts | Unknown]:
    probes = [_probes(*cluster) for cluster in clusters]
    by_login: dict[Hashable, list[Probe]] = {}
    for probe in dict.fromkeys(probe for own in probes for probe in own):
        proxy = probe.proxy
        by_login.setdefault((proxy.username, proxy.password) if proxy and proxy.username else proxy, []).append(probe)
    results: dict[Probe, ProbeResult | Unknown] = {}
    outcomes = _side_by_side([partial(_run_errands, group, timeout) for group in by_login.values()], timeout)
    for group, outcome in zip(by_login.values(), outcomes):
        results.update(dict.fromkeys(group, outcome) if isinstance(outcome, Unknown) else outcome)
    return [_together([results[probe] for probe in own]) for own in probes]


def probe_hosting(specs: Sequence[Spec], timeout: float) -> list[HostingFacts | Unknown]:
    urls = [_hosted_at(spec) for spec in specs]
    distinct = list(dict.fromkeys(url for url in urls if isinstance(url, str)))
    found = dict(zip(distinct, _side_by_side([partial(_visit, url, timeout) for url in distinct], timeout)))
    return [found[url] if isinstance(url, str) else url for url in urls]


def _probes(spec: Spec, endpoints: Endpoints, rancher_url: str) -> list[Probe]:
    root = ""
    with contextlib.suppress(InputError):  # Rancher's own probe reports it
        root = server_url(rancher_url)
    found = routes(spec, endpoints, root)
    return [Probe(target, proxy, spec.hosts.get(proxy.host, ""), spec.ca_certs) for proxy, target in found]


def _run_errands(probes: Sequence[Probe], timeout: float) -> dict[Probe, ProbeResult | Unknown]:
    """One at a time until the proxy has taken the login, since wrong attempts lock accounts; then all at once."""
    done: dict[Probe, ProbeResult | Unknown] = {}
    waiting = list(probes)
    while waiting:
        first = waiting.pop(0)
        result = done[first] = send(first, timeout)
        if result.fault in (seen.UNREACHABLE, seen.SILENT, seen.STALLED, seen.LOGIN_REFUSED):
            alike = [probe for probe in waiting if (probe.proxy, probe.address) == (first.proxy, first.address)]
            done.update({probe: _likewise(probe, result) for probe in alike})
            waiting = [probe for probe in waiting if probe not in done]
            if result.fault != seen.UNREACHABLE:
                why = f"its login was first tried at {result.proxy}, with this result: {result.detail}"
                return {**done, **{probe: probe.result(seen.NOT_TRIED, why) for probe in waiting}}
        elif not result.fault or not (first.proxy and first.proxy.username):
            break
    done.update(zip(waiting, _side_by_side([partial(send, probe, timeout) for probe in waiting], timeout)))
    return done


def _likewise(probe: Probe, result: ProbeResult) -> ProbeResult:
    return ProbeResult(result.proxy, probe.target, result.fault, result.detail, result.schemes)


def _together(results: Sequence[ProbeResult | Unknown]) -> ProxyFacts | Unknown:
    unknown = next((result for result in results if isinstance(result, Unknown)), None)
    return unknown or ProxyFacts(tuple(result for result in results if isinstance(result, ProbeResult)))


def _hosted_at(spec: Spec) -> str | Unknown:
    url = spec.guest.base_url
    if spec.guest.flavor != RANCHEROS or not url:
        return Unknown("No cloud-config is hosted.", severity=None)
    if host_and_port(url)[0] in spec.hosts:
        return Unknown("The name in base_url comes from the file's hosts.", severity=None)
    return url


def _visit(url: str, timeout: float) -> HostingFacts:
    route = dial.Destination(url, timeout)
    try:
        if route.is_secure:
            return HostingFacts(tls=trust.examine(route, [PUBLIC]))
        dial.try_connection(route)
    except dial.NothingListens:
        pass
    except dial.DialError as error:
        return HostingFacts(unreachable=str(error))
    return HostingFacts()


def _side_by_side(calls: Sequence[Callable[[], T]], timeout: float) -> list[T | Unknown]:
    results: list[T | Unknown] = []
    for outcome in gather(calls, timeout * _TIMEOUTS_IN_ALL):
        if isinstance(outcome, (DroverError, TimeoutError)):
            results.append(Unknown(f"The probe did not end: {outcome}"))
        elif isinstance(outcome, Exception):
            raise outcome
        else:
            results.append(outcome)
    return results
