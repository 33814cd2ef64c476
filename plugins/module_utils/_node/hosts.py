"""Keeps names in a node's hosts file, and in cloud-init's template of it where that would erase them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from posixpath import basename, dirname
from typing import Any

from .._core.errors import InputError
from .._core.runner import Result, Task
from .._spec.readers import values
from . import hosts_file, system
from .files.edits import Edit, carry_out, changes_for, open_edit, settings_differ
from .files.tree import Tree
from .guard import refuse_unless_named
from .hosts_file import MARKERS
from .records import PendingRestarts
from .system import DEBIAN, RHEL, SUSE

MAX_ENTRIES = 10_000
Entries = dict[str, list[str]]

_TEMPLATE_NAMES = {DEBIAN: "debian", RHEL: "redhat", SUSE: "suse"}
_GENERATED = "configured 'manage_etc_hosts' as True"
_MANAGE = re.compile(r"""^manage_etc_hosts:[ \t]*["']?(\w+)""", re.MULTILINE)
# The C library, Go and systemd-resolved notice a new hosts file by themselves.
_READ_AT_START = ("dnsmasq",)


def ensure_hosts(task: Task) -> Result:
    present = task.params["state"] == "present"
    given = task.params["entries"]
    listed = None if given is None else _read_entries(given, present)
    tree, path = _locate(task.params["root"], task.params["path"])
    with tree.locked():
        hosts = open_edit(task, tree, path, MARKERS, hosts_file.is_entry)
        earlier = hosts_file.entries_of(hosts.original.block)
        if present:
            entries = {**({} if task.params["exclusive"] else earlier), **(listed or {})}
        else:
            entries = {} if listed is None else {name: earlier[name] for name in earlier if name not in listed}
        if earlier and not entries:
            refuse_unless_named(task, "hosts", "its hosts entries")
        _want(hosts, entries)
        templates = _templates(task, tree, hosts, entries) if path == hosts_file.PATH else []
        if entries and path != hosts_file.PATH and _GENERATED in hosts.original.text:
            task.warnings.append(
                f"cloud-init writes {path} anew at every boot (manage_etc_hosts), so the entries will be lost. "
                "Give root instead of path, and its template gets them too."
            )
        changes = changes_for(tree, [hosts, *templates])
        stale = path == hosts_file.PATH and any(each.file is hosts.file and settings_differ(each) for each in changes)
        restart = [name for name in _READ_AT_START if stale and system.has_service(tree, name)]
        PendingRestarts(tree, task.check_mode).add(restart)
        result = carry_out(task, changes)
    return {
        **result,
        "removed": [name for name in earlier if name not in entries],
        "restart_services": restart,
        "daemon_reload": False,
    }


def _read_entries(given: Mapping[Any, Any], with_addresses: bool) -> Entries:
    if len(given) > MAX_ENTRIES:
        raise InputError(f"entries: There are more than {MAX_ENTRIES}. Use DNS for so many names.")
    entries: Entries = {}
    faults = []
    for key, value in given.items():
        try:
            if values.is_address(str(key).strip()):
                raise InputError("The name comes first, as in rancher.example.com: 172.16.1.245.")
            name = values.host_name(key)
            addresses = _read_addresses(name, value) if with_addresses else []
            if entries.setdefault(name, addresses) != addresses:
                raise InputError("The name is listed twice with different addresses; letter case does not count.")
        except InputError as error:
            faults.append(f"entries[{values.quoted(key)}]: {error}")
    if faults:
        raise InputError("\n".join(faults[:20]))
    return entries


def _read_addresses(name: str, value: Any) -> list[str]:
    addresses = list(dict.fromkeys(map(values.address, value if isinstance(value, list) else [value])))
    if not addresses:
        raise InputError("The name has no address.")
    if name == "localhost" and not all(map(hosts_file.is_loopback, addresses)):
        raise InputError("localhost must stay a loopback address.")
    return addresses


def _locate(root: str, path: str) -> tuple[Tree, str]:
    if not path.startswith("/"):
        raise InputError(f"path: {path!r} must be absolute.")
    tree, path = Tree(root), os.path.normpath(path)
    if path != hosts_file.PATH and not tree.exists(dirname(path)):
        raise InputError(f"path: The folder {dirname(path)} does not exist.")
    return tree, path


def _want(edit: Edit, entries: Entries) -> None:
    lines = edit.original.lines
    if entries and len(lines) == 1 and "\r" in lines[0].strip():
        raise InputError(f"The lines of {edit.file.path} end in a bare CR, so resolvers read them as one. Use LF.")
    edit.remainders, missing = hosts_file.reconcile(lines, entries)
    # A name stays in the block while lines are set aside for it, or the next run would not know why they are.
    known = hosts_file.entries_of(edit.original.block)
    contested = {word.lower().removesuffix(".") for index in edit.remainders for word in _words(edit, index)}
    edit.block = hosts_file.hosts_lines(
        {name: entries[name] for name in entries if missing[name] or name in known or name in contested}
    )


def _words(edit: Edit, index: int) -> list[str]:
    return edit.original.lines[index].partition("#")[0].split()


def _templates(task: Task, tree: Tree, hosts: Edit, entries: Entries) -> list[Edit]:
    regenerated = _is_regenerated(tree, hosts)
    ours = [f"hosts.{_TEMPLATE_NAMES[family]}.tmpl" for family in system.families(tree) or _TEMPLATE_NAMES]
    edits = {}
    for path in tree.files_in(hosts_file.TEMPLATE_FOLDER):
        name = basename(path)
        in_use = regenerated and name in ours
        if in_use or (re.fullmatch(r"hosts\.\w+\.tmpl", name) and f"# BEGIN {MARKERS.name}" in tree.peek(path)):
            edit = open_edit(task, tree, path, MARKERS, hosts_file.is_entry)
            _want(edit, entries)
            edits[edit.file.real] = edit
    if regenerated and entries:
        task.warnings.extend(_boot_warnings(hosts, entries, has_template=bool(edits)))
    return list(edits.values())


def _is_regenerated(tree: Tree, hosts: Edit) -> bool:
    parts = tree.files_in("/etc/cloud/cloud.cfg.d", ".cfg")
    configs = ["/etc/cloud/cloud.cfg", *parts, "/var/lib/cloud/instance/cloud-config.txt"]
    settings = [value.lower() for path in configs for value in _MANAGE.findall(tree.peek(path))]
    return _GENERATED in hosts.original.text or any(
        value in ("true", "yes", "on", "1", "template") for value in settings[-1:]
    )


def _boot_warnings(hosts: Edit, entries: Entries, has_template: bool) -> list[str]:
    cause = "cloud-init writes /etc/hosts anew at every boot (manage_etc_hosts)"
    if not has_template:
        return [f"{cause}, and {hosts_file.TEMPLATE_FOLDER} has no template for this system. The entries will be lost."]
    lines = [_words(hosts, index) for index in hosts.remainders]
    own = {word for words in lines if hosts_file.is_loopback(words[0]) for word in words if word.lower() in entries}
    if own:
        return [f"{cause}, and its loopback line for the node's own name wins then: {', '.join(sorted(own))}."]
    return []
