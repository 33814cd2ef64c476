"""What the file would change in how a running cluster's nodes get out, and whether the new direct ways work."""

from __future__ import annotations

import re

from ..._cluster.delivery import changed_settings
from ..._cluster.node_settings import live_environment
from ..._core.documents import Document
from ..._rancher.facts import LiveChange
from ..._rancher.marks import read_mark
from ..._spec.bypass import bypasses
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import proxy_environment
from ..._spec.readers.values import host_and_port
from ..._web.facts import ProbeResult
from ..._web.probe import HttpProbe, send_all
from .network import registries


def probe_change(spec: Spec, cluster: Document, server_url: str, timeout: float) -> LiveChange:
    """Calls nothing unless a registry's way changes."""
    mark = read_mark(cluster["metadata"].get("annotations"), spec.name)
    holds = mark.holds if mark else {}  # one that holds nothing may be from a release that kept nothing
    old, new = live_environment(cluster), proxy_environment(spec, Endpoints.from_urls(server_url, None))
    old_hosts = dict(entry.partition("=")[::2] for entry in holds.get("hosts", ()))
    moved = {name for name in {*old_hosts, *spec.hosts} if holds and old_hosts.get(name) != spec.hosts.get(name)}
    has_other_cas = bool(holds) and any(path == ("ca_certs",) for path, *_ in changed_settings(spec, holds))

    def way(environment: dict[str, str], url: str) -> tuple[str, bool]:
        """The proxy without its login, and whether the first name on the way has another address."""
        is_direct = not environment or bypasses(url, environment.get("NO_PROXY", ""), "go")
        proxy = "" if is_direct else re.sub(".*[/@]", "", environment.get(f"{url.partition(':')[0].upper()}_PROXY", ""))
        return proxy, environment is new and host_and_port(proxy or url)[0] in moved

    targets = [target for target in registries(spec) if target.need]
    urls = (*(target.url for target in targets), *filter(None, [server_url]))
    rerouted = {url for url in urls if way(old, url) != way(new, url)}
    direct = [target for target in targets if not way(new, target.url)[0] and not target.is_docker_hub]
    probes = [
        HttpProbe(target, None, spec.hosts.get(host_and_port(target.url)[0], ""), spec.ca_certs)
        for target in (direct if rerouted or has_other_cas else ())
    ]
    results = (result for result in send_all(probes, timeout).values() if isinstance(result, ProbeResult))
    return LiveChange(frozenset(rerouted), has_other_cas, tuple(results))
