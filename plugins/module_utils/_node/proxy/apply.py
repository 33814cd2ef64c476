"""Gives every consumer on a node its proxy, or takes it away again."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..._core.errors import InputError
from ..._core.runner import Result, Task
from ..._core.write_back import refuse_masks
from ..._spec.bypass import bypasses
from ..._spec.readers.values import host_and_port
from .. import system
from ..files.edits import Edit, carry_out, changes_for, open_edit, settings_in
from ..files.tree import Tree
from ..files.write import FileChange
from ..guard import refuse_unless_named
from ..records import PendingRestarts
from . import conflicts
from .files import (
    CONSUMERS,
    DROP_IN_CONSUMERS,
    MARKERS,
    PACKAGE_MANAGERS,
    READS_PRIVATE_FILE,
    ProxyFile,
    private_files,
    with_those_for_the_login,
)
from .masking import masked_line
from .options import ProxySettings, read_settings
from .overriding_files import agent_leftovers, overrides, read_after

VERBATIM = ("files", "consumers", "no_proxy", "restart_services", "restart_installed", "restart_owed", "overridden_by")
_YUM_CONF = "/etc/yum.conf"
_UNIT_FOLDER = "/etc/systemd/"
# Cloud-config leaves this on RKE1 nodes, so that sudo keeps what /etc/environment sets. We only ever remove it.
_SUDOERS = ProxyFile("environment", "/etc/sudoers.d/drover-proxy", ())
_PASSWORD = re.compile(r"://[^/\s:]*:[^/\s]+@")
_OLD_PAM_LINE = 1023
_AGENT = "rancher-system-agent"


def ensure_proxy(task: Task) -> Result:
    present = task.params["state"] == "present"
    refuse_masks(task.params if present else {})
    settings = read_settings(task) if present else ProxySettings("", "", "")
    if task.params["consumers"] == []:
        raise InputError("consumers: The list is empty. Name at least one, or leave the option out for all.")
    tree = Tree(task.params["root"])
    with tree.locked():
        named = task.params["consumers"]
        consumers = (named or _usual_consumers(task, tree)) if present else []
        consumers = with_those_for_the_login(consumers, settings.http, settings.https)
        every = [*_files(tree, settings), *([] if present else [_SUDOERS])]
        considered = [file for file in every if present or file.consumer in (named or CONSUMERS)]
        wanted = [file for file in considered if file.consumer in consumers and file.lines and _applies(tree, file)]
        edits, services = _edits(task, tree, considered, wanted)
        _guard(task, edits.values(), settings)
        leftovers = [
            change
            for real, edit in edits.items()
            if _AGENT in services[real]
            for change in agent_leftovers(tree, edit.original.block, edit.block)
        ]
        services.update({change.file.real: [_AGENT] for change in leftovers})
        # Those first: only our block tells that they are ours.
        changes = [*leftovers, *changes_for(tree, edits.values())]
        restart = _with_new_settings(changes, services)
        installed = [name for name in restart if system.has_service(tree, name)]
        daemon_reload = any(change.file.path.startswith(_UNIT_FOLDER) for change in changes)
        pending = PendingRestarts(tree, task.check_mode)
        pending.add(installed, daemon_reload)
        result = carry_out(task, changes, masked_line)
    overridden = overrides(tree, wanted)
    task.warnings.extend(overridden.values())
    if any(len(line) >= _OLD_PAM_LINE for file in wanted if file.consumer == "environment" for line in file.lines):
        task.warnings.append(
            f"Older releases of pam_env cannot read a line of {_OLD_PAM_LINE} characters in /etc/environment. "
            "Shorten no_proxy with domains and ranges."
        )
    return {
        **result,
        "consumers": [name for name in CONSUMERS if name in consumers],
        "no_proxy": settings.no_proxy,
        "restart_services": restart,
        "restart_installed": installed,
        "restart_owed": sorted(pending.services),
        "daemon_reload": daemon_reload,
        "overridden_by": list(overridden),
    }


def _guard(task: Task, edits: Iterable[Edit], settings: ProxySettings) -> None:
    before = "\n".join(line for edit in edits for line in edit.original.block)
    after = f"{settings.http} {settings.https}"
    if before and not after.strip():
        refuse_unless_named(task, "proxy", "its proxy")
    elif _PASSWORD.search(before) and not _PASSWORD.search(after):
        refuse_unless_named(task, "proxy.password", "the proxy's login")


def _with_new_settings(changes: Collection[FileChange], services: Mapping[Path, list[str]]) -> list[str]:
    def differ(service: str) -> bool:
        its = [change for change in changes if service in services[change.file.real]]
        return _settings(change.file.text for change in its) != _settings(change.text for change in its)

    touched = dict.fromkeys(service for change in changes for service in services[change.file.real])
    return list(filter(differ, touched))


def _settings(texts: Iterable[str | None]) -> list[str]:
    """What a service makes of these files. A variable that moves from its drop-in to a private file stays the same."""
    return sorted(
        re.sub(r'^Environment="(\w+)=([^"]*)"$', lambda found: f'{found[1]}="{found[2].replace("%%", "%")}"', line)
        for text in texts
        for line in settings_in(text)
        if not READS_PRIVATE_FILE.match(line)
    )


def _usual_consumers(task: Task, tree: Tree) -> list[str]:
    managers = [PACKAGE_MANAGERS[family] for family in system.families(tree)]
    if not managers:
        # apt alone takes a file of our own, which is harmless whatever the tree becomes.
        managers = [] if system.os_release(tree) else ["apt"]
        served = "of the package managers only apt" if managers else "no package manager"
        task.warnings.append(
            f"{tree.root} is not recognisably of the Debian, RHEL or SUSE family, so {served} gets the proxy. "
            "Choose with the option consumers."
        )
    return [name for name in CONSUMERS if name in managers or name not in PACKAGE_MANAGERS.values()]


def _files(tree: Tree, settings: ProxySettings) -> Iterator[ProxyFile]:
    for file in private_files(settings.http, settings.https, settings.no_proxy, _mirrors(tree, settings.no_proxy)):
        yield file
        if file.consumer == "dnf":
            yield replace(file, path=_YUM_CONF)


def _applies(tree: Tree, file: ProxyFile) -> bool:
    """yum.conf is a link to dnf.conf from RHEL 8 on, and the only file before."""
    if file.consumer != "dnf" or tree.exists(file.path):
        return True
    return file.path != _YUM_CONF and not tree.exists(_YUM_CONF)


def _mirrors(tree: Tree, no_proxy: str) -> list[str]:
    """apt's sources that fall under a domain or range of no_proxy. Its timers get no environment to tell them."""
    paths = tree.files_in("/etc/apt/sources.list.d", ".list", ".sources")
    text = re.sub(r"#.*", "", "\n".join(map(tree.peek, ["/etc/apt/sources.list", *paths])))
    hosts = set()
    for url in re.findall(r"https?://[^\s/]+", text):
        with contextlib.suppress(InputError):
            hosts.add(host_and_port(url)[0])
    return sorted(host for host in hosts if bypasses(host, no_proxy, "go"))


