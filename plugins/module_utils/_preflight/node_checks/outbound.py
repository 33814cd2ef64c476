"""Rancher and the registries as each node sees them, by the cluster's proxy, NO_PROXY, hosts and CAs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..._core.findings import INFO, Problem, error, warning
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._core.wording import listed
from ..._node.survey.facts import Node
from ..._rule_engine.rule import NODES, Facts, rule
from ..._spec.readers.values import authority, host_and_port
from ..._web import facts as seen
from ..._web.certificates import issuer, own_fault
from ..._web.facts import ProbeResult
from .node_state import names
from .system import OFFLINE

_STOPPED = Unknown("A request did not get as far.", severity=None)
_NO_RANCHER = Unknown("Rancher's address is not known.", "Set rancher_url, or RANCHER_URL in the environment.")
Words = tuple[str, str]


@rule("proxy/unusable-from-node", NODES)
def proxy_unusable(facts: Facts) -> Iterator[Problem]:
    """Each node must reach the proxy, and the proxy must accept its login."""

    def words(result: ProbeResult) -> Words | None:
        if not _is_the_proxys(result):
            return None
        if result.fault == seen.LOGIN_REFUSED:
            fix = "Correct proxy.username and proxy.password. The account may be locked, or barred for these nodes."
            return f"the proxy {result.proxy} refuses the login ({result.detail})", fix
        fix = "Check its address and port, and open the way from the node network."
        return f"the proxy {result.proxy} cannot be reached: {result.detail}", fix

    yield from _problems(facts, words, always_vital=True)


@rule("rancher/unreachable-from-node", NODES)
def rancher_unreachable(facts: Facts) -> Iterator[Problem]:
    """Each node must get an answer from Rancher's /ping, directly or with `rancher.via_proxy` through the proxy."""

    def words(result: ProbeResult) -> Words | None:
        if not result.target.is_rancher or not _has_failed(result):
            return None
        if result.fault == seen.NOT_RANCHER:
            fix = "Check where the name points, in DNS and in hosts, and the load balancer in front of Rancher."
            return f"what answers at {_name(result)} is not Rancher ({result.detail})", fix
        fix = "Open the way, or give its address in hosts. If nodes need the proxy for it, set rancher.via_proxy."
        if result.proxy:
            fix = "Have the proxy allow it, or turn rancher.via_proxy off."
        return f"Rancher at {_name(result)} cannot be reached{_route(result)}: {result.detail}", fix

    yield from _problems(facts, words)
    if not facts.endpoints.rancher:
        raise NotChecked(_NO_RANCHER)
    _require_sent(facts, is_rancher=True)


@rule("runtime/registry-unreachable", NODES)
def registry_unreachable(facts: Facts) -> Iterator[Problem]:
    """Each node must reach the system registry or one of its mirrors.

    Where the file names none, Docker Hub is tried. That only warns, because Rancher may have a registry of its own.
    """

    def words(result: ProbeResult) -> Words | None:
        if result.target.is_rancher or not _has_failed(result):
            return None
        fix = "Open the way, give its address in hosts, or set a proxy and keep it out of proxy.no_proxy."
        if result.proxy:
            fix = "Have the proxy allow it. If it is inside the company, add it to proxy.no_proxy."
        if result.target.where == "registries.default" and result.target.is_docker_hub:
            fix += " If nodes pull from elsewhere, name that in registries.default."
        return f"the registry {{}} cannot be reached{_route(result)}: {result.detail}", fix

    yield from _problems(facts, words)
    _require_sent(facts, is_rancher=False)


@rule("tls/untrusted-on-node", NODES)
def untrusted(facts: Facts) -> Iterator[Problem]:
    """Each node must accept those servers' certificates, by its own CAs, `ca_certs`, or for Rancher its `cacerts`."""

    def words(result: ProbeResult) -> Words | None:
        tls = result.tls
        if not (tls and tls.fault):
            return None
        if fault := own_fault(tls, facts.now):
            return f"TLS fails. {fault[0].rstrip('.')}", f"{fault[1]} If it is sound, check the node's clock."
        fix = "Add that CA's certificate to ca_certs. A proxy that inspects TLS shows its own."
        if result.target.is_rancher and result.fault != seen.PROXY_UNTRUSTED:
            fix = "Put its root CA in Rancher's Secret tls-ca, or exempt Rancher from the proxy's TLS inspection."
        server = "the proxy" if result.fault == seen.PROXY_UNTRUSTED else "{}"
        return f"{server} shows a certificate from {issuer(tls)}, which is not trusted there", fix

    yield from _problems(facts, words)
    results = [result for node in known(facts.nodes).nodes for result in node.survey.probe_results]
    if any(result.fault for result in results):
        raise NotChecked(_STOPPED)
    if unseen := [_name(result) for result in results if result.target.url.startswith("https:") and not result.tls]:
        reason = f"The certificate of {listed(unseen)} was not seen: behind an https proxy that takes urllib3."
        raise NotChecked(Unknown(reason, "Install python3-urllib3 on the nodes.", INFO))


def _problems(
    facts: Facts, words: Callable[[ProbeResult], Words | None], always_vital: bool = False
) -> Iterator[Problem]:
    """One for each cause, however many nodes and servers share it. `{}` in the words stands for the servers."""
    nodes = known(facts.nodes)
    if nodes.offline:
        raise NotChecked(OFFLINE)
    if not any(node.survey.probe_results for node in nodes.nodes):
        raise NotChecked(Unknown("No server was called.", severity=None))
    groups: dict[Words, list[tuple[Node, ProbeResult]]] = {}
    for node in nodes.nodes:
        for result in node.survey.probe_results:
            if found := words(result):
                groups.setdefault(found, []).append((node, result))
    for (what, fix), cases in groups.items():
        where = names(node for node, _result in cases)
        servers = listed((_name(result) for _node, result in cases), 80)
        vital = always_vital or any(_is_vital(result, node.survey.probe_results) for node, result in cases)
        yield (error if vital else warning)(where, f"From {where}, {what.replace('{}', servers, 1)}.", fix)


def _is_vital(result: ProbeResult, results: Sequence[ProbeResult]) -> bool:
    """Docker Hub is only a guess: Rancher may have a registry of its own."""
    is_guess = result.target.is_docker_hub and result.target.where == "registries.default"
    return not is_guess and result.is_vital(results)


def _is_the_proxys(result: ProbeResult) -> bool:
    return bool(result.proxy) and result.fault in (seen.UNREACHABLE, seen.LOGIN_REFUSED)


def _has_failed(result: ProbeResult) -> bool:
    return result.fault not in ("", seen.NOT_TRIED, seen.PROXY_UNTRUSTED) and not _is_the_proxys(result)


def _require_sent(facts: Facts, is_rancher: bool) -> None:
    for node in known(facts.nodes).nodes:
        for result in node.survey.probe_results:
            if result.target.is_rancher == is_rancher and result.fault and not _has_failed(result):
                raise NotChecked(_STOPPED)


def _route(result: ProbeResult) -> str:
    return f" through the proxy {shorten(result.proxy, 50)}" if result.proxy else " directly"


def _name(result: ProbeResult) -> str:
    return shorten(authority(*host_and_port(result.target.url)), 60)
