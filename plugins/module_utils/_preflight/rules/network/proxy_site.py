"""The proxy as it answers: its login, and the way through it to each server that nodes need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...._core.findings import INFO, Problem, error, warning
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._rule_engine.rule import PROXY, Facts, rule
from ...._spec.readers.values import authority, host_and_port
from ...._web import facts as seen
from ...._web.certificates import issuer, own_fault
from ...._web.facts import ProbeResult

_NO_ANSWER = (seen.UNREACHABLE, seen.SILENT, seen.PROXY_UNTRUSTED, seen.NOT_TRIED)
_STOPPED = Unknown("No request got through the proxy.", severity=None)


@rule("proxy/unreachable", PROXY)
def unreachable(facts: Facts) -> Iterator[Problem]:
    """The proxy should answer. The nodes' network may have a way to it that the prober lacks, so this only warns."""
    results = _results(facts)
    for result in _one_for_each_proxy(results, seen.UNREACHABLE, seen.SILENT):
        asked = f" for {_name(result)}" if result.fault == seen.SILENT else ""
        message = f"From {facts.origin}, a request to the proxy {result.proxy}{asked} failed: {result.detail}."
        yield warning("proxy", message, "Check its address and port. To be sure, run preflight on the node network.")
    for result in _one_for_each_proxy(results, seen.NOT_TRIED):
        raise NotChecked(Unknown(f"The proxy {result.proxy} was not asked: {result.detail}.", "Mend that first."))


@rule("proxy/login-refused", PROXY)
def login_refused(facts: Facts) -> Iterator[Problem]:
    """The proxy must accept the login, or need none. Each login is tried once, because accounts lock."""
    results = _results(facts)
    for result in _one_for_each_proxy(results, seen.LOGIN_REFUSED):
        if not _takes_basic(result):
            raise NotChecked(Unknown("The proxy takes no password.", severity=None))
        if any(url.username for url in facts.spec.proxy.urls if url.without_login().url == result.proxy):
            message = f"The proxy {result.proxy} refused the login ({result.detail})."
            fix = "Correct proxy.username and proxy.password, as typed and not escaped. The account may be locked."
            yield error("proxy.password", message, fix)
        else:
            message = f"The proxy {result.proxy} asks {facts.origin} for a login ({result.detail}), and none is set."
            fix = "Add proxy.username and proxy.password, or set DROVER_PROXY_USERNAME and DROVER_PROXY_PASSWORD."
            yield error("proxy.username", message, fix)
    _require_word_on_login(results)


@rule("proxy/login-scheme", PROXY)
def login_scheme(facts: Facts) -> Iterator[Problem]:
    """A proxy that wants a login must offer Basic. The programs on a node speak neither NTLM nor Kerberos."""
    results = _results(facts)
    for result in _one_for_each_proxy(results, seen.LOGIN_REFUSED):
        if not _takes_basic(result):
            offered = shorten(", ".join(result.schemes))
            message = f"The proxy {result.proxy} offers only {offered}, and nodes can log in only with Basic."
            fix = "Have it allow Basic or let the node networks pass without a login, or use a relay such as cntlm."
            yield error("proxy", message, fix)
    _require_word_on_login(results)


@rule("proxy/denied", PROXY)
def denied(facts: Facts) -> Iterator[Problem]:
    """The proxy must allow each registry and mirror that NO_PROXY does not exempt, and Rancher with `via_proxy`."""
    results = _proxied(facts)
    refused = [result for result in results if result.fault == seen.DENIED]
    for report, vital in ((error, True), (warning, False)):
        if group := [result for result in refused if result.is_vital(results) == vital]:
            first, names = group[0], shorten(", ".join(dict.fromkeys(map(_name, group))), 150)
            message = f"The proxy {first.proxy} denies {facts.origin} the way to {names} ({first.detail})."
            fix = "Have the proxy allow that for the nodes. If nodes can go there directly, add it to proxy.no_proxy."
            yield report(first.target.where, message, fix)
    _require_all_answered(facts, results)


@rule("proxy/no-route", PROXY)
def no_route(facts: Facts) -> Iterator[Problem]:
    """The proxy should itself reach each of those servers. It may not know a name from the inside of the company."""
    results = _proxied(facts)
    if group := [result for result in results if result.fault == seen.NO_ROUTE]:
        first, names = group[0], shorten(", ".join(dict.fromkeys(map(_name, group))), 150)
        message = f"The proxy {first.proxy} did not get through to {names}: {first.detail}."
        fix = "Check the name and port. If the server is inside the company, add it to proxy.no_proxy."
        yield warning(first.target.where, message, fix)
    _require_all_answered(facts, results, seen.DENIED)


