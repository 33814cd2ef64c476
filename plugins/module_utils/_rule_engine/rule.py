"""What a rule is: a pure function of the facts, with a stable id. Its docstring is its entry in the docs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timezone

from .._aws.facts import AwsFacts
from .._core.findings import FindingType, Problem, declare
from .._core.unknown import Unknown
from .._node.survey.facts import NodeFacts, PathResult
from .._rancher.facts import RancherFacts
from .._spec.model import Endpoints, Spec
from .._vsphere.placement.facts import VcenterFacts
from .._web.facts import HostingFacts, ProxyFacts

NOT_PROBED = Unknown("The site was not probed.", severity=None)
# What a rule looks at: the file alone, or what one of the probes saw.
FILE, RANCHER, VCENTER, PROXY, HOSTING = "file", "rancher", "vcenter", "proxy", "hosting"
NODES, PATHS, AWS = "nodes", "paths", "aws"


@dataclass(frozen=True)
class Facts:
    """Everything that the rules may look at. It is collected once, before any rule runs."""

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
    paths: tuple[PathResult, ...] | Unknown = NOT_PROBED


Check = Callable[[Facts], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    type: FindingType
    source: str
    check: Check

    @property
    def id(self) -> str:
        return self.type.id


def rule(rule_id: str, source: str = FILE) -> Callable[[Check], Rule]:
    return lambda check: Rule(declare(rule_id, check.__doc__ or ""), source, check)


def rules_of(*areas: object) -> tuple[Rule, ...]:
    """The rules that these modules define, in the order in which they are written."""
    return tuple(value for area in areas for value in vars(area).values() if isinstance(value, Rule))
