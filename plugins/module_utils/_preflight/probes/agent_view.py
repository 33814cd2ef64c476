"""Rancher as its agents meet it: at server-url, with the CAs that they trust, over a WebSocket."""

from __future__ import annotations

import base64
import os
import ssl
from dataclasses import dataclass

from ..._core.findings import INFO
from ..._core.unknown import Unknown
from ..._rancher.facts import NodeView, Upgrade
from ..._web import dial, trust
from ..._web.facts import CA_CERTS, CACERTS, PUBLIC
from .rancher_reads import ProbingClient


@dataclass(frozen=True)
class AgentRoute:
    """All that a cluster file changes in a node's way to Rancher."""

    address: str
    ca_certs: tuple[str, ...]
    via_proxy: bool


def probe_as_agent(
    client: ProbingClient, server_url: str, cacerts: str, agent: AgentRoute, timeout: float
) -> tuple[NodeView | Unknown, Upgrade | Unknown]:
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
