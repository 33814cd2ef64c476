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
from ..._web.facts import PUBLIC, HostingFacts, Passage, ProxyFacts
from ..._web.probe import Errand, send
from .proxy_targets import routes

T = TypeVar("T")
# Each exchange has a limit of its own. This bounds a series of them that are all slow.
_TIMEOUTS_IN_ALL = 20


def probe_proxies(clusters: Sequence[tuple[Spec, Endpoints, str]], timeout: float) -> list[ProxyFacts | Unknown]:
    errands = [_errands(*cluster) for cluster in clusters]
    by_login: dict[Hashable, list[Errand]] = {}
    for errand in dict.fromkeys(errand for own in errands for errand in own):
        proxy = errand.proxy
        by_login.setdefault((proxy.username, proxy.password) if proxy.username else proxy, []).append(errand)
    passages: dict[Errand, Passage | Unknown] = {}
    outcomes = _side_by_side([partial(_run_errands, group, timeout) for group in by_login.values()], timeout)
    for group, outcome in zip(by_login.values(), outcomes):
        passages.update(dict.fromkeys(group, outcome) if isinstance(outcome, Unknown) else outcome)
    return [_together([passages[errand] for errand in own]) for own in errands]


def probe_hosting(specs: Sequence[Spec], timeout: float) -> list[HostingFacts | Unknown]:
    urls = [_hosted_at(spec) for spec in specs]
    distinct = list(dict.fromkeys(url for url in urls if isinstance(url, str)))
    found = dict(zip(distinct, _side_by_side([partial(_visit, url, timeout) for url in distinct], timeout)))
    return [found[url] if isinstance(url, str) else url for url in urls]


def _errands(spec: Spec, endpoints: Endpoints, rancher_url: str) -> list[Errand]:
    root = ""
    with contextlib.suppress(InputError):  # Rancher's own probe reports it
        root = server_url(rancher_url)
    found = routes(spec, endpoints, root)
    return [Errand(proxy, spec.hosts.get(proxy.host, ""), target, spec.ca_certs) for proxy, target in found]


def _run_errands(errands: Sequence[Errand], timeout: float) -> dict[Errand, Passage | Unknown]:
    """One at a time until the proxy has taken the login, since wrong attempts lock accounts; then all at once."""
    done: dict[Errand, Passage | Unknown] = {}
    waiting = list(errands)
    while waiting:
        first = waiting.pop(0)
        passage = done[first] = send(first, timeout)
        if passage.fault in (seen.UNREACHABLE, seen.SILENT, seen.STALLED, seen.LOGIN_REFUSED):
            alike = [errand for errand in waiting if (errand.proxy, errand.address) == (first.proxy, first.address)]
            done.update({errand: _likewise(errand, passage) for errand in alike})
            waiting = [errand for errand in waiting if errand not in done]
            if passage.fault != seen.UNREACHABLE:
                why = f"its login was first tried at {passage.proxy}, with this result: {passage.detail}"
                return {**done, **{errand: errand.passage(seen.NOT_TRIED, why) for errand in waiting}}
        elif not passage.fault or not first.proxy.username:
            break
    done.update(zip(waiting, _side_by_side([partial(send, errand, timeout) for errand in waiting], timeout)))
    return done


def _likewise(errand: Errand, passage: Passage) -> Passage:
    return Passage(passage.proxy, errand.target, passage.fault, passage.detail, passage.schemes)


def _together(passages: Sequence[Passage | Unknown]) -> ProxyFacts | Unknown:
    unknown = next((passage for passage in passages if isinstance(passage, Unknown)), None)
    return unknown or ProxyFacts(tuple(passage for passage in passages if isinstance(passage, Passage)))


def _hosted_at(spec: Spec) -> str | Unknown:
    url = spec.guest.base_url
    if spec.guest.flavor != RANCHEROS or not url:
        return Unknown("No cloud-config is hosted.", severity=None)
    if host_and_port(url)[0] in spec.hosts:
        return Unknown("The name in base_url comes from the file's hosts.", severity=None)
    return url


def _visit(url: str, timeout: float) -> HostingFacts:
    route = dial.Route(url, timeout)
    try:
        if route.is_secure:
            return HostingFacts(tls=trust.examine(route, [PUBLIC]))
        dial.knock(route)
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
