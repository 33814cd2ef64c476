"""The proxy as it answers: its login, and the way through it to each server that nodes need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...._core.findings import INFO, Problem, error, warning
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._rule_engine.facts import Facts
from ...._rule_engine.rule import PROXY, rule
from ...._spec.readers.values import authority, host_and_port
from ...._web import facts as seen
from ...._web.facts import Passage
from ...._web.tls_words import issuer, own_fault

_NO_ANSWER = (seen.UNREACHABLE, seen.SILENT, seen.PROXY_UNTRUSTED, seen.NOT_TRIED)
_STOPPED = Unknown("No request got through the proxy.", severity=None)


@rule("proxy/unreachable", PROXY)
def unreachable(facts: Facts) -> Iterator[Problem]:
    """The proxy should answer. The nodes' network may have a way to it that the prober lacks, so this only warns."""
    passages = _passages(facts)
    for passage in _one_for_each_proxy(passages, seen.UNREACHABLE, seen.SILENT):
        asked = f" for {_name(passage)}" if passage.fault == seen.SILENT else ""
        message = f"From {facts.origin}, a request to the proxy {passage.proxy}{asked} failed: {passage.detail}."
        yield warning("proxy", message, "Check its address and port. To be sure, run preflight on the node network.")
    for passage in _one_for_each_proxy(passages, seen.NOT_TRIED):
        raise NotChecked(Unknown(f"The proxy {passage.proxy} was not asked: {passage.detail}.", "Mend that first."))


@rule("proxy/login-refused", PROXY)
def login_refused(facts: Facts) -> Iterator[Problem]:
    """The proxy must accept the login, or need none. Each login is tried once, because accounts lock."""
    passages = _passages(facts)
    for passage in _one_for_each_proxy(passages, seen.LOGIN_REFUSED):
        if not _takes_basic(passage):
            raise NotChecked(Unknown("The proxy takes no password.", severity=None))
        if any(url.username for url in facts.spec.proxy.urls if url.without_login().url == passage.proxy):
            message = f"The proxy {passage.proxy} refused the login ({passage.detail})."
            fix = "Correct proxy.username and proxy.password, as typed and not escaped. The account may be locked."
            yield error("proxy.password", message, fix)
        else:
            message = f"The proxy {passage.proxy} asks {facts.origin} for a login ({passage.detail}), and none is set."
            fix = "Add proxy.username and proxy.password, or set DROVER_PROXY_USERNAME and DROVER_PROXY_PASSWORD."
            yield error("proxy.username", message, fix)
    _require_word_on_login(passages)


@rule("proxy/login-scheme", PROXY)
def login_scheme(facts: Facts) -> Iterator[Problem]:
    """A proxy that wants a login must offer Basic. The programs on a node speak neither NTLM nor Kerberos."""
    passages = _passages(facts)
    for passage in _one_for_each_proxy(passages, seen.LOGIN_REFUSED):
        if not _takes_basic(passage):
            offered = shorten(", ".join(passage.schemes))
            message = f"The proxy {passage.proxy} offers only {offered}, and nodes can log in only with Basic."
            fix = "Have it allow Basic or let the node networks pass without a login, or use a relay such as cntlm."
            yield error("proxy", message, fix)
    _require_word_on_login(passages)


@rule("proxy/denied", PROXY)
def denied(facts: Facts) -> Iterator[Problem]:
    """The proxy must allow each registry and mirror that NO_PROXY does not exempt, and Rancher with `via_proxy`."""
    passages = _proxied(facts)
    refused = [passage for passage in passages if passage.fault == seen.DENIED]
    for report, vital in ((error, True), (warning, False)):
        if group := [passage for passage in refused if passage.is_vital(passages) == vital]:
            first, names = group[0], shorten(", ".join(dict.fromkeys(map(_name, group))), 150)
            message = f"The proxy {first.proxy} denies {facts.origin} the way to {names} ({first.detail})."
            fix = "Have the proxy allow that for the nodes. If nodes can go there directly, add it to proxy.no_proxy."
            yield report(first.target.where, message, fix)
    _require_all_answered(facts, passages)


@rule("proxy/no-route", PROXY)
def no_route(facts: Facts) -> Iterator[Problem]:
    """The proxy should itself reach each of those servers. It may not know a name from the inside of the company."""
    passages = _proxied(facts)
    if group := [passage for passage in passages if passage.fault == seen.NO_ROUTE]:
        first, names = group[0], shorten(", ".join(dict.fromkeys(map(_name, group))), 150)
        message = f"The proxy {first.proxy} did not get through to {names}: {first.detail}."
        fix = "Check the name and port. If the server is inside the company, add it to proxy.no_proxy."
        yield warning(first.target.where, message, fix)
    _require_all_answered(facts, passages, seen.DENIED)


