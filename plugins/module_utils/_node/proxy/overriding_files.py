"""Files of other people that win over our proxy settings: those that we edit, and those that we only report."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from ..._core.documents import dig
from ..files.managed_text import split_lines
from ..files.tree import Tree
from ..files.write import FileChange
from . import conflicts
from .files import DROP_IN_CONSUMERS, ProxyFile

_RKE2_INSTALLER = "/var/lib/rancher/rke2/system-agent-installer/rke2-sa.env"
AGENT_FILE = "/etc/systemd/system/rancher-system-agent.env"
# Their installers write these anew on every run, so an edit would not last.
_INSTALLER_FILES = {
    "rancher-system-agent": (AGENT_FILE,),
    "k3s": ("/etc/systemd/system/k3s.service.env",),
    "k3s-agent": ("/etc/systemd/system/k3s-agent.service.env",),
    **{
        name: (f"/usr/local/lib/systemd/system/{name}.env", f"/usr/lib/systemd/system/{name}.env", _RKE2_INSTALLER)
        for name in ("rke2-server", "rke2-agent")
    },
}
_DOCKER_CONFIG = "/etc/docker/daemon.json"
_APT_DETECTION = re.compile(r"acquire::https?::proxy-?auto-?detect")


def read_after(tree: Tree, ours: ProxyFile) -> list[str]:
    """The files that the consumer reads after ours."""
    paths = []
    if ours.consumer == "apt":
        paths = [path for path in _apt_files(tree, ours) if path > ours.path or dirname(path) != dirname(ours.path)]
    elif ours.consumer in DROP_IN_CONSUMERS:
        paths = [path for path in tree.files_in(dirname(ours.path), ".conf") if path > ours.path]
        # An EnvironmentFile wins over Environment, and distributions' units name these.
        paths += [f"/etc/default/{ours.service}", f"/etc/sysconfig/{ours.service}"]
    elif ours.service:
        paths = [f"/etc/sysconfig/{ours.service}"]
    return list(filter(tree.is_file, paths))


def _apt_files(tree: Tree, ours: ProxyFile) -> list[str]:
    parts = tree.files_in(dirname(ours.path))
    read = [path for path in parts if re.fullmatch(r"[\w:-]+|[\w:-][\w:.-]*\.conf", basename(path), re.ASCII)]
    return [*read, "/etc/apt/apt.conf"]


def agent_leftovers(tree: Tree, before: Sequence[str], after: Sequence[str]) -> list[FileChange]:
    """Takes what leaves our block out of the agent's own file too, if that holds the same proxy.

    Rancher's reinstall copies each variable that the cluster no longer sets from there, so nothing else ever would.
    """
    old, new = (
        {name.upper(): value for name, value in conflicts.assigned_values(side).items()} for side in (before, after)
    )
    dropped = set(old) - set(new)
    if not dropped or not tree.is_file(AGENT_FILE):
        return []
    file = tree.read(AGENT_FILE)
    lines = split_lines(file.text or "")
    if not any(
        name.upper() in dropped - {"NO_PROXY"} and value == old[name.upper()]
        for name, value in conflicts.assigned_values(lines).items()
    ):
        return []
    kept = [line for line in lines if line.partition("=")[0].upper() not in dropped]
    return [FileChange(file, "".join(kept), file.mode or 0o600)]


def overrides(tree: Tree, files: Sequence[ProxyFile]) -> dict[str, str]:
    """By path, a warning for each file that still wins with another value."""
    return {path: warning for file in files for path, warning in _overrides(tree, file)}


def _overrides(tree: Tree, ours: ProxyFile) -> Iterator[tuple[str, str]]:
    wanted = conflicts.assigned_values(ours.lines)
    for path in _INSTALLER_FILES.get(ours.service, ()):
        found = conflicts.assigned_values(split_lines(tree.peek(path)))
        if names := [name for name, value in found.items() if wanted.get(name, value) != value]:
            fix = "Change the cluster's agentEnvVars, or run that installer again with the new values."
            yield path, f"{path} sets another {', '.join(names)}, and wins. An installer writes it. {fix}"
    if ours.consumer == "docker" and _docker_has_proxies(tree):
        yield _DOCKER_CONFIG, f"The proxies in {_DOCKER_CONFIG} win over Docker's environment. Remove them there."
    for path in _apt_files(tree, ours) if ours.consumer == "apt" else ():
        settings = conflicts.apt_settings(split_lines(tree.peek(path)))
        if any(_APT_DETECTION.fullmatch(setting[0]) for setting in settings):
            yield path, f"{path} has apt ask a program for its proxy, and the answer wins. Remove Proxy-Auto-Detect."


def _docker_has_proxies(tree: Tree) -> bool:
    try:
        return bool(dig(json.loads(tree.peek(_DOCKER_CONFIG)), "proxies"))
    except ValueError:
        return False
