"""What on a host gets in the way of the pod network: NetworkManager, and vmxnet3's tunnel offload."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatch
from typing import Any

from .. import system_files
from ..commands import global_addresses
from . import restarts, units
from .host import ManagedHost

_PART = "network_manager"
_UNREAD = "network_manager_outdated"
_NOT_NICS = (*system_files.CNI_INTERFACES, "docker*", "br-*", "kube-*", "nodelocaldns")


def ensure_network_manager(host: ManagedHost) -> None:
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


def ensure_offload(host: ManagedHost) -> None:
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


def addresses(host: ManagedHost) -> list[dict[str, Any]]:
    """The host's own, without those that come and go: of pods, floating between nodes, or temporary."""
    if not host.live:
        return []
    found: list[dict[str, Any]] = []
    for each in global_addresses(host.ask):
        name = each["ifname"]
        if each.get("secondary") or each.get("temporary") or any(fnmatch(name, other) for other in _NOT_NICS):
            continue
        is_peer_to_peer = "address" in each
        floating = each["prefixlen"] == 32 and not is_peer_to_peer and any(one["interface"] == name for one in found)
        if not floating:
            found.append({"address": each["local"], "interface": name, "default": each["outward"]})
    return found