@rule("tls/registry-certificate", PROXY)
def registry_certificate(facts: Facts) -> Iterator[Problem]:
    """Through the proxy, a registry's certificate must come from a public CA or one in `ca_certs`.

    A proxy that inspects TLS puts its own CA in the place of the registry's.
    """
    passages = [passage for passage in _proxied(facts) if not passage.target.is_rancher]
    problems: dict[str, Problem] = {}
    for passage in sorted(passages, key=lambda passage: not passage.is_vital(passages)):
        tls = passage.tls
        if passage.fault or not (tls and tls.fault):
            continue
        message, fix = own_fault(tls, facts.now) or (
            (
                f"Through the proxy, {_name(passage)} shows a certificate from {issuer(tls)}, which nodes do not "
                "trust. The proxy inspects TLS, or the registry has a private CA."
            ),
            "Add that CA's certificate to ca_certs. If the template already trusts it, skip this check.",
        )
        unknown_ca = tls.fault == seen.UNKNOWN_CA
        report = error if passage.is_vital(passages) else warning
        problem = report("ca_certs" if unknown_ca else passage.target.where, message, fix, tls.detail)
        problems.setdefault(issuer(tls) if unknown_ca else message, problem)
    yield from problems.values()
    _require_all_answered(facts, passages, seen.DENIED, seen.NO_ROUTE)


@rule("tls/proxy-certificate", PROXY)
def proxy_certificate(facts: Facts) -> Iterator[Problem]:
    """A proxy with an https address must itself have a certificate that nodes accept."""
    if not any(url.scheme == "https" for url in facts.spec.proxy.urls):
        return
    passages = _passages(facts)
    for passage in _one_for_each_proxy(passages, seen.PROXY_UNTRUSTED):
        tls = known(passage.tls or _STOPPED)
        message, fix = own_fault(tls, facts.now) or (
            f"The proxy {passage.proxy} has a certificate from {issuer(tls)}, which nodes do not trust.",
            "Add that CA's certificate to ca_certs.",
        )
        yield error("proxy", message, fix, tls.detail)
    _require_no(passages, seen.UNREACHABLE, seen.SILENT, seen.NOT_TRIED)


def _passages(facts: Facts) -> Sequence[Passage]:
    return known(facts.proxy).passages if facts.spec.proxy.urls else ()


def _servers_own_registry(facts: Facts) -> str:
    """Rancher's system-default-registry takes Docker Hub's place in a cluster that names no registry."""
    if facts.spec.registries.default or isinstance(facts.rancher, Unknown):
        return ""
    settings = facts.rancher.settings
    name = "" if isinstance(settings, Unknown) else settings.default_registry
    return "" if name == "docker.io" else name


def _proxied(facts: Facts) -> list[Passage]:
    """The requests that nodes will really make."""
    passages = [passage for passage in _passages(facts) if passage.target.is_proxied]
    if _servers_own_registry(facts):
        passages = [passage for passage in passages if not passage.target.is_docker_hub]
    return [_without_need(passage) if _is_wrong_door(facts, passage) else passage for passage in passages]


def _is_wrong_door(facts: Facts, passage: Passage) -> bool:
    """The proxy was asked for the controller's address of Rancher, and nodes dial another."""
    return passage.target.is_rancher and facts.endpoints.rancher not in ("", host_and_port(passage.target.url)[0])


def _without_need(passage: Passage) -> Passage:
    return replace(passage, target=replace(passage.target, need=""))


def _require_no(passages: Sequence[Passage], *faults: str) -> None:
    if any(passage.fault in faults for passage in passages):
        raise NotChecked(_STOPPED)


def _require_word_on_login(passages: Sequence[Passage]) -> None:
    """A proxy may turn a server down before it looks at the login."""
    _require_no(passages, *_NO_ANSWER)
    told = {passage.proxy for passage in passages if passage.fault not in (seen.DENIED, seen.STALLED)}
    for passage in passages:
        if passage.proxy not in told:
            reason = (
                f"The proxy {passage.proxy}, asked for {_name(passage)}, said nothing of a login: {passage.detail}."
            )
            fix = "Nodes need no registry through this proxy. If they need it for anything else, try it with curl."
            raise NotChecked(Unknown(reason, fix, None if passage.target.is_proxied else INFO))


def _require_all_answered(facts: Facts, passages: Sequence[Passage], *more_faults: str) -> None:
    _require_no(passages, *_NO_ANSWER, seen.LOGIN_REFUSED, *more_faults)
    if facts.spec.proxy.urls and (registry := shorten(_servers_own_registry(facts))):
        reason = f"Nodes pull from {registry}, Rancher's system-default-registry, which the file does not name."
        raise NotChecked(Unknown(reason, f"To have it checked, set registries.default to {registry}.", INFO))


def _one_for_each_proxy(passages: Sequence[Passage], *faults: str) -> list[Passage]:
    return list({passage.proxy: passage for passage in reversed(passages) if passage.fault in faults}.values())


def _takes_basic(passage: Passage) -> bool:
    return not passage.schemes or "basic" in map(str.lower, passage.schemes)


def _name(passage: Passage) -> str:
    return shorten(authority(*host_and_port(passage.target.url)))
