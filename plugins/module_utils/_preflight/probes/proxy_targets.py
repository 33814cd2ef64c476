"""The servers that a cluster's nodes call through the proxy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._spec.bypass import bypasses
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import derive_no_proxy
from ..._spec.readers.proxy_url import ProxyUrl
from ..._web.facts import ProbeTarget

_HUB = "docker.io"
_HUB_API = ("registry-1.docker.io", "auth.docker.io")
_HUB_FOR_SYSTEM_AGENT = "index.docker.io"
# Docker Hub redirects to this host for layers. It changes such hosts at times, so a refusal is only a doubt.
_HUB_LAYERS = "production.cloudflare.docker.com"


def routes(spec: Spec, endpoints: Endpoints, rancher_url: str) -> list[tuple[ProxyUrl, ProbeTarget]]:
    """Each target with its proxy. A proxy that carries none still gets one request, to try its login."""
    no_proxy = derive_no_proxy(spec, endpoints)
    # On EKS only Rancher's agent is given the proxy.
    targets = [] if spec.distribution.hosted else list(registries(spec))
    if spec.rancher.via_proxy and rancher_url:
        targets.append(ProbeTarget(rancher_url, "rancher.via_proxy", need="Rancher", is_rancher=True))
    direct = [target for target in targets if bypasses(target.url, no_proxy, "go")]
    # Of servers that stand in for each other, one that needs no proxy is enough.
    met = {target.need for target in direct}
    found = [
        (proxy, replace(target, need="") if target.need in met else target)
        for target in targets
        if target not in direct and (proxy := spec.proxy.https if target.url.startswith("https:") else spec.proxy.http)
    ]
    idle = [proxy for proxy in dict.fromkeys(spec.proxy.urls) if targets and proxy not in dict(found)]
    return found + [(proxy, ProbeTarget(targets[0].url, "proxy", is_proxied=False)) for proxy in idle]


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
