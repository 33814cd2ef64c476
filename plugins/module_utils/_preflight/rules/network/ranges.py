"""The ranges of pods, services and nodes, against each other and against what the nodes must reach."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ...._core.documents import dig
from ...._core.findings import Problem, error, warning
from ...._core.text import shorten
from ...._core.wording import listed
from ...._rule_engine.rule import Facts, rule
from ...._spec.distributions import RKE1
from ...._spec.members import size_of, static_addresses
from ...._spec.model import RANCHEROS, Network, Pool, Spec
from ...._spec.readers.values import host_and_port, is_address
from .no_proxy_spelling import as_network

_PODS, _SERVICES, _NODES = "network.pod_cidr", "network.service_cidr", "network.node_cidrs"
_NODE_PREFIX = {4: 24, 6: 64}
_DOCKER_BRIDGE, _RANCHEROS_BRIDGE = "172.17.0.0/16", "172.18.0.0/16"


def _servers(facts: Facts) -> dict[str, str]:
    """What the nodes must reach and is known by address: its name for a message, by address."""
    spec = facts.spec
    places = [spec.guest.base_url, spec.registries.default, *itertools.chain(*spec.registries.mirrors.values())]
    owners: list[Network | Pool] = [spec.network, *spec.pools]
    servers = [
        *((address, f"hosts.{shorten(name)}") for name, address in spec.hosts.items()),
        *((url.host, "the proxy") for url in spec.proxy.urls),
        *((address, "a DNS server") for owner in owners for address in owner.dns),
        *((owner.gateway, "the gateway") for owner in owners),
        *((host, "an NTP server") for host in spec.guest.ntp),
        *((host_and_port(place)[0], "a registry or web server") for place in places if place),
        (facts.endpoints.rancher, "Rancher"),
        (facts.endpoints.vcenter, "vCenter"),
    ]
    return {address: name for address, name in reversed(servers) if is_address(address)}


def _held_by(cidr: str, servers: dict[str, str]) -> str:
    network = ip_network(cidr)
    return listed((f"{address} of {name}" for address, name in servers.items() if ip_address(address) in network), 160)


def _overlap(first: str, second: str) -> bool:
    return ip_network(first).overlaps(ip_network(second))


def _node_networks(spec: Spec) -> list[str]:
    """Those that are listed; without any, those of the static addresses."""
    of_addresses = dict.fromkeys(str(static.address.network) for static in static_addresses(spec))
    return list(spec.network.node_cidrs or of_addresses)


@rule("cidr/overlap")
def overlap(facts: Facts) -> Iterator[Problem]:
    """The pod or service range overlaps the other, a node network, or the address of a server that the nodes need."""
    network = facts.spec.network
    pods, services = (_PODS, network.pod_cidr), (_SERVICES, network.service_cidr)
    nodes = [(_NODES, cidr) for cidr in _node_networks(facts.spec)]
    for (where, cidr), (other, other_cidr) in [(pods, services), *itertools.product((pods, services), nodes)]:
        if _overlap(cidr, other_cidr):
            message = f"{cidr} overlaps {other_cidr} of {other}, so packets for one would go to the other."
            yield error(where, message, f"Choose an unused range for {where}.")
    servers = _servers(facts)
    if held := _held_by(network.pod_cidr, servers):
        message = f"{network.pod_cidr} holds {held}, which the cluster could then not reach."
        yield error(_PODS, message, f"Choose an unused range for {_PODS}.")
    if held := _held_by(network.service_cidr, servers):
        message = f"{network.service_cidr} holds {held}; a service may take that address."
        yield warning(_SERVICES, message, f"Choose an unused range for {_SERVICES}.")


def _bridges(spec: Spec) -> Iterator[tuple[str, str, str]]:
    """The range, its name and how to move it. A bridge that the user's cloud-config moves is not judged."""
    if re.search(r"\bbip\b|default-address-pool", str(spec.guest.cloud_config)):
        return
    rancheros = spec.guest.flavor == RANCHEROS
    setting = "rancher.docker.bip in guest.cloud_config" if rancheros else "machine_overrides.engineOpt.bip"
    for pool in spec.pools:
        moved = as_network(str(dig(pool.machine_overrides, "engineOpt", "bip")))
        yield str(moved or _DOCKER_BRIDGE), "Docker's bridge", setting
    if rancheros:
        setting = "rancher.system_docker.bip in guest.cloud_config"
        yield _RANCHEROS_BRIDGE, "the bridge of RancherOS's system-docker", setting


