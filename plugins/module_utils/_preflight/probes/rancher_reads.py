"""What preflight asks of Rancher, through its API and as its agents meet it: GET requests alone, each sent once."""

from __future__ import annotations

import base64
import contextlib
import os
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote

from ..._core.documents import Document, dig
from ..._core.errors import InputError
from ..._core.findings import INFO
from ..._core.unknown import Unknown
from ..._rancher.client import Client, _Reply
from ..._rancher.errors import Forbidden, NotFound, RancherError, Unavailable
from ..._rancher.facts import NodeView, ServerProxy, Upgrade
from ..._spec.readers.proxy_url import parse_proxy_url
from ..._web import dial, trust
from ..._web.facts import CA_CERTS, CACERTS, PUBLIC

with contextlib.suppress(ImportError):  # Client reports it
    import requests

_TIMED_OUT = 408
_DEPLOYMENT = "/apis/apps/v1/namespaces/cattle-system/deployments/rancher"
_SEEN_BY_ALL = "management.cattle.io.setting"
_NAME_IT = "If the server has a proxy, copy its NO_PROXY to rancher.server_no_proxy."


class CertificateRefused(RancherError):
    def __init__(self, refusal: dial.NotVerified) -> None:
        super().__init__(f"Rancher's certificate was not accepted: {refusal}.")
        self.refusal = refusal


class ProbingClient(Client):
    """Never retries, asks nothing more after a timeout, and notes the server's clock."""

    clock_ahead: float | None = None
    _silence: RancherError | None = None

    @property
    def token(self) -> str:
        return self._token

    def route(self) -> dial.Destination:
        """The controller's own way to Rancher, which takes the proxy of its environment."""
        proxy = requests.utils.select_proxy(self.url, requests.utils.get_environ_proxies(self.url))
        try:
            through = parse_proxy_url(proxy) if proxy else None
            return dial.Destination(self.url, self._timeout, proxy=through, proxy_trust=self.trust)
        except InputError as error:
            raise RancherError(f"The proxy in this machine's environment cannot be used. {error}") from None

    def _request(self, method: str, path: str, body: Document | None, query: Mapping[str, str] | None) -> _Reply:
        if self._silence:
            raise self._silence
        asked = time.time()
        try:
            reply = self._send(method, path, body, query)
        except Unavailable as error:
            if error.status == _TIMED_OUT:
                self._silence = error
            raise
        date = parsedate_tz(reply.headers.get("Date", ""))
        if date and self.clock_ahead is None:
            # The reply was dated, in whole seconds, at some time during the exchange.
            told = mktime_tz(date)
            self.clock_ahead = told - min(max(told, asked - 1), time.time())
        return reply

    def _explain(self, error: requests.RequestException, call: str) -> RancherError:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__context__
        if cause is None or isinstance(error, requests.exceptions.ProxyError):
            return super()._explain(error, call)
        return CertificateRefused(dial.NotVerified(cause))


def token_expiry(client: ProbingClient) -> datetime | Unknown | None:
    name = client.token.partition(":")[0]
    try:
        if name.startswith("ext/"):
            token = client.get(f"/apis/ext.cattle.io/v1/tokens/{quote(name[4:], safe='')}").get("status") or {}
        else:
            token = client.get(f"/v3/tokens/{quote(name, safe='')}")
    except (NotFound, Forbidden):
        return Unknown("Rancher does not show when the token expires.", "Look under Account & API Keys.", INFO)
    return _moment(token["expiresAt"]) if token.get("expiresAt") else None


def _moment(text: str) -> datetime:
    return datetime.strptime(re.sub(r"\.\d+", "", text), "%Y-%m-%dT%H:%M:%S%z")


def methods_allowed(client: Client, kind: str) -> frozenset[str] | Unknown:
    """By /v1/schemas, which is cut to the caller's rights. /v3/schemas shows every method to every user."""
    try:
        schema = client.get(f"/v1/schemas/{kind}")
    except (NotFound, Forbidden):
        if kind == _SEEN_BY_ALL or isinstance(methods_allowed(client, _SEEN_BY_ALL), Unknown):
            return Unknown("This Rancher does not show what the token may do.", severity=INFO)
        return frozenset()
    # "blocked-" marks a method that the user has the right to, but must call under /v3.
    methods = [*(schema.get("collectionMethods") or ()), *(schema.get("resourceMethods") or ())]
    return frozenset(method.removeprefix("blocked-") for method in methods)


