"""What the probe of Rancher saw."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from .._core.documents import Document
from .._core.findings import Problem
from .._core.unknown import Unknown
from .._web.facts import ProbeResult, Tls

NOT_READ = Unknown("Rancher could not be read.", severity=None)


@dataclass(frozen=True)
class ServerProxy:
    """The proxy settings in the server's own environment. The proxy's address may hold a login, so it is not kept."""

    proxied: bool
    no_proxy: str = ""


@dataclass(frozen=True)
class Contact:
    """How the first request ended. At most one of the faults is set."""

    unreachable: str = ""
    certificate: Tls | None = None
    token_refused: str = ""


@dataclass(frozen=True)
class Settings:
    version: str
    has_rke1: bool = False
    strict: bool = False  # agent-tls-mode
    has_cacerts: bool = True
    default_registry: str = ""


@dataclass(frozen=True)
class Offer:
    """The Kubernetes versions for the cluster's distribution."""

    versions: tuple[str, ...]
    default: str = ""
    releases: Mapping[str, Document] = field(default_factory=dict, compare=False)  # the metadata of each


@dataclass(frozen=True)
class NodeView:
    """server-url, dialled directly and at the address that the file's `hosts` gives."""

    address: str
    unreachable: str = ""
    tls: Tls | None = None


@dataclass(frozen=True)
class Upgrade:
    """The answer to a request for a WebSocket."""

    url: str
    status: int
    as_nodes_do: bool = True  # False if only the controller's own way to Rancher could be tried


@dataclass(frozen=True)
class LiveChange:
    """What the file would change for the nodes of a running cluster."""

    rerouted: frozenset[str] = frozenset()  # Rancher's or registries' addresses that they would reach another way
    has_other_cas: bool = False
    direct: tuple[ProbeResult, ...] = ()  # of the registries that they would call without a proxy


@dataclass(frozen=True)
class BeforeUpgrade:
    """A running cluster for which the file asks another version."""

    trouble: str = ""
    drain_problems: tuple[Problem, ...] | Unknown = ()


@dataclass(frozen=True)
class RancherFacts:
    url: str
    server_url: str = ""  # the address that nodes dial, if the setting could be read
    server_proxy: ServerProxy | Unknown = NOT_READ
    credential_vcenter: str = ""  # the vCenter of `rancher.credential`
    credential_access_key: str = ""  # or, on EKS, its access key
    contact: Contact = Contact()
    settings: Settings | Unknown = NOT_READ
    clock_ahead: float | Unknown = NOT_READ  # of the prober's, in seconds
    token_expiry: datetime | Unknown | None = NOT_READ  # None: never
    missing_rights: tuple[str, ...] | Unknown = NOT_READ
    driver_active: bool | Unknown = NOT_READ
    offer: Offer | Unknown = NOT_READ
    running_version: str | Unknown = NOT_READ  # "" if the cluster does not exist
    credentials: tuple[tuple[str, str], ...] | Unknown = NOT_READ  # id and name of those for the cluster's provider
    node_view: NodeView | Unknown = NOT_READ
    upgrade: Upgrade | Unknown = NOT_READ
    live_change: LiveChange | Unknown = NOT_READ
    before_upgrade: BeforeUpgrade | Unknown = BeforeUpgrade()
