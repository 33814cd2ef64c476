"""The subnets of an EKS cluster, and the way from its nodes to Rancher."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from ..._aws.facts import Route, Subnet
from ..._core.errors import InputError
from ..._core.findings import Problem, error, warning
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._core.wording import listed
from ..._rule_engine.rancher_needs import goes_through_proxy, is_loopback
from ..._rule_engine.rule import AWS, Facts, rule
from ..._spec.model import Spec
from ..._spec.readers import values

_WHERE = "eks.subnets"
_FREE_FOR_EKS = 6
# A new node takes this many or more: the VPC's CNI keeps addresses ready for its pods.
_FREE_FOR_A_NODE = 12
_TO_JOIN_PRIVATELY = ("ec2", "ecr.api", "ecr.dkr", "s3")
_NO_CONTROL_PLANE = ("use1-az3", "usw1-az2", "cac1-az3")
_INTERNAL = (".local", ".internal", ".lan", ".corp", ".home", ".home.arpa", ".intranet", ".localdomain")
_PRIVATE = tuple(map(ipaddress.ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10")))
_NOT_FOUND = Unknown("A subnet does not exist.", severity=None)


def named_subnets(spec: Spec) -> list[str]:
    return list(dict.fromkeys([*spec.eks.subnets, *(subnet for pool in spec.pools for subnet in pool.subnets)]))


@rule("aws/subnet-not-found", AWS)
def subnet_not_found(facts: Facts) -> Iterator[Problem]:
    """Each subnet must exist in the region. Rancher does not check, and they cannot be changed afterwards."""
    named = named_subnets(facts.spec)
    found = [subnet.id for subnet in known(known(facts.aws).subnets)] if named else []
    if absent := [name for name in named if name not in found]:
        message = f"This account has no {listed(absent, 200)} in {facts.spec.eks.region}."
        yield error(_WHERE, message, "Correct the ids or eks.region.")


@rule("aws/one-zone", AWS)
def one_zone(facts: Facts) -> Iterator[Problem]:
    """EKS needs subnets in two availability zones."""
    zones = {subnet.zone for subnet in _subnets(facts) if subnet.id in facts.spec.eks.subnets}
    if len(zones) == 1:
        message = f"Every subnet is in {zones.pop()}, and EKS needs two availability zones."
        yield error(_WHERE, message, "Add a subnet of the same VPC in another zone.")


@rule("aws/unusable-zone", AWS)
def unusable_zone(facts: Facts) -> Iterator[Problem]:
    """EKS puts no control plane in three zones. Rancher's own VPC needs three others, which us-west-1 does not have."""
    eks = facts.spec.eks
    if eks.region == "us-west-1" and not eks.subnets and not known(known(facts.aws).cluster_status):
        message = "The VPC that Rancher makes spans three zones, and EKS can use only two in us-west-1."
        yield error(_WHERE, message, "List subnets of your own in usw1-az1 and usw1-az3.")
    for subnet in _subnets(facts):
        if subnet.id in eks.subnets and subnet.zone_id in _NO_CONTROL_PLANE:
            message = f"{subnet.id} is in {subnet.zone} ({subnet.zone_id}), where EKS puts no control plane."
            yield error(_WHERE, message, "Take it out of eks.subnets.")


@rule("aws/several-vpcs", AWS)
def several_vpcs(facts: Facts) -> Iterator[Problem]:
    """All subnets must be in one VPC."""
    by_vpc = {subnet.vpc: subnet.id for subnet in _subnets(facts)}
    if len(by_vpc) > 1:
        places = listed((f"{subnet} in {vpc}" for vpc, subnet in by_vpc.items()), 250)
        yield error(_WHERE, f"The subnets are in {len(by_vpc)} VPCs: {places}.", "Keep those of one.")


