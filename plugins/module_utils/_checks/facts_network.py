"""What the probes of the proxy and of the cloud-config's address saw."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ProxyFacts:
    pass


@dataclass(frozen=True)
class HostingFacts:
    pass
