"""The cloud-config of a pool whose settings can change in place. It holds none of them, only what loads them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..._core.documents import Document
from ..._node.proxy.files import PROFILE
from ..._node.system_files import OFFLOAD_PATH, OFFLOAD_RULE, UNMANAGED, UNMANAGED_PATH
from ..._spec.model import Endpoints, Guest, Spec
from ..._spec.no_proxy import derive_no_proxy
from ..boot_report.probe import probe_command
from ..dump import dump
from ..own.config import own_settings
from ..own.normalise import normalised
from ..render import mirrors
from ..render.cloud_init import PREPARE_NETWORK, STAMP, chrony_as_on_rhel, with_ssh_access
from ..render.extras import extra, without_extras
from ..render.merge import Merge
from ..render.preparation import prepare_node
from ..shell import contained, text_file
from .functions import FOLDER, SCRIPT, VARIABLE

_LABEL = "# drover.rancher loader 1"
# The driver puts Rancher's installer, with the cluster's variables on top, into write_files as gzip and base64.
# cloud-init has saved that by now, but writes the files only later. Rancher quotes the values in one of two ways.
_LOADER = rf"""{_LABEL}
[ ! -e {STAMP} ] || exit
umask 077
mkdir -p {FOLDER}
variables=$(for packed in $(grep -o 'H4sI[A-Za-z0-9+/=]*' /var/lib/cloud/instance/cloud-config.txt); do
  echo "$packed" | base64 -d | gzip -d | sed -En "s/^(export )?({VARIABLE}|HTTPS?_PROXY)=[\"'](.*)[\"']\$/\2=\3/p"
done 2> /dev/null)
echo "$variables" | sed -n 's/^{VARIABLE}=//p' | base64 -d | gzip -d > {FOLDER}/first-boot.sh ||
  {{ echo 'drover.rancher: the installer has no {VARIABLE}, so hosts, CAs and proxy are not set' >&2; exit; }}
echo "$variables" | sh {FOLDER}/first-boot.sh
touch {STAMP}
"""
_EXPORTS = f"[ ! -f {PROFILE} ] || . {PROFILE}\n"
_STAND_IN_KEY = "key"


def has_loader(cloud_config: str) -> bool:
    return _LABEL in cloud_config


def loading_cloud_config(spec: Spec, endpoints: Endpoints) -> str:
    own = normalised(own_settings(spec.guest), spec.guest.flavor)
    probe = [probe_command(spec, Endpoints(), has_login=False, is_loaded=True)] if spec.guest.boot_report else []
    late = mirrors.STOP_PASSING_NO_PROXY + prepare_node(spec, own, login_follows=False)
    access, own = _accounts(spec, own)
    settings: dict[str, Any] = {
        "bootcmd": [
            contained(_LOADER),
            *probe,
            *extra(chrony_as_on_rhel(own, has_servers=False)),
            *([_EXPORTS] if own.get("bootcmd") else []),
        ],
        "write_files": [text_file(OFFLOAD_PATH, OFFLOAD_RULE), text_file(UNMANAGED_PATH, UNMANAGED)],
        "runcmd": [_EXPORTS, contained(f"sh {SCRIPT} apply\n"), *extra(late), contained(PREPARE_NETWORK)],
        "yum_repos": mirrors.direct_repositories(own, derive_no_proxy(spec, endpoints)) if spec.proxy.urls else {},
    }
    return dump(
        Merge({key: value for key, value in (settings | access).items() if value not in ([], {})}, own).merged()
    )


def own_parts(spec: Spec, text: str) -> Iterator[Document]:
    """What the user's own cloud-config may have been, in a text with the loader. `spec` has none."""
    whole, ours = (
        own_settings(Guest(cloud_config=without_extras(each)))
        for each in (text, loading_cloud_config(spec, Endpoints()))
    )
    ours["bootcmd"].append(_EXPORTS)
    own = {
        key: [item for item in value if item not in ours.get(key, ())] if isinstance(value, list) else value
        for key, value in whole.items()
        if value != ours.get(key)
    }
    own = {key: value for key, value in own.items() if value != [] or key not in ours}
    yield own
    # Whoever lists users has to list the default one too.
    users = [user for user in whole.get("users", ()) if user == "default" or user not in ours.get("users", ())]
    yield {**own, "users": users}
    yield {**own, "users": whole.get("users", [])}


def _accounts(spec: Spec, own: Document) -> tuple[Document, Document]:
    """Those that our keys go to, without the keys. `ssh_user` is made even while there are none."""
    guest = spec.guest
    has_keys = bool(guest.ssh_authorized_keys or guest.ssh_user)
    settings = with_ssh_access(replace(guest, ssh_authorized_keys=(_STAND_IN_KEY,) * has_keys), own)[0]
    return without_keys(settings), own


def without_keys(settings: Document) -> Document:
    def bare(holder: Any) -> Any:
        names = ("ssh_authorized_keys", "ssh-authorized-keys")
        return {key: value for key, value in holder.items() if key not in names} if isinstance(holder, dict) else holder

    users = settings.get("users")
    return {**bare(settings), **({"users": list(map(bare, users))} if isinstance(users, list) else {})}
