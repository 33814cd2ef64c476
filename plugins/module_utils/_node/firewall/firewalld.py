"""Our openings as two policies of firewalld. A policy holds in every zone, so no packet changes its zone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.errors import DroverError
from ..._spec.ports import ICMP, PROTOCOL_NUMBERS
from ..prepare import units
from ..prepare.host import ManagedHost
from .openings import Opening, Openings

NAME = "firewalld"
_UNIT = "firewalld.service"
_IN, _FORWARD = "drover-in", "drover-fwd"
_EGRESS = {_IN: "HOST", _FORWARD: "ANY"}
_ZONE_OPTIONS = {
    "interfaces": "interface",
    "sources": "source",
    "services": "service",
    "ports": "port",
    "protocols": "protocol",
}
_BATCH = 200


def _path(policy: str) -> str:
    return f"/etc/firewalld/policies/{policy}.xml"


def is_on(host: ManagedHost) -> bool:
    return units.status(host, _UNIT).on


def is_installed(host: ManagedHost) -> bool:
    return host.has("firewall-cmd")


def holds_ours(host: ManagedHost) -> bool:
    return host.tree.exists(_path(_IN))


def switch_on(host: ManagedHost) -> None:
    if units.status(host, _UNIT).masked:
        raise DroverError("firewalld is masked. Run `systemctl unmask firewalld` if it is to be switched on.")
    units.switch(host, NAME, _UNIT, on=True)


def switch_back(host: ManagedHost) -> None:
    units.restore(host, NAME)


def ensure(host: ManagedHost, wanted: Openings | None) -> None:
    rules = {_IN: wanted.inbound, _FORWARD: wanted.forwarded} if wanted else {_IN: (), _FORWARD: ()}
    if wanted and host.tree.exists("/usr/lib/firewalld/zones") and not host.tree.exists("/usr/lib/firewalld/policies"):
        raise DroverError("This firewalld is older than 0.9 and has no policies. Update it, or skip the part firewall.")
    running = units.status(host, _UNIT).running
    host.write(host.whole_files({_path(name): _policy(name, each) if wanted else None for name, each in rules.items()}))
    if not running:
        return
    loaded = host.machine.run("firewall-cmd", "--get-policies").split()
    if wanted and not set(rules) <= set(loaded):
        _reload(host)
        return
    # No reload from here on: it drops what only the running firewall has, and with some versions the CNI's rules.
    for name in set(rules) & set(loaded):
        now = set(host.machine.run("firewall-cmd", f"--policy={name}", "--list-rich-rules").splitlines())
        texts = [text for opening in rules[name] for text in _rich_rules(opening)]
        _change(host, name, "add", [text for text in texts if text not in now])
        _change(host, name, "remove", sorted(now - set(texts)))


def _change(host: ManagedHost, policy: str, verb: str, texts: Sequence[str]) -> None:
    if texts and host.does(f"{verb} {len(texts)} rules in firewalld's running policy {policy}"):
        for start in range(0, len(texts), _BATCH):
            options = (f"--{verb}-rich-rule={text}" for text in texts[start : start + _BATCH])
            host.machine.run("firewall-cmd", f"--policy={policy}", *options)


def _reload(host: ManagedHost) -> None:
    """Only a reload brings in a new policy. What a zone had without --permanent is put back: it may be SSH."""
    if not host.does("reload firewalld"):
        return
    host.machine.run("firewall-cmd", "--check-config")
    before = _zone_settings(host)
    host.machine.run("firewall-cmd", "--reload")
    after = set(_zone_settings(host))
    for zone, option in before:
        if (zone, option) not in after and not host.machine.attempt("firewall-cmd", f"--zone={zone}", option)[0]:
            host.warn(f"firewalld's reload dropped a setting that was not permanent: --zone={zone} {option}")


def _zone_settings(host: ManagedHost) -> list[tuple[str, str]]:
    settings, zone = [], ""
    for line in host.machine.run("firewall-cmd", "--list-all-zones").splitlines():
        key, _colon, listed = line.strip().partition(":")
        if line[:1].strip():
            zone = line.split()[0]
        elif line.strip().startswith("rule "):
            settings.append((zone, f"--add-rich-rule={line.strip()}"))
        elif key in _ZONE_OPTIONS:
            verb = "change" if key == "interfaces" else "add"
            settings += [(zone, f"--{verb}-{_ZONE_OPTIONS[key]}={item}") for item in listed.split()]
        elif key == "masquerade" and listed.strip() == "yes":
            settings.append((zone, "--add-masquerade"))
    return settings


def _elements(opening: Opening) -> Iterator[tuple[str, list[str]]]:
    """The family and the elements of each rich rule, which its XML and its text spell alike."""
    for version in opening.versions:
        ends = (("source", opening.source), ("destination", opening.destination))
        elements = [f'{end} address="{address}"' for end, address in ends if address]
        if opening.ports:
            elements.append(f'port port="{opening.ports}" protocol="{opening.protocol}"')
        elif opening.protocol == ICMP:
            elements.append('icmp-type name="echo-request"')
        elif opening.protocol:
            elements.append(f'protocol value="{PROTOCOL_NUMBERS[opening.protocol]}"')
        yield f'family="ipv{version}"', [*elements, "accept"]


def _rich_rules(opening: Opening) -> list[str]:
    return [" ".join(["rule", family, *elements]) for family, elements in _elements(opening)]


def _policy(name: str, openings: Sequence[Opening]) -> str:
    rules = (
        f"  <rule {family}>{''.join(f'<{element}/>' for element in elements)}</rule>\n"
        for opening in openings
        for family, elements in _elements(opening)
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<policy target="CONTINUE" priority="-100">\n'
        "  <description>drover.rancher firewall v1. Each run writes this file anew.</description>\n"
        f'  <ingress-zone name="ANY"/>\n  <egress-zone name="{_EGRESS[name]}"/>\n{"".join(rules)}</policy>\n'
    )
