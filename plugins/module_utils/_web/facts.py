"""What the probes of the proxy and of the cloud-config's address saw, and how TLS looked on the way."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

# Sets of CAs: Rancher's setting, those that operating systems come with, and the cluster file's.
CACERTS, PUBLIC, CA_CERTS = "cacerts", "public", "ca_certs"
# Why a certificate was not accepted.
UNKNOWN_CA, WRONG_NAME, OUT_OF_DATE = "unknown CA", "wrong name", "out of date"
# How a call ended, if it did not get through.
UNREACHABLE, SILENT, LOGIN_REFUSED, PROXY_UNTRUSTED = "unreachable", "silent", "login refused", "proxy untrusted"
DENIED, NO_ROUTE, NOT_TRIED = "denied", "no route", "not tried"
NOT_RANCHER = "not Rancher"  # something else answers at Rancher's address
STALLED = "stalled"  # silent about a server that nodes would not ask it for


@dataclass(frozen=True)
class Tls:
    """A server's certificate, and the first set of CAs that accepted it or else the fault."""

    host: str
    pem: str = ""  # read by the rules, since a node has no library for that
    trusted_by: str = ""
    fault: str = ""
    detail: str = ""  # OpenSSL's words


@dataclass(frozen=True)
class ProbeTarget:
    """A server that nodes call. Those of one `need` stand in for each other; without a need, nodes start without it."""

    url: str
    where: str
    need: str = ""
    is_rancher: bool = False
    is_docker_hub: bool = False  # asked for only because the file names no registry
    is_proxied: bool = True  # False if it only serves to try the proxy's login


@dataclass(frozen=True)
class ProbeResult:
    """How one call of a target ended."""

    proxy: str  # without its login; "" for a direct call
    target: ProbeTarget
    fault: str = ""
    detail: str = ""
    schemes: tuple[str, ...] = ()  # of authentication, as a refusal offers them
    tls: Tls | None = None  # the target's, or with PROXY_UNTRUSTED the proxy's own

    def is_vital(self, results: Iterable[ProbeResult]) -> bool:
        """Whether nodes need its target, and no other server that would do instead works."""
        others = (other for other in results if other.target.need == self.target.need)
        return bool(self.target.need) and all(other.fault or (other.tls and other.tls.fault) for other in others)


@dataclass(frozen=True)
class ProxyFacts:
    results: tuple[ProbeResult, ...] = ()


@dataclass(frozen=True)
class HostingFacts:
    unreachable: str = ""  # the reason. A refused connection is none: nothing listens before the first run
    tls: Tls | None = None
