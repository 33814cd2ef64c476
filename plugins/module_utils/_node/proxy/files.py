"""Where each consumer on a node looks for its proxy, and what it must find; the same from cloud-config and node_proxy.

The URLs are as `ProxyUrl.url` spells them and NO_PROXY holds only portable entries, so no value needs escaping
except for systemd's %.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ..files.markers import Markers, Undo
from ..system import DEBIAN, RHEL, SUSE

MARKERS = Markers("proxy")

PACKAGE_MANAGERS = {DEBIAN: "apt", RHEL: "dnf", SUSE: "sysconfig"}
SERVICES = {
    "docker": ("docker",),
    "containerd": ("containerd",),
    "rke2": ("rke2-server", "rke2-agent"),
    "k3s": ("k3s", "k3s-agent"),
    "rancher-system-agent": ("rancher-system-agent",),
}
CONSUMERS = ("environment", "profile", "curl", *PACKAGE_MANAGERS.values(), *SERVICES)
DROP_IN_CONSUMERS = ("docker", "containerd")
PROFILE = "/etc/profile.d/zz-drover-proxy.sh"
READS_PRIVATE_FILE = re.compile(r"EnvironmentFile=-/etc/systemd/system/\w+\.service\.d/http-proxy\.env$")
# Every user reads these. Root's programs get the login from the others.
_COMPLETED_BY = {"environment": ("profile", "curl"), "sysconfig": ("curl",)}


@dataclass(frozen=True)
class ProxyFile:
    consumer: str
    path: str
    lines: tuple[str, ...]
    # The system ships this file: append `content` to it (for dnf, within [main]) and never replace it.
    shared: bool = False
    # It holds a password, and its consumer reads it as root.
    private: bool = False
    service: str = ""

    @property
    def mode(self) -> int:
        return 0o600 if self.private else 0o644

    @property
    def content(self) -> str:
        """The lines between their markers: the whole of a new file, or what to append to a shared one."""
        undo = Undo(created=not self.shared, folders=int(self.consumer in DROP_IN_CONSUMERS))
        return MARKERS.block(self.lines, undo)


def proxy_variables(http: str, https: str, no_proxy: str) -> dict[str, str]:
    """Both letter cases, because clients differ in which they read and which wins."""
    upper = {"HTTP_PROXY": http, "HTTPS_PROXY": https, "NO_PROXY": no_proxy}
    both = {**upper, **{name.lower(): value for name, value in upper.items()}}
    return {name: value for name, value in both.items() if value}


def proxy_files(http: str, https: str, no_proxy: str, mirrors: Iterable[str] = ()) -> list[ProxyFile]:
    """The files of every consumer of every family. `mirrors` are further hosts that apt must reach directly."""
    variables = proxy_variables(http, https, no_proxy)
    assignments = tuple(f'{name}="{value}"' for name, value in variables.items())
    drop_in = ("[Service]", *(f'Environment="{name}={value.replace("%", "%%")}"' for name, value in variables.items()))
    sysconfig = ('PROXY_ENABLED="yes"', f'HTTP_PROXY="{http}"', f'HTTPS_PROXY="{https}"', f'NO_PROXY="{no_proxy}"')
    secret = bool(_login(http, https))
    apt = _apt_lines(http, https, [*no_proxy.split(","), *mirrors])
    files = [
        ProxyFile("environment", "/etc/environment", assignments, shared=True),
        # Named to be read last: other scripts there are programs, and not safe to edit.
        ProxyFile("profile", PROFILE, tuple(f"export {line}" for line in assignments)),
        ProxyFile("apt", "/etc/apt/apt.conf.d/95drover-proxy", apt, private=secret),
        # dnf has one proxy for both schemes, and most repositories are https.
        ProxyFile("dnf", "/etc/dnf/dnf.conf", (f"proxy={https or http}",), shared=True, private=secret),
        # Every user's login shell reads this one on SUSE.
        ProxyFile("sysconfig", "/etc/sysconfig/proxy", sysconfig, shared=True),
    ]
    for consumer, services in SERVICES.items():
        for service in services:
            if consumer in DROP_IN_CONSUMERS:
                path, lines = f"/etc/systemd/system/{service}.service.d/http-proxy.conf", drop_in
            else:
                path, lines = f"/etc/default/{service}", assignments
            files.append(ProxyFile(consumer, path, lines, private=secret, service=service))
    return files


def _apt_lines(http: str, https: str, entries: Iterable[str]) -> tuple[str, ...]:
    # apt looks DIRECT up by the exact host name: a range or a .suffix has no such form.
    hosts = dict.fromkeys(entry for entry in entries if entry and "/" not in entry and not entry.startswith("."))
    proxies = {scheme: url for scheme, url in (("http", http), ("https", https)) if url}
    return (
        *(f'Acquire::{scheme}::Proxy "{url}";' for scheme, url in proxies.items()),
        *(f'Acquire::{scheme}::Proxy::{host} "DIRECT";' for host in hosts for scheme in proxies),
    )


def without_login(text: str) -> str:
    return re.sub(r"://[^/@]*@", "://", text)


def with_those_for_the_login(consumers: Collection[str], http: str, https: str) -> list[str]:
    more = (other for name in consumers for other in _COMPLETED_BY.get(name, ()))
    return [*consumers, *(more if _login(http, https) else ())]


def private_files(http: str, https: str, no_proxy: str, mirrors: Iterable[str]) -> Iterator[ProxyFile]:
    """As node_proxy writes them: with a password only where root alone reads it. One without lines is not needed."""
    login, files = _login(http, https), proxy_files(http, https, no_proxy, mirrors)
    assignments = next(file.lines for file in files if file.consumer == "environment")
    for file in files:
        if file.consumer in DROP_IN_CONSUMERS:
            # `systemctl show` tells any user a unit's Environment, but not what is in its EnvironmentFile.
            path = file.path.removesuffix(".conf") + ".env"
            yield replace(file, path=path, lines=assignments if login else ())
            yield replace(file, lines=("[Service]", f"EnvironmentFile=-{path}")) if login else file
        elif login and file.consumer in _COMPLETED_BY:
            yield replace(file, lines=tuple(map(without_login, file.lines)))
        else:
            yield replace(file, private=bool(login))
    yield ProxyFile("curl", "/root/.curlrc", _curl_lines(login) if login else (), private=True)


def _curl_lines(login: str) -> tuple[str, ...]:
    """curl unescapes the login once. zypper does so twice, and knows only the option's long name."""
    if re.search("%25[0-9A-Fa-f]{2}", login):
        return f'proxy-user = "{login.replace("%25", "%2525")}"', f'-U "{login}"'
    return (f'proxy-user = "{login}"',)


def _login(http: str, https: str) -> str:
    return next((parts.netloc.rpartition("@")[0] for parts in map(urlsplit, (https, http)) if parts.password), "")
