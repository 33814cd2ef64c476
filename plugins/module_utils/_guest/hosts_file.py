"""Our block in /etc/hosts, the same from cloud-config and from node_hosts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .markers import Markers

MARKERS = Markers("hosts")
PATH = "/etc/hosts"
# With manage_etc_hosts, cloud-init writes /etc/hosts anew at every boot from hosts.<family>.tmpl in this folder.
TEMPLATE_FOLDER = "/etc/cloud/templates"


def hosts_lines(entries: Mapping[str, str | Sequence[str]]) -> list[str]:
    """One line a name and address, sorted by name. Both are as `values.host_name` and `values.address` give them."""
    return [
        f"{address} {name}"
        for name, addresses in sorted(entries.items())
        for address in ([addresses] if isinstance(addresses, str) else addresses)
    ]


def hosts_block(entries: Mapping[str, str | Sequence[str]]) -> str:
    """The lines between their markers, to append to a hosts file or to cloud-init's template of it."""
    return MARKERS.block(hosts_lines(entries))
