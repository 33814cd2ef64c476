"""Probes the proxy, and the address from which RancherOS fetches its cloud-config."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..._core.errors import DroverError, InputError
from ..._core.parallel import gather_by_key
from ..._core.unknown import Unknown
from ..._rancher.client import server_url
from ..._spec.bypass import bypasses
from ..._spec.model import RANCHEROS, Endpoints, Spec
from ..._spec.no_proxy import derive_no_proxy
from ..._spec.readers.proxy_url import ProxyUrl
from ..._spec.readers.values import host_and_port
from ..._web import dial, trust
from ..._web.facts import PUBLIC, HostingFacts, ProbeResult, ProbeTarget, ProxyFacts
from ..._web.probe import TIMEOUTS_IN_ALL, HttpProbe, send_all

_HUB = "docker.io"
_HUB_API = ("registry-1.docker.io", "auth.docker.io")
_HUB_FOR_SYSTEM_AGENT = "index.docker.io"
# Docker Hub redirects to this host for layers. It changes such hosts at times, so a refusal is only a doubt.
_HUB_LAYERS = "production.cloudflare.docker.com"


def probe_proxies(clusters: Sequence[tuple[Spec, Endpoints, str]], timeout: float) -> list[ProxyFacts | Unknown]:
    """Each cluster comes with its endpoints and the controller's address of Rancher."""
    probes = [_probes(*cluster) for cluster in clusters]
    outcomes = send_all(itertools.chain(*probes), timeout)
    return [_proxy_facts([outcomes[probe] for probe in own]) for own in probes]


def _proxy_facts(outcomes: Sequence[ProbeResult | Exception]) -> ProxyFacts | Unknown:
    results = []
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            return Unknown(f"The probe did not end: {outcome}")
        results.append(outcome)
    return ProxyFacts(tuple(results))


def _probes(spec: Spec, endpoints: Endpoints, rancher_url: str) -> list[HttpProbe]:
    """A proxy that carries no target still gets one request, to try its login."""
    no_proxy = derive_no_proxy(spec, endpoints)
    # On EKS only Rancher's agent is given the proxy.
    targets = [] if spec.distribution.hosted else list(registries(spec))
    if spec.rancher.via_proxy:
        with contextlib.suppress(InputError):  # Rancher's own probe reports it
            targets.append(ProbeTarget(server_url(rancher_url), "rancher.via_proxy", need="Rancher", is_rancher=True))
    # Of servers that stand in for each other, one that needs no proxy is enough.
    met = {target.need for target in targets if bypasses(target.url, no_proxy, "go")}
    routes = [
        (proxy, replace(target, need="") if target.need in met else target)
        for target in targets
        if (proxy := proxy_for(target, spec, no_proxy))
    ]
    idle = [proxy for proxy in dict.fromkeys(spec.proxy.urls) if targets and proxy not in dict(routes)]
    routes += [(proxy, ProbeTarget(targets[0].url, "proxy", is_proxied=False)) for proxy in idle]
    return [HttpProbe(target, proxy, spec.hosts.get(proxy.host, ""), spec.ca_certs) for proxy, target in routes]


def proxy_for(target: ProbeTarget, spec: Spec, no_proxy: str) -> ProxyUrl | None:
    if bypasses(target.url, no_proxy, "go"):
        return None
    return spec.proxy.https if target.url.startswith("https:") else spec.proxy.http


def registries(spec: Spec) -> Iterator[ProbeTarget]:
    system = spec.registries.default.partition("/")[0] or _HUB
    # Docker mirrors nothing but Docker Hub.
    mirrors = {
        name: urls for name, urls in spec.registries.mirrors.items() if spec.distribution.provisioned or name == _HUB
    }
    in_its_place = next((name for name in (system, "*") if mirrors.get(name)), None)
    implied = not spec.registries.default
    if in_its_place:
        where = f"registries.mirrors.{in_its_place}"
        yield from (ProbeTarget(url, where, system, is_docker_hub=implied) for url in mirrors[in_its_place])
    elif system == _HUB:
        hosts = _HUB_API if spec.distribution.docker else (*_HUB_API, _HUB_FOR_SYSTEM_AGENT)
        yield from (ProbeTarget(f"https://{host}", "registries.default", host, is_docker_hub=implied) for host in hosts)
        yield ProbeTarget(f"https://{_HUB_LAYERS}", "registries.default", is_docker_hub=implied)
    else:
        yield ProbeTarget(f"https://{system}", "registries.default", system)
    for name, urls in mirrors.items():
        if name != in_its_place:
            yield from (ProbeTarget(url, f"registries.mirrors.{name}") for url in urls)


def probe_hosting(specs: Sequence[Spec], timeout: float) -> list[HostingFacts | Unknown]:
    urls = [_hosted_at(spec) for spec in specs]
    calls = {url: partial(_probe_url, url, timeout) for url in urls if isinstance(url, str)}
    found = gather_by_key(calls, timeout * TIMEOUTS_IN_ALL, (DroverError,))
    outcomes = (found[url] if isinstance(url, str) else url for url in urls)
    return [Unknown(f"The probe did not end: {each}") if isinstance(each, Exception) else each for each in outcomes]


def _hosted_at(spec: Spec) -> str | Unknown:
    url = spec.guest.base_url
    if spec.guest.flavor != RANCHEROS or not url:
        return Unknown("No cloud-config is hosted.", severity=None)
    if host_and_port(url)[0] in spec.hosts:
        return Unknown("The name in base_url comes from the file's hosts.", severity=None)
    return url


def _probe_url(url: str, timeout: float) -> HostingFacts:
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
