"""Calls Rancher and the registries from the node, by settings that it is given and not by those that it has."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._core.parallel import gather
from ..._spec.readers.proxy_url import parse_proxy_url
from ..._spec.readers.values import host_and_port
from ..._web.facts import SILENT, ProbeResult, ProbeTarget
from ..._web.probe import HttpProbe, send_all
from .facts import Wildcard

_MOST_DOMAINS = 32  # the kubelet's own limit


def probe_of(server: Mapping[str, Any], hosts: Mapping[str, str], ca_certs: tuple[str, ...], cacerts: str) -> HttpProbe:
    target = ProbeTarget(server["url"], server["where"], server["need"], server["is_rancher"], server["is_docker_hub"])
    proxy = parse_proxy_url(server["proxy"]) if server["proxy"] else None
    address = hosts.get(proxy.host if proxy else host_and_port(target.url)[0], "")
    return HttpProbe(target, proxy, address, ca_certs, on_node=True, cacerts=cacerts)


def call_all(probes: Sequence[HttpProbe], timeout: float) -> tuple[ProbeResult, ...]:
    outcomes = send_all(probes, timeout)
    return tuple(
        outcome if isinstance(outcome := outcomes[probe], ProbeResult) else probe.result(SILENT, str(outcome))
        for probe in probes
    )


def wildcards(domains: Sequence[str], timeout: float) -> tuple[Wildcard, ...]:
    asked = list(dict.fromkeys(domains))[:_MOST_DOMAINS]
    answers = look_up([f"drover-{secrets.token_hex(6)}.{domain}." for domain in asked], timeout)
    return tuple(map(Wildcard, asked, answers))


def look_up(names: Sequence[str], timeout: float) -> list[tuple[str, ...] | None]:
    """Each name's addresses, or None where DNS did not answer."""
    found: list[tuple[str, ...] | None] = []
    for outcome in gather([partial(socket.getaddrinfo, name, None) for name in names], timeout):
        if not isinstance(outcome, Exception):
            found.append(tuple(sorted({str(entry[4][0]) for entry in outcome})))
        else:
            is_silence = isinstance(outcome, TimeoutError) or getattr(outcome, "errno", None) == socket.EAI_AGAIN
            found.append(None if is_silence else ())
    return found