@rule("aws/security-group", AWS)
def security_group(facts: Facts) -> Iterator[Problem]:
    """Each security group must exist in the subnets' VPC."""
    if named := facts.spec.eks.security_groups:
        vpcs, found = {subnet.vpc for subnet in _subnets(facts)}, known(known(facts.aws).security_groups)
        if wrong := [name for name in named if found.get(name) not in vpcs]:
            message = f"{listed(sorted(vpcs))} has no security group {listed(wrong, 150)}."
            yield error("eks.security_groups", message, "Correct the ids, or remove them: EKS makes a group itself.")


@rule("aws/few-addresses", AWS)
def few_addresses(facts: Facts) -> Iterator[Problem]:
    """A new cluster needs 6 free addresses in each subnet, and its nodes and their pods need more."""
    spec, subnets = facts.spec, _subnets(facts)
    if not subnets or known(known(facts.aws).cluster_status):
        return
    for subnet in subnets:
        if subnet.id in spec.eks.subnets and subnet.free < _FREE_FOR_EKS:
            message = f"{subnet.id} has {subnet.free} free addresses, and EKS needs {_FREE_FOR_EKS} in each subnet."
            yield error(_WHERE, message, "Use a larger or emptier subnet.")
    free = sum(subnet.free for subnet in _for_nodes(facts))
    first, most = (sum(pool.count or 0 for pool in spec.pools), sum(pool.max or pool.count or 0 for pool in spec.pools))
    if free < most * _FREE_FOR_A_NODE:
        message = f"The nodes' subnets have {free} free addresses for up to {most} nodes. Each pod takes one too."
        yield (error if free < first else warning)(_WHERE, message, "Use larger subnets; a /22 holds about a thousand.")


@rule("aws/no-route-out", AWS)
def no_route_out(facts: Facts) -> Iterator[Problem]:
    """Each subnet of nodes needs a way out: NAT, an internet gateway with public addresses, or VPC endpoints."""
    for subnet in _for_nodes(facts):
        default = next(filter(_is_default, _routes(facts, subnet)), None)
        if default is None or not default.active:
            yield _without_a_route(facts, subnet, default)
        elif default.target.startswith("igw-") and not subnet.public_addresses:
            message = (
                f"{subnet.id} leads to an internet gateway but gives no public addresses, so EKS refuses it for nodes."
            )
            fix = f"Route it to a NAT gateway, or: aws ec2 modify-subnet-attribute --subnet-id {subnet.id} "
            yield error(_WHERE, message, f"{fix}--map-public-ip-on-launch")


def _without_a_route(facts: Facts, subnet: Subnet, dead: Route | None) -> Problem:
    lack = f"{subnet.id} has no route out" + (f" ({dead.target} is gone)" if dead else "")
    endpoints = known(known(facts.aws).endpoints)
    missing = [f"an endpoint for {name}" for name in _TO_JOIN_PRIVATELY if name not in endpoints]
    missing += [] if facts.spec.eks.private_access else ["eks.private_access"]
    if not missing:
        message = f"{lack}. Its endpoints let nodes join, but they must also pull Rancher's agent."
        return warning(_WHERE, message, "Point Rancher's system-default-registry at a registry that they reach.")
    onward = [route.target for route in _routes(facts, subnet) if route.active and route.target != "local"]
    if onward and facts.spec.eks.private_access:
        message = f"{lack} but through {listed(onward)}, and its VPC lacks {listed(missing, 150)}."
        return warning(_WHERE, message, "Check that the nodes reach those, and a registry, in another VPC.")
    fix = "Route 0.0.0.0/0 to a NAT gateway, or keep the nodes out of it with each pool's own subnets."
    if endpoints:
        fix += f" To stay private, it needs {listed(missing, 150)}."
    return error(_WHERE, f"{lack}, so nodes there can neither pull images nor join.", fix)


@rule("aws/vpc-dns", AWS)
def vpc_dns(facts: Facts) -> Iterator[Problem]:
    """The VPC needs DNS resolution and DNS host names. Without the second, a private endpoint has no name."""
    for subnet in _subnets(facts)[:1]:
        dns, private = known(known(facts.aws).dns), facts.spec.eks.private_access
        for is_on, flag, vital in ((dns.resolution, "support", True), (dns.hostnames, "hostnames", private)):
            if not is_on:
                message = f"{subnet.vpc} has DNS {flag} turned off, which EKS needs for nodes to register."
                fix = f"Turn it on: aws ec2 modify-vpc-attribute --vpc-id {subnet.vpc} --enable-dns-{flag}"
                yield (error if vital else warning)(_WHERE, message, fix)


