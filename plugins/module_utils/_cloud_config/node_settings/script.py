"""One script that brings a node to the cluster's hosts, CAs, proxy, SSH keys and time servers.

It writes what the role `node` would, between the same markers, and takes out what has left the file.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from ..._core.documents import Document, dig
from ..._node import hosts_file
from ..._node.files.markers import Markers, Undo
from ..._node.proxy.files import MARKERS as PROXY
from ..._node.proxy.files import PACKAGE_MANAGERS, ProxyFile, private_files, proxy_variables
from ..._spec.distributions import RKE2
from ..._spec.model import Spec
from ..own.config import own_settings
from ..own.normalise import normalised
from ..render import mirrors
from ..render.cloud_init import sets_apt_proxy, with_ssh_access
from ..shell import with_input
from .functions import FOLDER, FUNCTIONS

CLONED = f"{FOLDER}/cloned"  # lies on those own nodes whose VM we cloned

_KEYS, _TIME = Markers("keys"), Markers("time")
_KEY = re.compile(r"(?<= )AAAA[A-Za-z0-9+/]+=*")
_SYSTEM = ("environment", "profile", "curl", *PACKAGE_MANAGERS.values())
_ONLY_WITH = {"apt": "/etc/apt", "dnf": "/etc/dnf/dnf.conf", "sysconfig": "/etc/zypp"}
_AGENT_FILE = "/etc/systemd/system/rancher-system-agent.env"
_INSTALLERS_FILES = '/etc/systemd/system/k3s*.service.env "$data_folder/system-agent-installer/rke2-sa.env"'
_TIMESYNCD = "/etc/systemd/timesyncd.conf.d/zz-drover.conf"
_HARDENED_PATH = "/etc/sysctl.d/zz-drover-hardened.conf"
_HARDENED = {"vm.panic_on_oom": 0, "vm.overcommit_memory": 1, "kernel.panic": 10, "kernel.panic_on_oops": 1}


def keys_in(text: str) -> set[str]:
    """Each SSH key without its type and its comment."""
    return set(_KEY.findall(text))


def script(spec: Spec, environment: Mapping[str, str], former_keys: Collection[str], digest: str = "") -> str:
    """`environment` has the proxy. `former_keys` are those of ours that a VM's cloud-config may have given it."""
    own = normalised(own_settings(spec.guest), spec.guest.flavor)
    parts = {"keys": _keys(spec, own, former_keys)}
    if not spec.has_own_nodes:  # those have the rest from the role, with their own variables
        proxy = _proxy(spec, own, environment)
        parts = {"hosts": _hosts(spec), "ca_certs": _trust(spec), "proxy": proxy, **parts, "ntp": _time(spec)}
    if spec.hardened:
        parts["hardened"] = _hardening(spec)
    folders = dig(spec.rancher_overrides, "spec", "rkeConfig", "dataDirectories")
    variables = {
        "digest": digest,
        "parts": " ".join(parts),
        "data_folder": dig(folders, "k8sDistro") or f"/var/lib/rancher/{spec.distribution}",
        "agent_folder": dig(folders, "systemAgent") or "/var/lib/rancher/agent",
    }
    return "".join(
        (
            "#!/bin/sh\n# Written by drover.rancher from the cluster file. An edit does not last.\n",
            *(f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items()),
            FUNCTIONS,
            *(f"apply_{name}() {{\n{''.join(lines)}}}\n" for name, lines in parts.items()),
            '"$@"\n',
        )
    )


def _edit(path: str, markers: Markers, command: str, block: str) -> str:
    """Without a block, the file only loses ours."""
    call = f"edit {path} '{markers.name}'"
    return with_input(f"{call} {command}", block) if block else f"{call}\n"


def _in_each(paths: str, commands: str) -> str:
    return f'for path in {paths}; do\n[ -f "$path" ] || continue\n{commands}done\n'


def _hosts(spec: Spec) -> Iterator[str]:
    block = hosts_file.hosts_block(spec.hosts) if spec.hosts else ""
    paths = f"{hosts_file.PATH} {hosts_file.TEMPLATE_FOLDER}/hosts.*.tmpl"
    yield _in_each(paths, _edit('"$path"', hosts_file.MARKERS, "put_hosts $copy", block))


def _trust(spec: Spec) -> Iterator[str]:
    yield "rm -rf $folder/cas\nmkdir $folder/cas\n"
    for number, pem in enumerate(sorted(set(spec.ca_certs)), 1):
        yield with_input(f"cat > $folder/cas/drover-ca-{number}.crt", pem)
    yield "put_trust\n"


