"""Our settings for RancherOS, which runs runcmd at every boot, before Docker and sshd start."""

from __future__ import annotations

from typing import Any

from ..._core.documents import Document, dig, overlay
from ..._node import hosts_file
from ..._node.files.markers import Markers
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import proxy_environment
from ..shell import PUT_BLOCK, PUT_HOSTS, contained, text_file, with_input
from .merge import Merge

_CERTIFICATES = "/etc/drover/ca-certificates.crt"
# Docker reads the first. The second is System Docker's, and each system container starts from a copy of it.
_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/ca-certificates.crt.rancher")
_NTP_ACCESS = "restrict default nomodify nopeer noquery limited kod\nrestrict 127.0.0.1\nrestrict ::1\n"


def settings_for_rancheros(spec: Spec, endpoints: Endpoints, own: Document, *, login: bool) -> Merge:
    files = []
    edits = ""
    if spec.hosts:
        edits += PUT_HOSTS + with_input(f"put_hosts {hosts_file.PATH}", hosts_file.hosts_block(spec.hosts))
    if spec.ca_certs:
        lines = "".join(sorted(set(spec.ca_certs))).splitlines()
        files.append(text_file(_CERTIFICATES, Markers("ca").block(lines)))
        edits += "".join(f"put_block {bundle} < {_CERTIFICATES}\n" for bundle in _BUNDLES)
    if spec.guest.ntp:
        # ntpd starts before runcmd has written the hosts entries.
        servers = "".join(f"server {spec.hosts.get(name, name)} iburst\n" for name in sorted(spec.guest.ntp))
        files.append({**text_file("/etc/ntp.conf", servers + _NTP_ACCESS), "container": "ntp"})

    network = {name.lower(): value for name, value in proxy_environment(spec, endpoints, login=login).items()}
    extras = dig(own, "rancher", "network", "no_proxy")
    if network and isinstance(extras, str):
        entries = [*network["no_proxy"].split(","), *extras.replace(",", " ").split()]
        network["no_proxy"] = ",".join(dict.fromkeys(entries))
        own = overlay(own, {"rancher": {"network": {"no_proxy": None}}})

    settings: dict[str, Any] = {
        "ssh_authorized_keys": sorted(set(spec.guest.ssh_authorized_keys)),
        "write_files": files,
        "runcmd": [contained(PUT_BLOCK + edits)] if edits else [],
        "rancher": {"network": network} if network else {},
    }
    return Merge({key: value for key, value in settings.items() if value}, own)
