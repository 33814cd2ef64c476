"""What a VM that we clone reads at its first boot."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_address, ip_interface
from typing import Any

from .._core.documents import Document
from .._guestinfo import wanted
from .._guestinfo.boot_report import PROBE_KEY, REPORT_KEY, VERSION, has_probe
from .._guestinfo.network import GuestNetwork, GuestNic, for_cloud_init, reaches
from .._guestinfo.plan import Digests, plan
from .._spec.model import Endpoints, Nic, Pool, Spec, Vm
from .dump import dump
from .own.config import own_settings
from .render.assemble import assemble
from .render.cloud_config import first_boot_needs_login
from .render.merge import Merge
from .render.proxy import has_login
from .shell import contained, text_file

DEFAULT_NETWORK = "VM Network"
_METRIC_STEP = 100
_PREFER_FQDN = "prefer_fqdn_over_hostname"
_HOSTNAME_CONFIG = "/etc/cloud/cloud.cfg.d/90-drover-hostname.cfg"
_ADD_ROUTE = """\
# add_route MAC GATEWAY [metric NUMBER]
add_route() {
  mac=$1 via=$2
  shift 2
  for nic in /sys/class/net/*; do
    name=${nic##*/}
    routes=/etc/sysconfig/network/ifroute-$name
    [ -f "/etc/sysconfig/network/ifcfg-$name" ] && [ ! -e "$routes" ] && grep -qixF "$mac" "$nic/address" || continue
    echo default "$via" - "$name" "$@" > "$routes"
    ip route replace default via "$via" dev "$name" "$@"
  done
}
"""
_SET_NAME_SERVERS = """\
config=/etc/sysconfig/network/config
if [ -f $config ] && command -v netconfig > /dev/null; then
  sed -i '/^NETCONFIG_DNS_STATIC_SERVERS=/d' $config
  printf '\\nNETCONFIG_DNS_STATIC_SERVERS="%s"\\n' "$servers" >> $config
  netconfig update -f
fi
"""


@dataclass(frozen=True)
class Addressing:
    """One address ("" for DHCP) and one gateway for each adapter."""

    networks: tuple[str, ...]
    addresses: tuple[str, ...]
    gateways: tuple[str, ...]
    dns: tuple[str, ...]


def nics_of(vm: Vm) -> list[Nic]:
    """`address` is that of the first adapter, and `nics` follow it."""
    return [*([Nic(vm.address)] if vm.address else []), *vm.nics]


def addressing(spec: Spec, pool: Pool, vm: Vm) -> Addressing:
    networks, nics = pool.vsphere.network or (DEFAULT_NETWORK,), nics_of(vm)
    nics += [Nic()] * (len(networks) - len(nics))
    gateways = [nic.gateway if nic.address else "" for nic in nics]
    shared = pool.gateway or spec.network.gateway
    if shared and not any(gateways):
        for index, nic in enumerate(nics):
            if nic.address and reaches(ip_interface(nic.address), ip_address(shared)):
                gateways[index] = shared
                break
    return Addressing(networks, tuple(nic.address for nic in nics), tuple(gateways), pool.dns or spec.network.dns)


def shared_settings(spec: Spec, endpoints: Endpoints) -> Document:
    """The cloud-config that all VMs of a pool have in common."""
    login_follows = has_login(spec) and not first_boot_needs_login(spec)
    if login_follows:
        # The node role brings the login, so it need not pass through vCenter.
        http, https = (url and url.without_login() for url in (spec.proxy.http, spec.proxy.https))
        spec = replace(spec, proxy=replace(spec.proxy, http=http, https=https))
    settings = assemble(spec, endpoints, own_settings(spec.guest), login=True, login_follows=login_follows).merged()
    # These would give every VM the same name.
    return {key: value for key, value in settings.items() if key not in ("hostname", "fqdn")}


def first_boot_inputs(spec: Spec, *, with_keys: bool = False) -> Document:
    """What a VM takes from the file at its first boot, and nothing brings later. It holds secrets."""
    guest = spec.guest
    keys = {"keys": sorted(set(guest.ssh_authorized_keys))} if with_keys or spec.distribution.docker else {}
    return {**keys, "user": guest.ssh_user, "own": own_settings(guest)}


def guestinfo(
    name: str, uuid: str, network: Addressing, macs: Sequence[str], settings: Document, current: Mapping[str, str]
) -> dict[str, str]:
    """The advanced settings to write, over those that came from the template. Raises InputError."""
    config = _network_config(network, macs)
    settings = _with_suse_routes(_with_short_name(settings) if "." in name else settings, config)
    settings = _with_suse_name_servers(settings, network.dns)
    entry = {
        "userdata": dump(settings),
        "metadata": {"instance-id": uuid, "local-hostname": name, "network": config},
        "redact": ["userdata"],
        # The CSI driver finds disks by UUID.
        "settings": {"disk.EnableUUID": True},
    }
    writes = plan(wanted.present(entry), current, uuid, Digests()).writes
    # A template that was once a node may hold both keys.
    inherited = {key: "" for key, value in current.items() if value and key.lower() in (REPORT_KEY, PROBE_KEY)}
    return writes | inherited | ({PROBE_KEY: str(VERSION)} if has_probe(str(entry["userdata"])) else {})


def _with_short_name(settings: Document) -> Document:
    """RHEL would take the whole of a dotted name for the host name, also at later boots, when user-data is erased."""
    choice = {_PREFER_FQDN: settings.get(_PREFER_FQDN, False)}
    return Merge({**choice, "write_files": [text_file(_HOSTNAME_CONFIG, dump(choice))]}, settings).merged()


def _with_suse_routes(settings: Document, config: Mapping[str, Any]) -> Document:
    """cloud-init writes no routes for wicked. SUSE's patch does, but names the file after our key, not the NIC."""
    calls = "".join(
        f"add_route {shlex.quote(device['match']['macaddress'])} {route['via']}"
        + (f" metric {route['metric']}\n" if "metric" in route else "\n")
        for device in config["ethernets"].values()
        for route in device.get("routes", ())
    )
    return Merge({"bootcmd": [contained(_ADD_ROUTE + calls)]}, settings).merged() if calls else settings


def _with_suse_name_servers(settings: Document, servers: Sequence[str]) -> Document:
    """cloud-init writes them to resolv.conf alone, which netconfig makes anew whenever wicked starts."""
    script = f"servers={shlex.quote(' '.join(servers))}\n{_SET_NAME_SERVERS}"
    return Merge({"bootcmd": [contained(script)]}, settings).merged() if servers else settings


def _network_config(network: Addressing, macs: Sequence[str]) -> dict[str, Any]:
    nics = [
        GuestNic([ip_interface(address)] if address else [], mac, "", [ip_address(via)] if via else [])
        for address, via, mac in zip(network.addresses, network.gateways, macs)
    ]
    config = for_cloud_init(GuestNetwork(nics, list(network.dns), []))
    devices = list(config["ethernets"].values())
    routes = [route for device in devices for route in device.get("routes", ())]
    # The first gateway is the default route. Neither a second one nor DHCP may compete with it.
    for rank, route in enumerate(routes if routes[1:] else (), 1):
        route["metric"] = rank * _METRIC_STEP
    for device in devices:
        if device["dhcp4"] and any(route["to"] == "0.0.0.0/0" for route in routes):
            device["dhcp4-overrides"] = {"use-routes": False}
    return config