@rule("cidr/docker-bridge")
def docker_bridge(facts: Facts) -> Iterator[Problem]:
    """On RKE1, Docker's bridge on each node takes a range that the cluster or one of its servers uses."""
    spec, network = facts.spec, facts.spec.network
    for bridge, name, setting in dict.fromkeys(_bridges(spec)) if spec.distribution.docker else ():
        move = f"Move the bridge to an unused range with {setting}"
        nodes = [cidr for cidr in _node_networks(spec) if _overlap(cidr, bridge)]
        # Docker usually steps aside for a network that the node is on, and existing hosts have their own settings.
        doubtful = (bridge == _DOCKER_BRIDGE and nodes) or any(pool.group for pool in spec.pools)
        found = warning if doubtful else error
        for where, cidr in ((_PODS, network.pod_cidr), (_SERVICES, network.service_cidr)):
            if _overlap(cidr, bridge):
                yield found(where, f"{cidr} overlaps {name}, {bridge}.", f"{move}, or choose another {where}.")
        if nodes:
            inside = any(ip_network(cidr).prefixlen >= ip_network(bridge).prefixlen for cidr in nodes)
            message = f"{listed(nodes)} overlaps {name}, {bridge}, which would swallow traffic between nodes."
            yield (found if inside else warning)(_NODES, message, f"{move}.")
        if held := _held_by(bridge, _servers(facts)):
            yield found("distribution", f"The nodes could not reach {held}: it lies in {name}, {bridge}.", f"{move}.")


@rule("cidr/family")
def family(facts: Facts) -> Iterator[Problem]:
    """The pod and service ranges are of different IP versions, or of one that the distribution lacks."""
    pods, services = map(ip_network, (facts.spec.network.pod_cidr, facts.spec.network.service_cidr))
    if pods.version != services.version:
        message = f"{pods} and {services} are of different IP versions, which Kubernetes refuses."
        yield error(_SERVICES, message, "Use one version for both.")
    elif pods.version == 6 and facts.spec.distribution is RKE1:
        yield error(_PODS, "RKE1 has no IPv6-only clusters.", "Use IPv4 ranges, or rke2.")


@rule("cidr/too-small")
def too_small(facts: Facts) -> Iterator[Problem]:
    """The pod range or the node networks have no room for all nodes."""
    spec, network = facts.spec, facts.spec.network
    nodes = sum(size_of(pool) or 0 for pool in spec.pools)
    pods = ip_network(network.pod_cidr)
    own_share = re.search(r"node-cidr-mask-size[\w-]*\W{1,5}(\d{1,3})\b", spec.free_form_text)
    share = int(own_share[1]) if own_share else _NODE_PREFIX[pods.version]
    room = 2 ** (share - pods.prefixlen) if pods.prefixlen <= share else 0
    if nodes > room:
        # Calico hands out smaller blocks of its own.
        found = warning if room and network.cni == "calico" else error
        message = f"Each node takes a /{share}, so {pods} has room for {room} nodes, not {nodes}."
        yield found(_PODS, message, f"Choose a /{share - nodes.bit_length()} or larger.")
    addresses = sum(ip_network(cidr).num_addresses for cidr in network.node_cidrs)
    if 0 < addresses < nodes:
        message = f"{listed(network.node_cidrs)} has {addresses} addresses, too few for {nodes} nodes."
        yield warning(_NODES, message, "List every network that the nodes are on.")


@rule("cidr/overridden")
def overridden(facts: Facts) -> Iterator[Problem]:
    """`rancher_overrides` moves the pod or service range, but the nodes' NO_PROXY is derived from `network`."""
    spec, network = facts.spec, facts.spec.network
    exempt = [as_network(entry) for entry in (network.pod_cidr, network.service_cidr, *spec.proxy.no_proxy)]
    for key in (_PODS, _SERVICES) if spec.proxy.urls else ():
        path = spec.distribution.fields[key]
        for cidr in filter(None, map(as_network, str(dig(spec.rancher_overrides, *path)).split(","))):
            if not any(other and cidr[0] in other and cidr[-1] in other for other in exempt):
                message = f"The nodes' NO_PROXY lacks {cidr}, so traffic inside the cluster would go to the proxy."
                fix = f"Set {key} instead, or add the range to proxy.no_proxy."
                yield warning(".".join(("rancher_overrides", *path)), message, fix)
