"""A new proxy, CA or hosts entry reaches running nodes at once, so what is a doubt for a new cluster stops this run."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Problem, error
from ...._core.text import shorten
from ...._core.unknown import Unknown, known
from ...._rule_engine.rule import RANCHER, Facts, rule
from ...._web import facts as seen

_NO_WAY = (seen.UNREACHABLE, seen.SILENT, seen.NO_ROUTE)
_IF_SURE = "If only the nodes' network has a way there, set rancher_probe_host to a host in it, or skip this check."


@rule("rancher/cuts-nodes-off", RANCHER)
def cuts_nodes_off(facts: Facts) -> Iterator[Problem]:
    """After a change of the proxy, `hosts` or `ca_certs`, running nodes must still reach Rancher and their registry."""
    rancher = known(facts.rancher)
    change, view = known(rancher.live_change), rancher.node_view
    if rancher.server_url in change.rerouted and not isinstance(view, Unknown) and view.unreachable:
        yield _cut_off(facts, "hosts" if view.address else "proxy", rancher.server_url, "", view.unreachable)
    proxied = () if isinstance(facts.proxy, Unknown) else facts.proxy.results
    results = [*change.direct, *(result for result in proxied if result.target.is_proxied)]
    for result in filter(lambda result: result.is_vital(results), results):
        target = result.target
        is_rerouted = (rancher.server_url if target.is_rancher else target.url) in change.rerouted
        if result.fault in _NO_WAY and is_rerouted:
            yield _cut_off(facts, "proxy" if result.proxy else target.where, target.url, result.proxy, result.detail)
            return  # one cause often stops them all
        # Through the proxy, tls/registry-certificate says so.
        if not result.proxy and result.tls and result.tls.fault and (is_rerouted or change.has_other_cas):
            message = (
                f"The running nodes would not accept the certificate of {shorten(target.url)}: {result.tls.fault}."
            )
            fix = "Keep its CA in ca_certs, and check hosts. If the template already trusts it, skip this check."
            yield error("ca_certs", message, fix, result.tls.detail)


def _cut_off(facts: Facts, where: str, url: str, proxy: str, cause: str) -> Problem:
    way = f"through {shorten(proxy)}" if proxy else "directly"
    message = (
        f"The running nodes would call {shorten(url)} {way}. From {facts.origin} that fails: {shorten(cause, 140)}."
    )
    return error(where, message, f"Correct the proxy or hosts. {_IF_SURE}")