def _proxy(spec: Spec, own: Document, environment: Mapping[str, str]) -> Iterator[str]:
    http, https, no_proxy = (environment.get(name, "") for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"))
    yield "stop_copying_the_login\n"
    for file in private_files(http, https, no_proxy, mirrors.apt_mirrors(own, no_proxy)):
        if file.consumer in (*_SYSTEM, *spec.distribution.services):
            is_wanted = environment and file.lines and not (file.consumer == "apt" and sets_apt_proxy(own))
            yield _proxy_file(file) if is_wanted else _edit(file.path, PROXY, "", "")
    if environment:
        lines = "".join(f"{name}={value}\n" for name, value in proxy_variables(http, https, no_proxy).items())
        yield with_input(f"put_variables {_AGENT_FILE}", lines)
        yield f"echo {shlex.quote(re.sub('.*[/@]', '', https or http))} > $folder/last-proxy\n"
    else:
        yield f"forget_proxy {_AGENT_FILE} {_INSTALLERS_FILES}\n"


def _proxy_file(file: ProxyFile) -> str:
    command, block = "put_block $copy", file.content
    if file.consumer == "dnf":
        command, block = f"{command} '[main]'", PROXY.block(file.lines, Undo(mode=0o644 if file.private else None))
    commands = _edit(file.path, PROXY, command, block)
    if file.private:
        commands = f"private {file.path}\n{commands}"
    elif file.consumer in ("profile", "apt"):  # ours alone, and perhaps private until now
        commands += f"chmod 644 {file.path}\n"
    return f"if [ -e {_ONLY_WITH[file.consumer]} ]; then\n{commands}fi\n" if file.consumer in _ONLY_WITH else commands


def _keys(spec: Spec, own: Document, former_keys: Collection[str]) -> Iterator[str]:
    guest = spec.guest
    if spec.has_own_nodes:  # vCenter no longer has the cloud-config of a cloned VM
        yield f"[ -e {CLONED} ] || return 0\n"
        yield "former=$(grep -os ' AAAA[A-Za-z0-9+/=]*' /var/lib/cloud/instance/cloud-config.txt | xargs)\n"
    else:
        yield f"former='{' '.join(sorted(former_keys))}'\n"
    kept = keys_in(str([own, *(pool.cloud_config for pool in spec.pools)]))
    yield f"kept='{' '.join(sorted(kept))}'\n"
    keys = sorted(set(guest.ssh_authorized_keys))
    yield f"block={shlex.quote(_KEYS.block(keys) if keys else '')}\n"
    accounts = {"root": False, "$(default_account)": "ssh_authorized_keys" in with_ssh_access(guest, own)[0]}
    accounts |= {guest.ssh_user: True} if guest.ssh_user else {}
    for account, has_keys in accounts.items():
        yield f"""put_keys "{account}" '{_KEYS.name}' "{"$block" if has_keys else ""}"\n"""
    if keys and guest.ssh_user:
        yield f"getent passwd {guest.ssh_user} > /dev/null || fail 'there is no user {guest.ssh_user}'\n"
    elif keys:
        yield """[ -n "$has_keys" ] || fail 'there is no default user to give the keys to'\n"""


def _hardening(spec: Spec) -> Iterator[str]:
    """With protect-kernel-defaults the kubelet does not start on other values, nor RKE2's etcd without its user."""
    yield "mkdir -p /etc/sysctl.d\n"
    yield with_input(f"cat > {_HARDENED_PATH}", "".join(f"{key} = {value}\n" for key, value in _HARDENED.items()))
    yield f"[ -e /run/systemd/container ] || sysctl -qp {_HARDENED_PATH}\n"
    if spec.distribution is RKE2:
        yield "getent group etcd > /dev/null || groupadd -r etcd\n"
        yield "getent passwd etcd > /dev/null || useradd -r -M -g etcd -s /sbin/nologin -c 'etcd user' etcd\n"


def _time(spec: Spec) -> Iterator[str]:
    servers = sorted(set(spec.guest.ntp))
    sources = _TIME.block(f"server {server} iburst" for server in servers) if servers else ""
    timesyncd = _TIME.block(["[Time]", "NTP=", f"NTP={' '.join(servers)}"], Undo(created=True)) if servers else ""
    yield "provide_daemon\n" if servers else ""
    yield _in_each("$time_configs", _edit('"$path"', _TIME, "put_servers", sources))
    yield _in_each("$time_parts", f"""edit "$path" '{_TIME.name}'{" set_servers_aside" if servers else ""}\n""")
    yield _edit(_TIMESYNCD, _TIME, "put_block $copy", timesyncd)
    yield '[ -z "$changed" ] || ! find_daemon || systemctl --no-block try-restart "$daemon"\n'
    yield 'systemctl --no-block enable --now "$daemon"\n' if servers else ""