@rule("aws/rancher-out-of-reach", AWS)
def rancher_out_of_reach(facts: Facts) -> Iterator[Problem]:
    """The cluster's agent dials Rancher's `server-url` from AWS, so a private address needs a route to it."""
    aws, rancher = known(facts.aws), known(facts.rancher)
    known(rancher.settings)
    try:
        host = values.host_and_port(values.url(rancher.server_url))[0]
    except InputError:
        raise NotChecked(Unknown("Rancher's server-url is no URL.", severity=None)) from None
    # A loopback address is a node's own, unless its AWS is on this machine too.
    if goes_through_proxy(facts.spec, rancher.server_url) or (is_loopback(host) and is_loopback(aws.endpoint)):
        return
    start = f"The cluster's agent will dial {shorten(rancher.server_url, 100)}"
    fix = "Give Rancher an address that AWS reaches, or use subnets with a VPN or peering to it."
    resolved = [host] if values.is_address(host) else (aws.rancher_addresses or {}).get(host, ())
    private = [address for address in resolved if is_private(address)]
    if is_loopback(host):
        yield error("rancher", f"{start}, which on a node is the node itself.", fix)
    elif private and (stranded := _without_way_to(facts, private[0])):
        # A name may resolve to another address in AWS, and a NAT gateway's own subnet may have a route to it.
        seen = "" if values.is_address(host) else f" ({private[0]} from here)"
        report = warning if seen or all(target.startswith("nat-") for target in stranded.values()) else error
        yield report("rancher", f"{start}{seen}, a private address with no route from {listed(stranded)}.", fix)
    elif not values.is_address(host) and ("." not in host or host.endswith(_INTERNAL)):
        yield warning(
            "rancher", f"{start}, a name that public DNS does not have.", "Have the VPC's resolver answer it."
        )


def _subnets(facts: Facts) -> tuple[Subnet, ...]:
    """None where Rancher makes the VPC."""
    named = named_subnets(facts.spec)
    found = known(known(facts.aws).subnets) if named else ()
    return known(found if len(found) >= len(named) else _NOT_FOUND)


def _for_nodes(facts: Facts) -> list[Subnet]:
    used = {subnet for pool in facts.spec.pools for subnet in pool.subnets or facts.spec.eks.subnets}
    return [subnet for subnet in _subnets(facts) if subnet.id in used]


def _routes(facts: Facts, subnet: Subnet) -> tuple[Route, ...]:
    return known(known(facts.aws).routes).get(subnet.id, ())


def _is_default(route: Route) -> bool:
    return route.destination in ("0.0.0.0/0", "0.0.0.0/1")


def is_private(address_or_range: str) -> bool:
    given = ipaddress.ip_network(address_or_range)
    return any(given[0] in network and given[-1] in network for network in _PRIVATE)


def _without_way_to(facts: Facts, address: str) -> dict[str, str]:
    """Each subnet, with the gateway to the internet that would get the packets, if any."""
    if not facts.spec.eks.subnets:
        return {"the VPC that Rancher makes": ""}
    stranded = {}
    for subnet in _for_nodes(facts):
        table = _routes(facts, subnet)
        if any(item.active and item.destination.startswith("pl-") for item in table):  # it may hold the address
            continue
        routes = {ipaddress.ip_network(item.destination): item for item in table if "/" in item.destination}
        fitting = [network for network in routes if ipaddress.ip_address(address) in network]
        best = routes[max(fitting, key=lambda network: network.prefixlen)] if fitting else None
        if best is None or not best.active:
            stranded[subnet.id] = ""
        elif _is_default(best) and best.target.startswith(("igw-", "nat-")):
            stranded[subnet.id] = best.target
    return stranded
