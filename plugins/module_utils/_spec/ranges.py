"""Addresses that follow from a cluster's ranges."""

from __future__ import annotations

import ipaddress

from .model import Network


def cluster_dns_address(network: Network) -> str:
    """The tenth service address, by Kubernetes' convention. RKE1 does not move it along with the range."""
    return str(ipaddress.ip_network(network.service_cidr).network_address + 10)
