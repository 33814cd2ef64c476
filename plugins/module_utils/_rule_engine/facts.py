"""Everything that the rules may look at. It is collected once, before any rule runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timezone

from .._aws.facts import AwsFacts
from .._core.unknown import Unknown
from .._node.survey.facts import Crossing, NodeFacts
from .._rancher.facts import RancherFacts
from .._spec.model import Endpoints, Spec
from .._vsphere.placement.facts import VcenterFacts
from .._web.facts import HostingFacts, ProxyFacts

NOT_PROBED = Unknown("The site was not probed.", severity=None)


@dataclass(frozen=True)
class Facts:
    spec: Spec
    endpoints: Endpoints = field(default_factory=Endpoints)
    now: datetime = field(default_factory=lambda: datetime.now(timezone.utc))
    origin: str = ""  # the name of the machine that probed
    rancher: RancherFacts | Unknown = NOT_PROBED
    vcenter: VcenterFacts | Unknown = NOT_PROBED
    aws: AwsFacts | Unknown = NOT_PROBED
    proxy: ProxyFacts | Unknown = NOT_PROBED
    hosting: HostingFacts | Unknown = NOT_PROBED
    nodes: NodeFacts | Unknown = NOT_PROBED
    paths: tuple[Crossing, ...] | Unknown = NOT_PROBED
