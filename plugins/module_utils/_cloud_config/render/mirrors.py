"""Package mirrors that fall under no_proxy. cloud-init starts apt and dnf without that variable."""

from __future__ import annotations

import json
import re
import shlex
from typing import Any

from ..._core.documents import Document
from ..._core.errors import InputError
from ..._spec.bypass import bypasses
from ..._spec.readers.values import host_and_port
from ..own.config import own_files

_FOLDER = "/usr/local/sbin"
_RUNCMD_HAS_RUN = "/var/lib/cloud/instance/sem/config_scripts_user"
_MARK = "# drover.rancher: no_proxy for cloud-init"

STOP_PASSING_NO_PROXY = f"""\
for file in {_FOLDER}/apt-get {_FOLDER}/dnf {_FOLDER}/yum; do
  if grep -qsxF '{_MARK}' "$file"; then rm -f "$file"; fi
done
"""


def apt_mirrors(own: Document, no_proxy: str) -> list[str]:
    """The hosts to reach directly, of those that the user's cloud-config gives apt."""
    files = own_files(own)
    sources = [file.get("content") for file in files if str(file.get("path")).startswith("/etc/apt/sources.list")]
    settings = [value for key, value in own.items() if key == "apt" or key.startswith("apt_")]
    return sorted(host for host in _hosts([settings, sources]) if bypasses(host, no_proxy, "go"))


def direct_repositories(own: Document, no_proxy: str) -> Document:
    """What to add to the user's yum_repos. dnf knows no exception by host, but one for a whole repository."""
    repositories = own.get("yum_repos")
    return {
        name: {"proxy": "_none_"}
        for name, settings in (repositories.items() if isinstance(repositories, dict) else ())
        if isinstance(settings, dict) and _is_direct({key.lower(): settings[key] for key in settings}, no_proxy)
    }


def _is_direct(repository: Document, no_proxy: str) -> bool:
    hosts = _hosts([repository.get(key) for key in ("baseurl", "mirrorlist", "metalink")])
    return "proxy" not in repository and bool(hosts) and all(bypasses(host, no_proxy, "go") for host in hosts)


def _hosts(settings: Any) -> set[str]:
    hosts = set()
    for url in re.findall(r'https?://[^\s/"\\]+', json.dumps(settings)):
        try:
            hosts.add(host_and_port(url)[0])
        except InputError:  # such as a name with a variable in it
            continue
    return hosts


def pass_no_proxy(no_proxy: str, *, apt: bool) -> str:
    """For the sources that the template has. Until our runcmd, each package manager starts with no_proxy set."""
    lines = ("#!/bin/sh", _MARK, f"export no_proxy={shlex.quote(no_proxy)}")
    return f"""\
for tool in {"apt-get " if apt else ""}dnf yum; do
  real=$(command -v $tool) && [ ! -e {_FOLDER}/$tool ] && [ ! -e {_RUNCMD_HAS_RUN} ] || continue
  printf '%s\\n' {shlex.join(lines)} "exec $real \\"\\$@\\"" > {_FOLDER}/$tool
  chmod 755 {_FOLDER}/$tool
done
"""
