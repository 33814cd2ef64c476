"""What on a host gets in the way of the pod network: NetworkManager, and vmxnet3's tunnel offload."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatch
from typing import Any

from .. import system_files
from . import restarts, units
from .host import Host

_PART = "network_manager"
_UNREAD = "network_manager_outdated"
_NOT_NICS = (*system_files.CNI_INTERFACES, "docker*", "br-*", "kube-*", "nodelocaldns")


def ensure_network_manager(host: Host) -> None:
    changes = host.whole_files({system_files.UNMANAGED_PATH: system_files.UNMANAGED if host.present else None})
    running = units.status(host, "NetworkManager.service").running
    if changes and running:
        host.state.put(_UNREAD, True)
    host.write(changes)
    if host.state.get(_UNREAD) and running:
        host.run("systemctl", "reload", "NetworkManager.service")
        if host.present and restarts.is_member(host):
            host.warn("NetworkManager lets go of the pod interfaces that exist already only after a reboot.")
    host.state.put(_UNREAD, False)
    if not host.present:
        units.restore(host, _PART)
        return
    for unit in system_files.CLOUD_SETUP_UNITS:
        units.switch(host, _PART, unit, on=False)
    if host.live and re.search(r"\blookup 30[24]\d\d\b", host.ask("ip", "rule")):
        host.warn(
            "nm-cloud-setup has left its routing rules (`ip rule`), which break the pod network. Reboot the node."
        )


def ensure_offload(host: Host) -> None:
    host.write(host.whole_files({system_files.OFFLOAD_PATH: system_files.OFFLOAD_RULE if host.present else None}))
    if not (host.live and host.present):
        return
    drivers = sorted(host.tree.resolve("/sys/class/net").glob("*/device/driver"))
    nics = [driver.parts[-3] for driver in drivers if os.path.realpath(driver).endswith("/vmxnet3")]
    if nics and not host.has("ethtool"):
        host.install("ethtool")
    for nic in nics:
        features = host.ask("ethtool", "-k", nic).splitlines()
        if on := [name for name in system_files.TUNNEL_OFFLOADS if f"{name}: on" in map(str.strip, features)]:
            host.run("ethtool", "-K", nic, *(word for name in on for word in (name, "off")))


def addresses(host: Host) -> list[dict[str, Any]]:
    """The host's own, without those that come and go: of pods, floating between nodes, or temporary."""
    if not host.live:
        return []
    routes = "\n".join(host.ask("ip", family, "route", "show", "default") for family in ("-4", "-6"))
    outward = set(re.findall(r"\bdev (\S+)", routes))
    found: list[dict[str, Any]] = []
    for line in host.ask("ip", "-o", "address", "show", "scope", "global").splitlines():
        match = re.match(r"\d+:\s+(\S+)\s+inet6? ([0-9a-f.:]+)(/\d+)?", line)
        if not match or re.search(r" (secondary|temporary)\b", line) or any(fnmatch(match[1], n) for n in _NOT_NICS):
            continue
        floating = match[3] == "/32" and any(entry["interface"] == match[1] for entry in found)
        if not floating:
            found.append({"address": match[2], "interface": match[1], "default": match[1] in outward})
    return found
