"""A Docker that RKE1 supports: installed, running with its proxy, and open to the user who logs in."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from typing import Any

from ..._core.errors import DroverError, InputError, naming
from ..._core.masking import MASK
from ..._core.runner import Result, Task
from ..._spec.readers import values
from ..proxy.files import PROFILE
from ..system import DEBIAN, RHEL, SUSE
from . import restarts, units
from .host import ManagedHost, opened, read_each

INSTALL_URL = "https://releases.rancher.com/install-docker"
# Each release of Docker, and the first Kubernetes 1.x for which RKE accepts it (its K8sVersionDockerInfo).
_ACCEPTED_FROM = {
    **dict.fromkeys(("18.06", "18.09", "19.03", "20.10"), 9),
    **dict.fromkeys(("23.0", "24.0"), 23),
    "25.0": 25,
    **dict.fromkeys(("26.0", "26.1", "27.0", "27.1", "27.2"), 27),
}
_PACKAGES = ("docker-ce", "docker.io", "docker")
_GROUP = "docker"
_ADDED = "docker_users"
_UNFINISHED = "docker_installing"
_INSTALL_SECONDS = "1200"
# The proxy comes from the file, so its password is in no command line.
_WITH_PROXY = ("sh", "-c", '[ ! -r "$0" ] || . "$0"; exec "$@"', PROFILE)
_user = values.matching(r"[A-Za-z_][\w.@\\-]{0,255}", "this is not a Linux user name")
_release = values.matching(r"[0-9]{1,2}\.[0-9]{1,2}", "a release of Docker is written like '27.2', in quotes")


def supported(kubernetes_version: str) -> list[str]:
    """Oldest first. Without a version, those of the last Kubernetes releases that RKE1 got."""
    minor = int(kubernetes_version.split(".")[1]) if kubernetes_version else max(_ACCEPTED_FROM.values())
    return [release for release, first in _ACCEPTED_FROM.items() if first <= minor]


def ensure_docker(task: Task) -> Result:
    params = task.params
    users = [user for user in read_each("users", filter(None, params["users"]), _user) if user != "root"]
    if isinstance(params["version"], float):
        raise InputError("version: YAML read this as a number, which cannot tell 20.10 from 20.1. Put it in quotes.")
    kubernetes = _optional(task, "kubernetes_version", values.kubernetes_version)
    chosen, url = _optional(task, "version", _release), _optional(task, "install_url", values.url)
    releases = [chosen] if chosen else supported(kubernetes)
    if not releases:
        raise InputError(f"kubernetes_version: No Docker is known for {kubernetes}. Name one with the option version.")
    with opened(task) as host:
        if not host.live:
            if host.present:
                host.warn(f"Docker is installed and started only on a running host, not under {host.tree.root}.")
            return host.result(version="")
        if host.present:
            for user in users:
                if not host.ask("id", "-u", user):
                    raise InputError(f"users: There is no user {user} on the node.")
            _ensure_engine(host, releases, url or INSTALL_URL)
        _ensure_users(host, users if host.present else [])
        version = _installed(host)
        if host.present and version and _release_of(version) not in releases:
            host.warn(
                f"Docker {version} is installed and stays, but it is not among the releases known to suit this "
                f"cluster: {', '.join(releases)}. If the node does not come up, replace it with {releases[-1]}."
            )
        return host.result(version=version)


def _optional(task: Task, option: str, reader: Callable[[Any], str]) -> str:
    with naming(f"{option}:"):
        return "" if values.is_blank(task.params[option]) else reader(task.params[option])


def _installed(host: ManagedHost) -> str:
    """By the daemon: the program `docker` may be Podman's."""
    found = re.search(r"version (\d[^\s,]*)", host.ask("dockerd", "--version"))
    return found[1] if found else ""


def _release_of(version: str) -> str:
    return ".".join(version.rpartition(":")[2].split(".")[:2])