def _edits(
    task: Task, tree: Tree, considered: Collection[ProxyFile], wanted: Collection[ProxyFile]
) -> tuple[dict[Path, Edit], dict[Path, list[str]]]:
    """One edit a real file, however many links lead to it; and the services that read each."""
    edits: dict[Path, Edit] = {}
    services: dict[Path, list[str]] = {}
    for ours in considered:
        for path in (ours.path, *read_after(tree, ours)):
            if ours not in wanted and MARKERS.stem not in _text_if_any(tree, path):
                continue
            real = tree.resolve(path)
            if real not in edits:
                edits[real] = open_edit(task, tree, path, MARKERS, conflicts.is_proxy_line)
            services.setdefault(real, []).extend([ours.service] if ours.service else [])
            if ours in wanted:
                _want(edits[real], ours, holds_block=path == ours.path)
    for edit in edits.values():
        if not edit.block:
            _keep_header(edit)
    return edits, services


def _text_if_any(tree: Tree, path: str) -> str:
    return (tree.read(path).text or "") if tree.is_file(path) else ""


def _want(edit: Edit, ours: ProxyFile, holds_block: bool) -> None:
    lines = edit.original.lines
    if holds_block and not edit.block:
        edit.block, edit.private = ours.lines, ours.private
        if ours.consumer == "dnf":
            _place_in_main(edit)
    if ours.consumer == "apt":
        names = {setting[0] for setting in conflicts.apt_settings(ours.lines)}
        edit.remainders = conflicts.in_apt(lines, names)
    elif ours.consumer == "dnf":
        edit.remainders = conflicts.in_dnf(lines)
    elif ours.consumer in DROP_IN_CONSUMERS and edit.file.path.endswith(".conf"):
        edit.remainders = conflicts.in_unit(lines)
    else:
        edit.remainders = conflicts.in_assignments(lines)


def _place_in_main(edit: Edit) -> None:
    lines, was_at = edit.original.lines, edit.original.block_at
    main = [index for index, section in enumerate(conflicts.sections(lines)) if section == "main"]
    if not main:
        edit.block = ("[main]", *edit.block)
    elif was_at is None or was_at - 1 not in main:
        edit.at = 1 + max(index for index in main if lines[index].strip())


def _keep_header(edit: Edit) -> None:
    """Settings that someone added below our block depend on the section that it opened."""
    lines, at, block = edit.original.lines, edit.original.block_at, edit.original.block
    header = block[0] if block and block[0].startswith("[") else ""
    if header and at is not None and conflicts.orphans_at(lines, at):
        above = conflicts.sections(lines[:at])
        if above[-1:] != [header.strip("[]")]:
            lines.insert(at, f"{header}\n")
            edit.remainders = {index + (index >= at): rest for index, rest in edit.remainders.items()}
