"""The controller's side of the node checks: what to ask each node, and the verdict on a cluster's answers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..._core.documents import Document
from ..._core.masking import Masker
from ..._rancher.client import server_url
from ..._rule_engine.judge import Skip, judge
from ..._rule_engine.rule import Facts
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import derive_no_proxy
from ..._web.facts import ProbeTarget
from ..probes.network import proxy_for, registries
from .catalogue import NODE_RULES, PATH_RULES, RULES, WITH_PATHS
from .outbound import rancher_unreachable, registry_unreachable

NODE, PATH = "node", "path"


@dataclass(frozen=True)
class CheckOptions:
    """What the user asked for."""

    spec: Spec
    parts: Sequence[str]
    skip: Skip
    rancher_url: str = ""
    vcenter: str = ""
    offline: bool = False

    @property
    def endpoints(self) -> Endpoints:
        return Endpoints.from_urls(self.rancher_url, self.vcenter)

    @property
    def tries_paths(self) -> bool:
        return PATH in self.parts and not all(self.skip.covers(rule.id) for rule in PATH_RULES)


def hosts_of(spec: Spec, groups: Mapping[str, Iterable[str]]) -> list[str]:
    grouped = [str(host) for pool in spec.pools for host in groups.get(pool.group, ())]
    return [*grouped, *(vm.name for pool in spec.pools for vm in pool.vms or ())]


def survey_options(options: CheckOptions) -> Document:
    """A node gets these alone, and not the cluster file with its other secrets."""
    spec, is_online = options.spec, NODE in options.parts and not options.offline
    targets: list[ProbeTarget] = []
    if is_online and options.rancher_url and not options.skip.covers(rancher_unreachable.id):
        targets.append(ProbeTarget(server_url(options.rancher_url), "rancher_url", need="Rancher", is_rancher=True))
    if is_online and not options.skip.covers(registry_unreachable.id):
        targets += registries(spec)
    no_proxy = derive_no_proxy(spec, options.endpoints)
    servers = []
    for target in targets:
        proxy = proxy_for(target, spec, no_proxy)
        fields = {name: getattr(target, name) for name in ("url", "where", "need", "is_rancher", "is_docker_hub")}
        servers.append({**fields, "proxy": proxy.url if proxy else ""})
    return {"servers": servers, "hosts": dict(spec.hosts), "ca_certs": list(spec.ca_certs), "wildcards": is_online}


def verdict_on(options: CheckOptions, facts: Facts, masker: Masker) -> Document:
    chosen = {
        *(NODE_RULES if NODE in options.parts else ()),
        *((*PATH_RULES, *WITH_PATHS) if PATH in options.parts else ()),
    }
    return judge([rule for rule in RULES if rule in chosen], facts, options.skip).report(masker)