def _ensure_engine(host: ManagedHost, releases: list[str], url: str) -> None:
    if not host.systemd:
        raise DroverError("Docker cannot be started: systemd does not run on this host.")
    restarts.reload_units(host)
    if not _installed(host) or host.state.get(_UNFINISHED):
        host.machine.require_installable("docker")
        if not host.does(f"install Docker, {releases[-1]} at the newest"):
            return
        host.state.put(_UNFINISHED, True)
        _install(host, releases, url)
        host.state.put(_UNFINISHED, False)
    now = units.status(host, "docker.service")
    if not now.enabled:
        host.run("systemctl", "enable", "docker.service")
    if not now.running:
        host.run("timeout", "300", "systemctl", "start", "docker.service")
    # Docker needs its proxy to pull the agent, and with no container a restart disturbs nobody.
    elif restarts.is_due(host, "docker") and not restarts.containers(host):
        restarts.restart(host, "docker")


def _install(host: ManagedHost, releases: list[str], url: str) -> None:
    family = host.family
    offers = [(name, version) for name, version in _offers(host) if _release_of(version) in releases]
    if not offers:
        _run_installer(host, f"{url.rstrip('/')}/{releases[-1]}.sh")
    else:
        name, version = max(offers, key=lambda offer: [int(n) for n in re.findall(r"\d+", offer[1].rpartition(":")[2])])
        names = ["docker-ce-cli", name] if name == "docker-ce" else [name]
        for each in names:
            # The client's RPM has another epoch than the daemon's.
            host.machine.install(f"{each}-{version.rpartition(':')[2]}" if family == RHEL else f"{each}={version}")
    if not _installed(host):
        raise DroverError("Docker's installation ended without an error, but there is no dockerd.")
    if family == DEBIAN:  # an unattended upgrade would restart Docker, and may bring a release that RKE1 cannot use
        listing = host.ask("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n", "docker*")
        if held := re.findall(r"^installed (docker-ce|docker-ce-cli|docker\.io)$", listing, re.MULTILINE):
            host.machine.run("apt-mark", "hold", *held)


def _offers(host: ManagedHost) -> list[tuple[str, str]]:
    """Each package and version of Docker in the host's own repositories."""
    names = "|".join(map(re.escape, _PACKAGES))
    if host.family == DEBIAN:
        host.machine.attempt("apt-get", "-q", "update")
        listing, row = host.ask("apt-cache", "madison", *_PACKAGES), rf"^ *({names}) \| *(\S+) \|.* Packages$"
    elif host.family == SUSE:
        listing = host.ask(
            "zypper", "--non-interactive", "search", "--details", "--match-exact", "-t", "package", *_PACKAGES
        )
        row = rf"^[^|\n]*\| ({names}) +\| package +\| (\S+)"
    else:
        listing, row = host.ask("dnf", "-q", "list", "--showduplicates", "docker-ce"), rf"^({names})\.\w+\s+(\S+)"
    return re.findall(row, listing, re.MULTILINE)


def _run_installer(host: ManagedHost, url: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = f"{folder}/install-docker.sh"
        fetched, output = host.machine.attempt(*_WITH_PROXY, "curl", "-fsSL", "--max-time", "120", "-o", script, url)
        if not fetched:
            raise DroverError(
                f"The node's repositories hold no suitable Docker, and {url} cannot be fetched: {output[-300:]} "
                "Allow it at the proxy, add a repository that has Docker, or set install_url to a mirror."
            )
        succeeded, output = host.machine.attempt(*_WITH_PROXY, "timeout", _INSTALL_SECONDS, "sh", script)
        if not succeeded:
            shown = re.sub(r"://[^/\s]*@", f"://{MASK}@", output)[-1000:]
            raise DroverError(f"{url} failed, or took over {_INSTALL_SECONDS} seconds: {shown}")


def _ensure_users(host: ManagedHost, users: list[str]) -> None:
    """Only `absent` takes a user out: the next run may well be another operator's."""
    added = host.state.get(_ADDED, [])
    for user in users:
        if _GROUP not in host.ask("id", "-Gn", user).split():
            added = sorted({*added, user})
            host.state.put(_ADDED, added)
            host.run("gpasswd", "--add", user, _GROUP)
    if not host.present:
        for user in added:
            if _GROUP in host.ask("id", "-Gn", user).split():
                host.run("gpasswd", "--delete", user, _GROUP)
        host.state.put(_ADDED, [])
