"""Probes one Rancher server for all the clusters that share its login."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..._core.documents import Document, dig
from ..._core.errors import DroverError
from ..._core.findings import ERROR, INFO
from ..._core.parallel import gather_by_key
from ..._core.text import shorten
from ..._core.unknown import Unknown
from ..._rancher.errors import RancherError
from ..._rancher.facts import NOT_READ, BeforeUpgrade, Contact, LiveChange, Offer, RancherFacts, Settings
from ..._rancher.logins import AWS_CONFIG, VSPHERE_CONFIG
from ..._rancher.server import Server
from ..._rancher.versions import satisfies
from ..._rule_engine import rancher_needs as needs
from ..._spec.distributions import RKE_CONFIG, Distribution
from ..._spec.model import Spec
from ..._web import trust
from . import rancher_reads
from .live_change import probe_change
from .rancher_reads import AgentRoute, CertificateRefused, ProbingClient, probe_as_agent
from .upgrade import probe_upgrade

_SETTINGS = ("server-url", "cacerts", "agent-tls-mode", "system-default-registry")
# Each answer has a limit of its own. This bounds a series of them that are all slow.
_TIMEOUTS_IN_ALL = 10
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
_Calls = dict[Hashable, Callable[[], Any]]


@dataclass(frozen=True)
class RancherLogin:
    url: str
    token: str = field(repr=False)
    ca_path: str | None = None
    validate_certs: bool = True


def probe_rancher(login: RancherLogin, specs: Sequence[Spec], timeout: float) -> list[RancherFacts | Unknown]:
    try:
        client = ProbingClient(login.url, login.token, login.ca_path, login.validate_certs, timeout)
    except DroverError as error:
        return [Unknown("Rancher was not asked.", str(error), ERROR)] * len(specs)
    server = Server(client)
    contact = _contact(server, client)
    if contact != Contact():
        return [RancherFacts(client.url, contact=contact)] * len(specs)
    return list(_Reads(server, client, specs, timeout).facts())


def _contact(server: Server, client: ProbingClient) -> Contact:
    try:
        version = server.version
    except CertificateRefused as error:
        try:
            return Contact(certificate=trust.refused(client.route(), error.refusal))
        except DroverError:
            return Contact(unreachable=str(error))
    except RancherError as error:
        return Contact(token_refused=str(error)) if error.status == 401 else Contact(unreachable=str(error))
    except (OSError, ValueError) as error:  # from requests, for a CA bundle or a proxy in the environment
        return Contact(unreachable=f"The request to {client.url} could not be made ({type(error).__name__}).")
    return Contact() if version else Contact(unreachable=f"{client.url} answers, but names no Rancher version.")


class _Reads:
    """Two rounds of reads, each side by side: the second needs the settings, and to know which clusters exist."""

    def __init__(self, server: Server, client: ProbingClient, specs: Sequence[Spec], timeout: float) -> None:
        self._server, self._client, self._specs, self._timeout = server, client, specs, timeout
        self._seen: dict[Hashable, Any] = {}
        self._clusters: dict[str, Document | None] = {}
        self._read(self._first_round())
        self._read(self._second_round())

    def facts(self) -> list[RancherFacts]:
        seen, ahead = self._seen, self._client.clock_ahead
        shared = RancherFacts(
            self._client.url,
            server_url=self._server_url,
            server_proxy=seen["proxy"],
            settings=self._settings(),
            clock_ahead=Unknown("Rancher's answers carry no date.", severity=INFO) if ahead is None else ahead,
            token_expiry=seen["token"],
            driver_active=seen["driver"],
        )
        return [self._of_cluster(shared, spec) for spec in self._specs]

    def _read(self, calls: _Calls) -> None:
        outcomes = gather_by_key(calls, self._timeout * _TIMEOUTS_IN_ALL, (DroverError, OSError, *_MALFORMED))
        for key, outcome in outcomes.items():
            if isinstance(outcome, (DroverError, OSError)):
                outcome = Unknown(shorten(str(outcome), 300), "Check Rancher's health, and run again.")
            elif isinstance(outcome, _MALFORMED):
                outcome = Unknown("An answer of Rancher's did not have the form that was expected.")
            self._seen[key] = outcome

    def _first_round(self) -> _Calls:
        server, client = self._server, self._client
        calls: _Calls = {name: partial(server.setting, name) for name in _SETTINGS}
        calls["rke1"] = lambda: server.has_rke1
        calls["token"] = partial(rancher_reads.token_expiry, client)
        calls["driver"] = partial(rancher_reads.driver_active, client)
        calls["proxy"] = partial(rancher_reads.server_proxy, client)
        for spec in self._specs:
            calls["offer", spec.distribution] = partial(self._offer, spec.distribution)
            calls["running", spec.name, spec.distribution] = partial(self._running_version, spec)
            if spec.rancher.credential:
                calls["credentials", spec.distribution.hosted] = partial(self._credentials, spec)
        return calls

    def _second_round(self) -> _Calls:
        calls: _Calls = {}
        cacerts = self._seen["cacerts"]
        for spec in self._specs:
            for right in self._rights(spec):
                calls["methods", right.kind] = partial(rancher_reads.methods_allowed, self._client, right.kind)
            if cluster := self._clusters.get(spec.name):
                calls["change", id(spec)] = partial(probe_change, spec, cluster, self._server_url, self._timeout)
                if not satisfies(cluster["spec"].get("kubernetesVersion", ""), spec.kubernetes_version):
                    calls["upgrade", id(spec)] = partial(probe_upgrade, self._place(spec), spec, cluster)
            route = self._agent_route(spec)
            if route and not isinstance(cacerts, Unknown):
                calls[route] = partial(probe_as_agent, self._client, self._server_url, cacerts, route, self._timeout)
        return calls

    def _offer(self, distribution: Distribution) -> Offer:
        offered, default = self._server.kubernetes_versions(distribution)
        releases = self._server.releases(distribution) if distribution.provisioned else ()
        return Offer(tuple(map(str, offered)), default, {release["version"]: release for release in releases})

    def _place(self, spec: Spec) -> Server:
        return self._server.in_workspace(spec.rancher.workspace)

    def _running_version(self, spec: Spec) -> str:
        if spec.distribution.provisioned:
            self._clusters[spec.name] = self._place(spec).clusters.get(spec.name)
            return str(dig(self._clusters[spec.name], "spec", "kubernetesVersion", default=""))
        cluster = self._server.managed_cluster(spec.name)
        if not spec.distribution.hosted:
            return str(dig(cluster, RKE_CONFIG, "kubernetesVersion", default=""))
        configs = (dig(cluster, "eksConfig"), dig(cluster, "eksStatus", "upstreamSpec"))
        return next((f"v{config['kubernetesVersion']}" for config in configs if dig(config, "kubernetesVersion")), "")

    def _credentials(self, spec: Spec) -> dict[tuple[str, str], str]:
        config, field = (AWS_CONFIG, "accessKey") if spec.distribution.hosted else (VSPHERE_CONFIG, "vcenter")
        usable = (item for item in self._server.credentials.find() if item.get(config))
        return {(item["id"], item.get("name") or ""): item[config].get(field) or "" for item in usable}

    @property
    def _server_url(self) -> str:
        url = self._seen["server-url"]
        return "" if isinstance(url, Unknown) else str(url).strip().rstrip("/")

    def _agent_route(self, spec: Spec) -> AgentRoute | None:
        host = needs.https_host(self._server_url)
        if not host:
            return None
        return AgentRoute(spec.hosts.get(host, ""), spec.ca_certs, needs.goes_through_proxy(spec, self._server_url))

    def _rights(self, spec: Spec) -> Sequence[needs.Right]:
        running = self._seen["running", spec.name, spec.distribution]
        return needs.rights(spec, exists=bool(running), has_driver=self._seen["driver"] is not False)

    def _settings(self) -> Settings | Unknown:
        seen = self._seen
        unknown = next((seen[name] for name in (*_SETTINGS, "rke1") if isinstance(seen[name], Unknown)), None)
        return unknown or Settings(
            self._server.version,
            has_rke1=seen["rke1"],
            strict=seen["agent-tls-mode"] == "strict",
            has_cacerts=bool(seen["cacerts"].strip()),
            default_registry=seen["system-default-registry"],
        )

    def _missing_rights(self, spec: Spec) -> tuple[str, ...] | Unknown:
        allowed = {right: self._seen["methods", right.kind] for right in self._rights(spec)}
        needed = (self._seen["running", spec.name, spec.distribution], *allowed.values())
        unknown = next((fact for fact in needed if isinstance(fact, Unknown)), None)
        return unknown or tuple(right.words for right, methods in allowed.items() if right.method not in methods)

    def _of_cluster(self, shared: RancherFacts, spec: Spec) -> RancherFacts:
        seen = self._seen
        as_agent = seen.get(self._agent_route(spec), NOT_READ)
        view, upgrade = (as_agent, as_agent) if isinstance(as_agent, Unknown) else as_agent
        on_eks = spec.distribution.hosted
        credentials = seen.get(("credentials", on_eks), {})
        by_key = {} if isinstance(credentials, Unknown) else credentials
        named = [host for key, host in by_key.items() if spec.rancher.credential and spec.rancher.credential in key]
        return replace(
            shared,
            credential_vcenter=named[0] if len(named) == 1 and not on_eks else "",
            credential_access_key=named[0] if len(named) == 1 and on_eks else "",
            credentials=credentials if isinstance(credentials, Unknown) else tuple(credentials),
            offer=seen["offer", spec.distribution],
            running_version=seen["running", spec.name, spec.distribution],
            missing_rights=self._missing_rights(spec),
            node_view=view,
            upgrade=upgrade,
            live_change=seen.get(("change", id(spec)), LiveChange()),
            before_upgrade=seen.get(("upgrade", id(spec)), BeforeUpgrade()),
        )
