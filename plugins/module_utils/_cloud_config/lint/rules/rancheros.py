"""What RancherOS loads without complaint and then cannot apply."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ...._core.text import closest
from ..tree import CloudConfig, YamlNode, error_if
from .commands import NEEDS_SHELL, SHELL_OPERATORS
from .files import entries
from .keys import MISSING_KEY
from .proxy import cidr
from .system import BAD_MOUNT, NO_EFFECT
from .values import BAD_VALUE

BAD_INTERFACE = declare("cloud-config/interface", "A RancherOS interface matches nothing, or `eth0` is left out.")
BAD_ADDRESS = declare("cidr/bad-address", "A static address is not in CIDR form.")
BAD_GATEWAY = declare("cidr/bad-gateway", "A gateway is not an address, or lies outside the subnet.")
BAD_NAMESERVER = declare("dns/bad-nameserver", "A name server is not one IP address.")

_CONSOLES = ("default", "alpine", "centos", "debian", "fedora", "ubuntu")
_SYSTEM_SERVICES = ("console", "docker", "network", "ntp", "syslog", "logrotate", "udev", "acpid", "system-cron")
_MAC = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}", re.IGNORECASE)


def _is_literal(node: YamlNode) -> bool:
    return bool(node.text) and node.kind != "null" and not re.search(r"[${]", node.text)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def _network(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    return cidr(text.partition(" ")[0])  # a label may follow


def bad_interfaces(doc: CloudConfig) -> Iterator[Finding]:
    network = doc.root.get("rancher", "network")
    commands = [*network.get("pre_cmds").items, *network.get("post_cmds").items]
    for interface in network.get("interfaces").entries.values():
        yield from _bad_selector(interface)
        yield from _bad_addresses(doc, interface)
        commands += [*interface.get("pre_up").items, *interface.get("post_up").items]
    selectors = [node.get("match").string or key for key, node in network.get("interfaces").entries.items()]
    if selectors and all(re.fullmatch(r"eth[1-9]\d*", selector) for selector in selectors):
        message = "Once any interface is listed, DHCP is no longer the default, so eth0 gets no address."
        yield BAD_INTERFACE.warning(network.get("interfaces").where, message, "Add eth0 with dhcp: true.")
    for command in commands:
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", command.string[:5000]).split()
        operator = next((word for word in unquoted if word in SHELL_OPERATORS), None)
        if operator:
            message = f"{command.path} runs without a shell, so {operator} is passed as a plain argument."
            yield NEEDS_SHELL.error(command.where, message, "Wrap it in sh -c '...'.")


def _bad_selector(interface: YamlNode) -> Iterator[Finding]:
    selector = interface.get("match").string or interface.key
    is_bad_mac = selector.startswith(("mac=", "mac:")) and "*" not in selector and not _MAC.fullmatch(selector[4:])
    if is_bad_mac or _MAC.fullmatch(selector):
        message = f"{interface.path} matches no interface: that is not how RancherOS spells a MAC address."
        yield BAD_INTERFACE.error(interface.where, message, 'Write "mac=00:50:56:aa:bb:cc".')
    elif re.match(r"en[ops]\d", selector):
        message = f"{interface.path} probably matches nothing: RancherOS names its interfaces eth0, eth1 and so on."
        yield BAD_INTERFACE.warning(interface.where, message, "Use eth0, or match by MAC address.")


def _bad_addresses(doc: CloudConfig, interface: YamlNode) -> Iterator[Finding]:
    addresses = [node for node in (interface.get("address"), *interface.get("addresses").items) if _is_literal(node)]
    for node in addresses:
        if _address(node.text):
            message = f"The address {doc.show(node)} has no prefix length, so RancherOS cannot apply it."
            yield BAD_ADDRESS.error(node.where, message, f"Write it in CIDR form, such as {doc.show(node)}/24.")
        elif not _network(node.text):
            message = f"{node.path} is {doc.show(node)}, not an address with a prefix length."
            yield BAD_ADDRESS.error(node.where, message, "Write it in CIDR form, such as 192.0.2.10/24.")
    if interface.get("dhcp").value is True or interface.get("dhcp").is_true:
        for node in (*addresses[:1], interface.get("gateway"), interface.get("mtu")):
            if node:
                message = f"RancherOS ignores {node.path} because dhcp is true."
                yield NO_EFFECT.warning(node.where, message, "Set dhcp: false, or set it in post_up.")
        return
    gateway = interface.get("gateway")
    address = _address(gateway.text)
    networks = [network for node in addresses if (network := _network(node.text))]
    if _is_literal(gateway) and not address:
        message = f"The gateway {doc.show(gateway)} is not a bare IP address, so the node gets no default route."
        yield BAD_GATEWAY.error(gateway.where, message, "Write the address without a prefix length.")
    elif address and networks and not any(address in network for network in networks):
        message = f"The gateway {doc.show(gateway)} lies outside {networks[0]}, so the default route is refused."
        yield BAD_GATEWAY.warning(gateway.where, message, "Correct the gateway or the prefix length.")


def bad_dns(doc: CloudConfig) -> Iterator[Finding]:
    for server in doc.root.get("rancher", "network", "dns", "nameservers").items:
        if _is_literal(server) and not _address(server.text):
            message = f"The name server {doc.show(server)} is not one IP address, so the resolver skips it."
            yield BAD_NAMESERVER.error(server.where, message, "Give each address a list item of its own.")


def bad_mounts(doc: CloudConfig) -> Iterator[Finding]:
    for mount in doc.root.get("mounts").items:
        count = len(mount.items)
        if mount.kind in ("list", "null") and count != 4:
            effect = "the console's set-up crashes on it" if count < 4 else "the others are dropped"
            message = f"{mount.path} has {count} fields but RancherOS takes exactly four; {effect}."
            fix = 'Write [device, directory, type, options], with the options in quotes, or "" for none.'
            yield BAD_MOUNT(error_if(count < 4), mount.where, message, fix)


def ineffective_settings(doc: CloudConfig) -> Iterator[Finding]:
    rancher = doc.root.get("rancher")
    console = rancher.get("console")
    if console.string and console.string not in _CONSOLES and not rancher.get("repositories"):
        meant = closest(console.string.replace("-console", ""), _CONSOLES)
        message = f"RancherOS has no console named {doc.show(console)}."
        fix = f"Write {meant}." if meant else f"Use one of {', '.join(_CONSOLES)}."
        yield BAD_VALUE.warning(console.where, message, fix)
    engine = rancher.get("docker", "engine")
    if engine.text[:1].isdigit():
        message = f"RancherOS has no Docker engine named {doc.show(engine)}, so Docker does not start."
        yield BAD_VALUE.warning(engine.where, message, "Write the full name, as in docker-19.03.15.")
    for daemon in ("docker", "system_docker"):
        yield from _bad_daemon_options(rancher.get(daemon))
    device = rancher.get("resize_device")
    if re.fullmatch(r"/dev/(sd|vd|xvd)[a-z]+\d+", device.string):
        message = f"resize_device takes a disk, but {doc.show(device)} is a partition."
        yield BAD_VALUE.error(device.where, message, "Remove the partition's number.")
    for name, service in rancher.get("services").entries.items():
        if service.entries and not service.get("image") and name not in _SYSTEM_SERVICES and not _extends(doc, name):
            message = f"{service.path} has no image, so it cannot start unless it amends a built-in service."
            yield MISSING_KEY.warning(service.where, message, "Add image, and check the indentation.")
    for entry in entries(doc):
        container = entry.get("container")
        if container.string and container.string not in _SYSTEM_SERVICES:
            message = f"write_files reaches only RancherOS's own system services; {doc.show(container)} is not one."
            yield NO_EFFECT.warning(container.where, message, "Write to /opt and mount it as a volume.")


def _extends(doc: CloudConfig, service: str) -> bool:
    return service.endswith("-volumes") or bool(doc.root.get("rancher", "services_include", service))


def _bad_daemon_options(daemon: YamlNode) -> Iterator[Finding]:
    for variable in daemon.get("environment").items:
        if variable.string and "=" not in variable.string and not variable.string.strip("*").isidentifier():
            message = f"{variable.path} is not of the form NAME=value."
            yield BAD_VALUE.warning(variable.where, message, "Write NAME=value, without spaces.")
    for argument in daemon.get("extra_args").items:
        if re.match(r"--[\w-]+ \S", argument.string):
            message = f"{argument.path} holds an option and its value in one item, so Docker does not start."
            yield BAD_VALUE.error(argument.where, message, "Write --option=value.")
    mirror = daemon.get("registry_mirror")
    if _is_literal(mirror) and not mirror.text.startswith(("http://", "https://")):
        message = f"{mirror.path} is not an http or https URL, so Docker does not start."
        yield BAD_VALUE.error(mirror.where, message, "Put https:// in front.")
