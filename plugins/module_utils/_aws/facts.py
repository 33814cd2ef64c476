"""What the probe of AWS saw."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.unknown import Unknown
from .iam_policy import Statement
from .stacks import Stack

NOT_READ = Unknown("AWS could not be read.", severity=None)


@dataclass(frozen=True)
class Rights:
    """At least one of the two sources could be read."""

    simulated: dict[str, str] | None = None  # for each action, one of iam_policy's verdicts
    documents: tuple[Statement, ...] | None = None


@dataclass(frozen=True)
class Subnet:
    id: str
    vpc: str
    zone: str
    free: int
    public_addresses: bool = False
    zone_id: str = ""  # the same in every account, which the zone's name is not


@dataclass(frozen=True)
class Route:
    destination: str  # a range, or a prefix list's id
    target: str  # local, igw-..., nat-..., tgw-...
    active: bool = True


@dataclass(frozen=True)
class Dns:
    resolution: bool = True
    hostnames: bool = True


@dataclass(frozen=True)
class AwsFacts:
    caller: str = ""
    access_key: str = ""
    endpoint: str = ""  # the host that answered for AWS
    login_refused: str = ""
    rights: Rights | Unknown = NOT_READ
    subnets: tuple[Subnet, ...] | Unknown = NOT_READ  # those of the file that exist
    routes: dict[str, tuple[Route, ...]] | Unknown = NOT_READ  # by subnet
    endpoints: frozenset[str] | Unknown = NOT_READ  # the services that the VPC reaches privately, such as ecr.api
    dns: Dns | Unknown = NOT_READ
    security_groups: dict[str, str] | Unknown = NOT_READ  # the VPC of each that exists
    role_trusts: tuple[str, ...] | Unknown | None = NOT_READ  # who may assume the service role; None if there is none
    versions: tuple[str, ...] | Unknown = NOT_READ
    stacks: tuple[Stack, ...] | Unknown = NOT_READ
    cluster_status: str | Unknown = NOT_READ  # "" if AWS has no cluster of the name
    has_launch_template: bool | Unknown = NOT_READ
    rancher_addresses: dict[str, tuple[str, ...]] | None = None  # what the prober's DNS says of Rancher's name
