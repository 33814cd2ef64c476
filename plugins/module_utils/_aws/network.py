"""Subnets and their VPC. Ids are given as filters, because one wrong id would fail a whole call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._core.documents import Document
from .facts import Dns, Route, Subnet
from .session import Account

_TARGETS = (
    *("NatGatewayId", "GatewayId", "TransitGatewayId", "VpcPeeringConnectionId", "NetworkInterfaceId", "InstanceId"),
    *("CoreNetworkArn", "LocalGatewayId", "CarrierGatewayId"),
)


def _described(account: Account, operation: str, key: str, name: str, wanted: Sequence[str]) -> list[Any]:
    return account.listed("ec2", operation, key, Filters=[{"Name": name, "Values": list(wanted)}]) if wanted else []


def subnets(account: Account, ids: Sequence[str]) -> tuple[Subnet, ...]:
    found = {item["SubnetId"]: item for item in _described(account, "describe_subnets", "Subnets", "subnet-id", ids)}
    return tuple(_subnet(found[name]) for name in ids if name in found)


def _subnet(item: Document) -> Subnet:
    keys = ("SubnetId", "VpcId", "AvailabilityZone", "AvailableIpAddressCount", "MapPublicIpOnLaunch")
    return Subnet(*[*(item[key] for key in keys), item.get("AvailabilityZoneId", "")])


def routes(account: Account, found: Sequence[Subnet]) -> dict[str, tuple[Route, ...]]:
    """A subnet without a table of its own has its VPC's main one."""
    tables = {}
    for table in _described(account, "describe_route_tables", "RouteTables", "vpc-id", _vpcs(found)):
        listed = tuple(filter(None, map(_route, table["Routes"])))
        for link in table.get("Associations") or ():
            tables[table["VpcId"] if link.get("Main") else link.get("SubnetId")] = listed
    return {subnet.id: tables.get(subnet.id, tables.get(subnet.vpc, ())) for subnet in found}


def _route(route: Document) -> Route | None:
    """None for IPv6, and for a gateway endpoint's list, which holds only the addresses of S3 or DynamoDB."""
    target = next(filter(None, map(route.get, _TARGETS)), "")
    prefix_list = None if target.startswith("vpce-") else route.get("DestinationPrefixListId")
    destination = route.get("DestinationCidrBlock") or prefix_list
    return Route(destination, target, route.get("State") != "blackhole") if destination else None


def endpoints(account: Account, found: Sequence[Subnet]) -> frozenset[str]:
    listed = _described(account, "describe_vpc_endpoints", "VpcEndpoints", "vpc-id", _vpcs(found))
    usable = (item["ServiceName"] for item in listed if item["State"].lower() in ("available", "pending"))
    return frozenset(name.rpartition(f"{account.region}.")[2] for name in usable)


def dns(account: Account, found: Sequence[Subnet]) -> Dns:
    def is_on(word: str) -> bool:
        answer = account.call("ec2", "describe_vpc_attribute", VpcId=found[0].vpc, Attribute=f"enableDns{word}")
        return bool(answer[f"EnableDns{word}"]["Value"])

    return Dns(is_on("Support"), is_on("Hostnames")) if found else Dns()


def security_groups(account: Account, ids: Sequence[str]) -> dict[str, str]:
    listed = _described(account, "describe_security_groups", "SecurityGroups", "group-id", ids)
    return {group["GroupId"]: group.get("VpcId") or "" for group in listed}


def _vpcs(found: Sequence[Subnet]) -> list[str]:
    return sorted({subnet.vpc for subnet in found})