@rule("tls/registry-certificate", PROXY)
def registry_certificate(facts: Facts) -> Iterator[Problem]:
    """Through the proxy, a registry's certificate must come from a public CA or one in `ca_certs`.

    A proxy that inspects TLS puts its own CA in the place of the registry's.
    """
    results = [result for result in _proxied(facts) if not result.target.is_rancher]
    problems: dict[str, Problem] = {}
    for result in sorted(results, key=lambda result: not result.is_vital(results)):
        tls = result.tls
        if result.fault or not (tls and tls.fault):
            continue
        message, fix = own_fault(tls, facts.now) or (
            (
                f"Through the proxy, {_name(result)} shows a certificate from {issuer(tls)}, which nodes do not "
                "trust. The proxy inspects TLS, or the registry has a private CA."
            ),
            "Add that CA's certificate to ca_certs. If the template already trusts it, skip this check.",
        )
        unknown_ca = tls.fault == seen.UNKNOWN_CA
        report = error if result.is_vital(results) else warning
        problem = report("ca_certs" if unknown_ca else result.target.where, message, fix, tls.detail)
        problems.setdefault(issuer(tls) if unknown_ca else message, problem)
    yield from problems.values()
    _require_all_answered(facts, results, seen.DENIED, seen.NO_ROUTE)


@rule("tls/proxy-certificate", PROXY)
def proxy_certificate(facts: Facts) -> Iterator[Problem]:
    """A proxy with an https address must itself have a certificate that nodes accept."""
    if not any(url.scheme == "https" for url in facts.spec.proxy.urls):
        return
    results = _results(facts)
    for result in _one_for_each_proxy(results, seen.PROXY_UNTRUSTED):
        tls = known(result.tls or _STOPPED)
        message, fix = own_fault(tls, facts.now) or (
            f"The proxy {result.proxy} has a certificate from {issuer(tls)}, which nodes do not trust.",
            "Add that CA's certificate to ca_certs.",
        )
        yield error("proxy", message, fix, tls.detail)
    _require_no(results, seen.UNREACHABLE, seen.SILENT, seen.NOT_TRIED)


def _results(facts: Facts) -> Sequence[ProbeResult]:
    return known(facts.proxy).results if facts.spec.proxy.urls else ()


def _servers_own_registry(facts: Facts) -> str:
    """Rancher's system-default-registry takes Docker Hub's place in a cluster that names no registry."""
    if facts.spec.registries.default or isinstance(facts.rancher, Unknown):
        return ""
    settings = facts.rancher.settings
    name = "" if isinstance(settings, Unknown) else settings.default_registry
    return "" if name == "docker.io" else name


def _proxied(facts: Facts) -> list[ProbeResult]:
    """The requests that nodes will really make."""
    results = [result for result in _results(facts) if result.target.is_proxied]
    if _servers_own_registry(facts):
        results = [result for result in results if not result.target.is_docker_hub]
    return [_as_needed(facts, result) for result in results]


def _as_needed(facts: Facts, result: ProbeResult) -> ProbeResult:
    """Nodes do not need the controller's address of Rancher, which the proxy was asked for, if they dial another."""
    if result.target.is_rancher and facts.endpoints.rancher not in ("", host_and_port(result.target.url)[0]):
        return replace(result, target=replace(result.target, need=""))
    return result


def _require_no(results: Sequence[ProbeResult], *faults: str) -> None:
    if any(result.fault in faults for result in results):
        raise NotChecked(_STOPPED)


def _require_word_on_login(results: Sequence[ProbeResult]) -> None:
    """A proxy may turn a server down before it looks at the login."""
    _require_no(results, *_NO_ANSWER)
    told = {result.proxy for result in results if result.fault not in (seen.DENIED, seen.STALLED)}
    for result in results:
        if result.proxy not in told:
            reason = f"The proxy {result.proxy}, asked for {_name(result)}, said nothing of a login: {result.detail}."
            fix = "Nodes need no registry through this proxy. If they need it for anything else, try it with curl."
            raise NotChecked(Unknown(reason, fix, None if result.target.is_proxied else INFO))


def _require_all_answered(facts: Facts, results: Sequence[ProbeResult], *more_faults: str) -> None:
    _require_no(results, *_NO_ANSWER, seen.LOGIN_REFUSED, *more_faults)
    if facts.spec.proxy.urls and (registry := shorten(_servers_own_registry(facts))):
        reason = f"Nodes pull from {registry}, Rancher's system-default-registry, which the file does not name."
        raise NotChecked(Unknown(reason, f"To have it checked, set registries.default to {registry}.", INFO))


def _one_for_each_proxy(results: Sequence[ProbeResult], *faults: str) -> list[ProbeResult]:
    return list({result.proxy: result for result in reversed(results) if result.fault in faults}.values())


def _takes_basic(result: ProbeResult) -> bool:
    return not result.schemes or "basic" in map(str.lower, result.schemes)


def _name(result: ProbeResult) -> str:
    return shorten(authority(*host_and_port(result.target.url)))
