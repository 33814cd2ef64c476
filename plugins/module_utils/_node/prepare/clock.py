"""Time sync, through the daemon that the host already has."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import dirname

from .. import system
from ..files.edits import changes_for, settings_differ
from ..files.markers import Markers
from ..files.write import FileChange
from ..guard import refuse_unless_named
from . import restarts, units
from .host import ManagedHost

MARKERS = Markers("time")
_PART = "time"
_TIMESYNCD = "systemd-timesyncd"
_DROP_IN = "/etc/systemd/timesyncd.conf.d/zz-drover.conf"
_SOURCE = re.compile(r"\s*(?:server|pool)\s+(\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class Daemon:
    service: str
    configs: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()


_CHRONY = (
    ("/etc/chrony/chrony.conf", "/etc/chrony.conf"),
    ("/etc/chrony/conf.d", "/etc/chrony/sources.d", "/etc/chrony.d"),
)
_NTPD = ("/etc/ntpsec/ntp.conf", "/etc/ntp.conf")
# Debian's chronyd.service and ntpd.service are aliases, so the real names come first.
_DAEMONS = (
    *(Daemon(name, *_CHRONY) for name in ("chrony", "chronyd")),
    *(Daemon(name, _NTPD) for name in ("ntpsec", "ntp", "ntpd")),
    Daemon(_TIMESYNCD),
)


def ensure_clock(host: ManagedHost, given: Sequence[str]) -> None:
    servers = sorted(set(given)) if host.present else []
    daemon = _choose(host)
    if daemon is None and servers and host.live:
        host.install("chrony")
        daemon = _choose(host)
    if daemon is None:
        if host.present and not (servers and host.live):
            host.warn(
                "Neither chrony, ntpd nor systemd-timesyncd is there to keep the time. Name NTP servers or install one."
            )
        return
    changes = _timesyncd(host, servers) if daemon.service == _TIMESYNCD else _sources(host, daemon, servers)
    if any(map(settings_differ, changes)):
        if not servers:
            refuse_unless_named(host.task, "guest.ntp", "its time servers")
        host.note_restarts([daemon.service])
    host.write(changes)
    if not host.present:
        units.restore(host, _PART)
    restarts.restart_unless_member(host, daemon.service)
    if host.present and not host.in_container:
        units.switch(host, _PART, f"{daemon.service}.service", on=True, may_stop=True)


def _choose(host: ManagedHost) -> Daemon | None:
    installed = [daemon for daemon in _DAEMONS if system.has_service(host.tree, daemon.service)]
    found = [(units.status(host, f"{daemon.service}.service"), daemon) for daemon in installed]
    usable = [(now, daemon) for now, daemon in found if not now.masked]
    return min(usable, key=lambda pair: (not pair[0].running, not pair[0].enabled))[1] if usable else None


def _sources(host: ManagedHost, daemon: Daemon, servers: Sequence[str]) -> list[FileChange]:
    """Other servers are set aside: they could outvote the site's. A line for a wanted server keeps its options."""
    main = next(filter(host.tree.is_file, daemon.configs), None)
    if main is None:
        if servers:
            host.warn(f"{daemon.service} has no {' or '.join(daemon.configs)}, so it did not get the NTP servers.")
        return []
    parts = [path for folder in daemon.folders for path in host.tree.files_in(folder, ".conf", ".sources")]
    edits = host.edits([main, *parts], MARKERS, _SOURCE.match)
    named = set()
    for edit in edits if servers else ():
        sources = {
            index: found[1].lower() for index, line in enumerate(edit.original.lines) if (found := _SOURCE.match(line))
        }
        # ntpd names its reference clocks as 127.127.t.u.
        edit.remainders = {
            index: "" for index, name in sources.items() if name not in servers and not name.startswith("127.127.")
        }
        named |= set(sources.values())
    edits[0].block = [f"server {server} iburst" for server in servers if server not in named]
    return changes_for(host.tree, edits)


def _timesyncd(host: ManagedHost, servers: Sequence[str]) -> list[FileChange]:
    others = [path for path in host.tree.files_in(dirname(_DROP_IN), ".conf") if path != _DROP_IN]
    configured: set[str] = set()
    for path in ("/etc/systemd/timesyncd.conf", *others):
        for value in re.findall(r"^[ \t]*NTP[ \t]*=(.*)", host.tree.peek(path), re.MULTILINE):
            configured = configured | set(value.split()) if value.strip() else set()
    text = MARKERS.block(["[Time]", "NTP=", f"NTP={' '.join(servers)}"])
    return host.whole_files({_DROP_IN: text if servers and configured != set(servers) else None})
