"""The cloud-config of a cluster's nodes. Everything here is a pure function of the Spec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..._core.documents import Document, dig
from ..._core.errors import InputError, refuse_on_error
from ..._spec.model import Endpoints, Spec
from ..dump import dump
from ..own.config import own_files, own_settings
from .assemble import assemble
from .findings import guest_findings
from .proxy import has_login

# What reaches out at first boot. A change of verdict changes the rendered text and so replaces VMs: these lists stay.
_DOWNLOADING_KEYS = (
    *("packages", "package_update", "package_upgrade", "apt_update", "apt_upgrade", "drivers", "snap", "lxd"),
    *("ansible", "chef", "puppet", "salt_minion", "mcollective", "landscape", "wireguard", "fan", "phone_home"),
    *("ubuntu_pro", "ubuntu_advantage", "rh_subscription", "spacewalk", "ssh_import_id"),
)
_DOWNLOAD = re.compile(
    r"\b(https?|ftp)://|(?<![\w.-])(curl|wget|apt|apt-get|aptitude|add-apt-repository|dnf|microdnf|yum|zypper|snap"
    r"|transactional-update|SUSEConnect|subscription-manager|pip[0-9]?|pipx|npm|gem|git|helm|docker +(pull|run)|podman"
    r"|ansible-pull|ansible-galaxy|ssh-import-id)(?![\w./-])"
)


def render(spec: Spec, endpoints: Endpoints, *, login: bool = True) -> str:
    """Equal `guest_inputs` give equal text but for the extras. `login` is the proxy's. Raises Refused."""
    refuse_on_error(guest_findings(spec))
    return dump(assemble(spec, endpoints, own_settings(spec.guest), login=login).merged())


def first_boot_needs_login(spec: Spec) -> bool:
    """Whether the cloud-config must hold the proxy's login, which otherwise reaches the node from Rancher."""
    if spec.guest.proxy_login != "auto":
        return spec.guest.proxy_login == "always"
    if not has_login(spec):
        return False
    try:
        return spec.distribution.docker or _downloads(own_settings(spec.guest))
    except InputError:
        return True  # guest_findings reports it, and render refuses


def _downloads(own: Document) -> bool:
    if any(own.get(key) for key in _DOWNLOADING_KEYS) or dig(own, "apt", "sources") or dig(own, "ntp", "ntp_client"):
        return True
    commands = " ".join(_words([own.get("bootcmd"), own.get("runcmd")]))
    return bool(_DOWNLOAD.search(commands)) or any(_file_downloads(file, commands) for file in own_files(own))


def _file_downloads(file: Document, commands: str) -> bool:
    path = str(file.get("path"))
    name = path.rpartition("/")[2].partition(".")[0]
    is_run = path.startswith("/var/lib/cloud/scripts/") or bool(name and name in commands)
    # What an encoded script does cannot be seen, so it is taken to download.
    return bool(file.get("source") or (is_run and (file.get("encoding") or _DOWNLOAD.search(str(file.get("content"))))))


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif value is not None:
        yield str(value)
