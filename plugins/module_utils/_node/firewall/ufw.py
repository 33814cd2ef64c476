"""Our openings as two chains in ufw's before.rules. Its own commands know neither IPIP nor ICMP."""

from __future__ import annotations

import ipaddress
import re
import tempfile
from collections.abc import Sequence

from ..._core.errors import DroverError
from ..._spec.ports import ICMP, PROTOCOL_NUMBERS
from ..files.edits import changes_for
from ..files.markers import Markers
from ..prepare import units
from ..prepare.host import ManagedHost
from .openings import Opening, Openings

NAME = "ufw"
MARKERS = Markers("firewall")
_SWITCHED = "ufw_switched_on"
_CHAINS = {"input": "drover-input", "forward": "drover-forward"}
_SUFFIXES = {4: "", 6: "6"}
# iptables prints a protocol by the name that /etc/protocols gives it.
_NAMED_PROTOCOLS = {"ipencap": "4", "ipv4": "4", "ipip": "4", "esp": "50", "icmpv6": "ipv6-icmp"}


def _setting(host: ManagedHost, path: str, name: str) -> str:
    found = re.findall(rf"""^{name}=["']?(\w+)""", host.tree.peek(path), re.MULTILINE)
    return found[-1].lower() if found else ""


def _is_enabled(host: ManagedHost) -> bool:
    return _setting(host, "/etc/ufw/ufw.conf", "ENABLED") == "yes"


def _is_loaded(host: ManagedHost, version: int = 4) -> bool:
    suffix = _SUFFIXES[version]
    return host.live and bool(host.ask(f"ip{suffix}tables", "-w", "-S", f"ufw{suffix}-user-input"))


def is_on(host: ManagedHost) -> bool:
    return is_installed(host) and (_is_enabled(host) or _is_loaded(host))


def is_installed(host: ManagedHost) -> bool:
    return host.tree.is_file("/etc/ufw/before.rules") and host.has("ufw")


def holds_ours(host: ManagedHost) -> bool:
    return MARKERS.stem in host.tree.peek("/etc/ufw/before.rules")


def switch_on(host: ManagedHost) -> None:
    if not host.live:
        if not _is_enabled(host):
            host.warn(f"ufw is switched on only on a running host, not under {host.tree.root}.")
        return
    if not (_is_enabled(host) and _is_loaded(host)):
        host.state.put(_SWITCHED, host.state.get(_SWITCHED) or not _is_enabled(host))
        host.run("ufw", "--force", "enable")
    units.switch(host, NAME, "ufw.service", on=True)


def switch_back(host: ManagedHost) -> None:
    if host.state.get(_SWITCHED) and is_installed(host):
        host.run("ufw", "disable")
    host.state.put(_SWITCHED, False)
    units.restore(host, NAME)


def ensure(host: ManagedHost, wanted: Openings | None) -> None:
    edits, rules = [], {version: _rules(wanted, version) if wanted else [] for version in _SUFFIXES}
    for version, suffix in _SUFFIXES.items():
        for edit in host.edits([f"/etc/ufw/before{suffix}.rules"], MARKERS):
            hooks = [f"-A ufw{suffix}-before-{hook} -j {chain}" for hook, chain in _CHAINS.items()]
            edit.block = _table([*rules[version], *hooks]) if wanted else ()
            edits.append(edit)
    host.write(changes_for(host.tree, edits))
    if wanted and _setting(host, "/etc/default/ufw", "DEFAULT_OUTPUT_POLICY") in ("drop", "reject"):
        host.warn(
            "ufw denies outgoing traffic, and only incoming is opened. Allow the way to the nodes, pods and Rancher."
        )
    for version in _SUFFIXES if host.live else ():
        if not wanted:
            _unload(host, version)
        elif _is_loaded(host, version):
            _load(host, version, rules[version])


def _table(rules: Sequence[str]) -> list[str]:
    return ["*filter", *(f":{chain} - [0:0]" for chain in _CHAINS.values()), *rules, "COMMIT"]


def _rules(wanted: Openings, version: int) -> list[str]:
    by_chain = {_CHAINS["input"]: wanted.inbound, _CHAINS["forward"]: wanted.forwarded}
    return [
        _rule(chain, each, version) for chain, listed in by_chain.items() for each in listed if version in each.versions
    ]


def _rule(chain: str, opening: Opening, version: int) -> str:
    """As `iptables -S` prints it."""
    ends = (("-s", opening.source), ("-d", opening.destination))
    words = [
        f"{end} {ipaddress.ip_network(address)}" for end, address in ends if address and not address.endswith("/0")
    ]
    if opening.ports:
        words.append(f"-p {opening.protocol} -m {opening.protocol} --dport {opening.ports.replace('-', ':')}")
    elif opening.protocol == ICMP:
        words.append("-p icmp -m icmp --icmp-type 8" if version == 4 else "-p ipv6-icmp -m icmp6 --icmpv6-type 128")
    elif opening.protocol:
        words.append(f"-p {PROTOCOL_NUMBERS[opening.protocol]}")
    return " ".join(["-A", chain, *words, "-j", "ACCEPT"])


def _running(host: ManagedHost, version: int, chain: str) -> list[str]:
    listing = host.ask(f"ip{_SUFFIXES[version]}tables", "-w", "-S", chain)
    numbered = re.sub(r"(?<=-p )\S+", lambda name: _NAMED_PROTOCOLS.get(name[0], name[0]), listing)
    return [line for line in numbered.splitlines() if line.startswith("-")]


def _load(host: ManagedHost, version: int, rules: list[str]) -> None:
    """In one step, and without `ufw reload`, which takes the whole firewall down for a moment."""
    suffix = _SUFFIXES[version]
    now = [line for chain in _CHAINS.values() for line in _running(host, version, chain) if line.startswith("-A")]
    hooks = [
        f"-I ufw{suffix}-before-{hook} -j {chain}"
        for hook, chain in _CHAINS.items()
        if f"-A ufw{suffix}-before-{hook} -j {chain}" not in _running(host, version, f"ufw{suffix}-before-{hook}")
    ]
    if (now != rules or hooks) and host.does(f"load {len(rules)} IPv{version} rules into the running ufw"):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write("".join(f"{line}\n" for line in _table([*rules, *hooks])))
            file.flush()
            loaded, output = host.machine.attempt(f"ip{suffix}tables-restore", "-w", "--noflush", file.name)
        if not loaded:
            raise DroverError(f"iptables refused the rules in /etc/ufw/before{suffix}.rules: {output[-500:]}")


def _unload(host: ManagedHost, version: int) -> None:
    suffix = _SUFFIXES[version]
    for hook, chain in _CHAINS.items():
        if _running(host, version, chain) and host.does(f"remove the IPv{version} chain {chain}"):
            host.machine.attempt(f"ip{suffix}tables", "-w", "-D", f"ufw{suffix}-before-{hook}", "-j", chain)
            for step in ("-F", "-X"):
                host.machine.run(f"ip{suffix}tables", "-w", step, chain)
