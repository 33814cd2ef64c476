"""Opens a node's firewall for its cluster, and keeps the list of its peers."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.errors import DroverError
from ..._core.runner import Result, Task
from ..._spec.ports import TCP
from ..._spec.readers import values
from ..prepare import units
from ..prepare.host import ManagedHost, opened, read_each
from . import firewalld, openings, ufw
from .openings import Opening, Openings, Peers

_FIREWALLS = (firewalld, ufw)
_SSH = "firewall_ssh_ports"


def ensure_firewall(task: Task) -> Result:
    params = task.params
    rules = read_each("rules", params["rules"], openings.rule)
    public, cluster = (
        read_each(name, params[name], values.address_or_range) for name in ("public_sources", "cluster_cidrs")
    )
    given = read_each(
        "peers", params["peers"], lambda peer: {**peer, "addresses": list(map(_peer_address, peer["addresses"]))}
    )
    absent = read_each("peers_absent", params["peers_absent"], _address_or_name)
    ssh_ports = read_each("ssh_ports", params["ssh_ports"], values.integer(1, 65535))
    with opened(task) as host:
        if not host.present:
            _remove(host)
            return host.result(firewalls=[], peers=[], openings=[])
        asked = next((each for each in _FIREWALLS if params["firewall"] == each.NAME), None)
        on = [each for each in _FIREWALLS if each.is_on(host)]
        if asked and asked not in on:
            _before_switching_on(host, asked, on, ssh_ports)
        used = [each for each in _FIREWALLS if each in on or each is asked or each.holds_ours(host)]
        peers = _store_peers(
            host, openings.merged_peers(host.state.get("peers", {}), _seen(host, given, bool(used)), absent)
        )
        wanted = openings.openings(rules, peers, public, cluster)
        ssh = [Opening(TCP, str(port)) for port in host.state.get(_SSH, [])]
        wanted = Openings(list(dict.fromkeys([*ssh, *wanted.inbound])), wanted.forwarded)
        for each in used:
            each.ensure(host, wanted)
        if asked:
            _switch_on(host, asked, wanted)
        if not used and host.live and _filters_by_itself(host):
            ports = ", ".join(dict.fromkeys(f"{rule['protocol']} {rule['ports']}".strip() for rule in rules))
            host.warn(
                "This host filters with nftables or iptables rules of its own, which are left alone. They must let "
                f"in {ports}, and accept and forward {' and '.join(cluster) or 'the pod range'}."
            )
        listed = [str(opening) for opening in wanted.inbound]
        return host.result(firewalls=[each.NAME for each in used], peers=list(peers), openings=listed)


def _remove(host: ManagedHost) -> None:
    for each in _FIREWALLS:
        each.switch_back(host)  # first, since the rule for SSH goes with the others
        if each.holds_ours(host) or host.state.get("peers"):
            each.ensure(host, None)
    _store_peers(host, {})
    host.state.put(_SSH, [])


def _before_switching_on(host: ManagedHost, asked: Any, on: Sequence[Any], ssh_ports: Sequence[int]) -> None:
    if on:
        raise DroverError(f"firewall: {asked.NAME} is asked for, but {on[0].NAME} is on. Use auto, or switch that off.")
    if not asked.is_installed(host) and not host.live:
        raise DroverError(f"firewall: {asked.NAME} is not installed under {host.tree.root}.")
    host.state.put(_SSH, sorted({*ssh_ports, *_ssh_ports(host)}))


def _switch_on(host: ManagedHost, asked: Any, wanted: Openings) -> None:
    """Debian starts firewalld as it installs it. By then our policy, with SSH in it, is in place."""
    if not asked.is_installed(host):
        host.install(asked.NAME)
        if host.task.check_mode:
            return
        asked.ensure(host, wanted)
    asked.switch_on(host)


def _ssh_ports(host: ManagedHost) -> set[int]:
    """Wherever sshd may listen, now or after its next start."""
    paths = [f"{base}/ssh/sshd_config" for base in ("/etc", "/usr/etc")]
    paths += [part for path in paths for part in host.tree.files_in(f"{path}.d", ".conf")]
    config = "\n".join(map(host.tree.peek, paths))
    found = re.findall(r'^[ \t]*Port[ \t=]+"?(\d+)', config, re.MULTILINE | re.IGNORECASE) or ["22"]
    found += re.findall(
        r"^[ \t]*ListenAddress[ \t=]+(?:\[.*\]|[^\s:]+):(\d+)\s", f"{config}\n", re.MULTILINE | re.IGNORECASE
    )
    if host.live:
        found += re.findall(
            r'^LISTEN\s+\d+\s+\d+\s+(?!127\.|\[::1\])\S+:(\d+)\s.*"sshd"', host.ask("ss", "-ltnp"), re.MULTILINE
        )
    for unit in ("ssh.socket", "sshd.socket"):
        if units.status(host, unit).running:
            found += re.findall(r":(\d+) \(Stream\)", host.ask("systemctl", "show", unit, "-p", "Listen"))
    return set(map(int, found))


def _peer_address(value: Any) -> str:
    word = values.text(value)
    return values.address_or_range(word) if re.fullmatch(r"[0-9.]+|.*[:/].*", word) else word


def _address_or_name(value: Any) -> str:
    word = values.text(value)
    return values.address_or_range(word) if values.is_address(word.partition("/")[0]) else word


def _seen(
    host: ManagedHost, peers: Sequence[Mapping[str, Any]], filtering: bool
) -> Iterator[tuple[str, str, list[str]]]:
    stored = {peer["name"] for peer in host.state.get("peers", {}).values()}
    for peer in peers:
        name, found = peer["name"] or "", []
        for address in peer["addresses"]:
            if values.is_address(address.partition("/")[0]):
                found.append(address)
            elif host.live and filtering and name not in stored - {""}:
                found += _resolve(address)
        found = [address for address in found if not ipaddress.ip_network(address).is_loopback]
        if not found and filtering and name not in stored:
            host.warn(
                f"No address is known for the peer {name or peer['addresses']}, so it is not let in. Run on it too."
            )
        yield from ((address, name, peer["roles"]) for address in found)


def _resolve(name: str) -> list[str]:
    try:
        return [str(entry[4][0]) for entry in socket.getaddrinfo(name, None) if "%" not in str(entry[4][0])]
    except (OSError, UnicodeError):
        return []


def _store_peers(host: ManagedHost, peers: Peers) -> Peers:
    stored = host.state.get("peers", {})
    news = [address for address in peers if peers[address] != stored.get(address)]
    for verb, addresses in (("remember", news), ("forget", [address for address in stored if address not in peers])):
        if addresses:
            host.does(f"{verb} the peers {', '.join(addresses)}")
    host.state.put("peers", peers)
    return peers


def _filters_by_itself(host: ManagedHost) -> bool:
    """Whether a base chain for incoming packets ends in a refusal."""
    chains = re.findall(r"hook input .*?\n\t}", host.ask("nft", "list", "ruleset"), re.DOTALL)
    last_word = r"policy drop|^\s*(counter packets \d+ bytes \d+ )?(drop|reject)\b"
    legacy = r"^-P INPUT DROP|^-A INPUT -j (DROP|REJECT)"
    return any(re.search(last_word, chain, re.MULTILINE) for chain in chains) or bool(
        re.search(legacy, host.ask("iptables", "-w", "-S", "INPUT"), re.MULTILINE)
    )