def driver_active(client: Client) -> bool | Unknown:
    try:
        return bool(client.get("/v3/nodedrivers/vmwarevsphere").get("active"))
    except (NotFound, Forbidden):
        return Unknown("This token does not see the vSphere node driver.", "Ask an admin if it is active.", INFO)


def server_proxy(client: Client) -> ServerProxy | Unknown:
    try:
        containers = dig(client.get(_DEPLOYMENT), "spec", "template", "spec", "containers", default=[])
    except Forbidden:
        return Unknown("Only an admin's token can read the Rancher server's own proxy settings.", _NAME_IT, INFO)
    except NotFound:
        return Unknown("The API does not show the proxy settings of a Rancher not installed by Helm.", _NAME_IT, INFO)
    container: Document = next((item for item in containers if item.get("name") == "rancher"), {})
    variables = {item["name"]: item for item in container.get("env") or ()}

    def value(name: str) -> str | None:
        """As Go reads it: the upper case first. None if it is kept elsewhere."""
        for entry in (variables.get(name), variables.get(name.lower())):
            if entry and (entry.get("value") or entry.get("valueFrom")):
                return entry.get("value") or None
        return None if container.get("envFrom") or not container else ""

    addresses, no_proxy = (value("HTTPS_PROXY"), value("HTTP_PROXY")), value("NO_PROXY")
    if addresses == ("", ""):
        return ServerProxy(proxied=False)
    if no_proxy is None or (container.get("envFrom") and not any(addresses)):
        return Unknown("Rancher's Deployment takes settings from a Secret or ConfigMap.", _NAME_IT, INFO)
    return ServerProxy(proxied=True, no_proxy=no_proxy)


@dataclass(frozen=True)
class AgentRoute:
    """All that a cluster file changes in a node's way to Rancher."""

    address: str
    ca_certs: tuple[str, ...]
    via_proxy: bool


def probe_as_agent(
    client: ProbingClient, server_url: str, cacerts: str, agent: AgentRoute, timeout: float
) -> tuple[NodeView | Unknown, Upgrade | Unknown]:
    """At server-url, with the CAs that agents trust, over a WebSocket."""
    if agent.via_proxy:
        # The proxy's login has one attempt, and that belongs to the proxy's probe.
        return Unknown("Nodes reach Rancher through the proxy.", severity=None), _as_the_controller(client, server_url)
    route = dial.Destination(server_url, timeout, agent.address)
    try:
        tls = trust.examine(route, (CACERTS, PUBLIC, CA_CERTS), cacerts, agent.ca_certs)
    except dial.DialError as error:
        return NodeView(agent.address, str(error)), Unknown("server-url could not be reached.", severity=None)
    view = NodeView(agent.address, tls=tls)
    if tls.trusted_by not in (CACERTS, PUBLIC):  # the token goes only where Rancher's own agents would send theirs
        return view, Unknown("The certificate at server-url was not accepted.", severity=None)
    return view, _upgrade(client, route, trust.context_of(tls.trusted_by, cacerts), as_nodes_do=True)


def _as_the_controller(client: ProbingClient, server_url: str) -> Upgrade | Unknown:
    route = client.route()
    if not route.is_secure:
        return Unknown("The WebSocket was not tried, as Rancher's address is not https.", severity=INFO)
    return _upgrade(client, route, client.trust, as_nodes_do=client.url.lower() == server_url.lower())


def _upgrade(
    client: ProbingClient, route: dial.Destination, cas: ssl.SSLContext, as_nodes_do: bool
) -> Upgrade | Unknown:
    """Agents use /v3/connect, which takes no user's token. This socket passes the same balancer, and stays idle."""
    headers = {
        "Authorization": f"Bearer {client.token}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
    }
    try:
        return Upgrade(route.url, dial.get(route, "/v1/subscribe", cas, headers).status, as_nodes_do)
    except dial.DialError as error:
        fix = "Check that every load balancer and firewall in front of Rancher lets WebSockets pass."
        return Unknown(f"A request for a WebSocket at {route.url} failed: {error}.", fix)
