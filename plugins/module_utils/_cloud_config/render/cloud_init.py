"""Our settings for a cloud-init guest of any family."""

from __future__ import annotations

from typing import Any

from ..._core.documents import Document, dig
from ..._node import hosts_file
from ..._node.system_files import NO_TUNNEL_OFFLOAD, OFFLOAD_PATH, OFFLOAD_RULE, UNMANAGED, UNMANAGED_PATH
from ..._spec.model import Endpoints, Guest, Spec
from ..shell import FIND_TRUST_STORE, PUT_BLOCK, PUT_HOSTS, contained, text_file, with_input
from .extras import extra
from .merge import Merge
from .preparation import prepare_node
from .proxy import proxy_setup

# bootcmd runs at every boot. Editing once for an instance lets node_proxy and node_hosts have the last word.
STAMP = "/var/lib/cloud/instance/drover-v1.done"

_FIND_TRUST_STORE = f"""\
{FIND_TRUST_STORE}mkdir -p "$anchors"
rm -f "$anchors"/drover-ca-*.crt
"""

# Before 24.4 on Rocky and 24.2 on AlmaLinux, cloud-init knows neither chrony's template nor its service, and leaves it
# without a configuration. Its later stages read this file, and merge the user-data over it.
_CHRONY_AS_ON_RHEL = """\
if grep -qs '^ID_LIKE=.*rhel' /etc/os-release; then
  mkdir -p /etc/cloud/cloud.cfg.d
  echo 'ntp: {ntp_client: chrony, config: {template_name: chrony.conf.rhel, service_name: chronyd}}' \\
    > /etc/cloud/cloud.cfg.d/90-drover-ntp.cfg
fi
"""

PREPARE_NETWORK = f"""\
for nic in /sys/class/net/*; do
  case $(readlink "$nic/device/driver") in
    */vmxnet3) ethtool -K "${{nic##*/}}" {NO_TUNNEL_OFFLOAD} ;;
  esac
done
if systemctl is-active --quiet NetworkManager; then
  systemctl reload NetworkManager
fi
"""


def settings_for_cloud_init(spec: Spec, endpoints: Endpoints, own: Document, probe: list[str], *, login: bool) -> Merge:
    proxy = proxy_setup(spec, endpoints, own, login=login, apt=not sets_apt_proxy(own))
    certificates = sorted(set(spec.ca_certs))
    edits = _hosts(spec) + proxy.edits
    early = (PUT_BLOCK + edits if edits else "") + _trust(certificates)
    late = proxy.after_packages + prepare_node(spec, own, login_follows=proxy.login_follows)
    settings: dict[str, Any] = {
        "bootcmd": [
            *([_once(early)] if early else []),
            *probe,
            *extra(chrony_as_on_rhel(own, bool(spec.guest.ntp)) + proxy.before_packages),
            *(proxy.exports if own.get("bootcmd") else []),
        ],
        "write_files": [
            *proxy.files,
            text_file(OFFLOAD_PATH, OFFLOAD_RULE),
            text_file(UNMANAGED_PATH, UNMANAGED),
        ],
        "runcmd": [*proxy.exports, *proxy.commands, *extra(late), contained(PREPARE_NETWORK)],
        "yum_repos": proxy.repositories,
        "ntp": {"enabled": True, "servers": sorted(spec.guest.ntp)} if spec.guest.ntp else {},
    }
    for key in ("ca_certs", "ca-certs"):
        # Removing the default CAs may empty the folder that holds ours.
        if certificates and (dig(own, key, "remove_defaults") or dig(own, key, "remove-defaults")):
            settings[key] = {"trusted": certificates}
    access, own = with_ssh_access(spec.guest, own)
    edited = [*proxy.edited, *([hosts_file.PATH] if spec.hosts else [])]
    return Merge({key: value for key, value in {**settings, **access}.items() if value not in ([], {})}, own, edited)


def sets_apt_proxy(own: Document) -> bool:
    return any(dig(own, "apt", key) or own.get(f"apt_{key}") for key in ("proxy", "http_proxy", "https_proxy"))


def _once(script: str) -> str:
    return contained(f"if [ ! -e {STAMP} ]; then\numask 022\n{script}touch {STAMP}\nfi\n")


def chrony_as_on_rhel(own: Document, has_servers: bool) -> str:
    chosen = dig(own, "ntp", "config") or dig(own, "ntp", "ntp_client") not in (None, "auto", "chrony")
    return _CHRONY_AS_ON_RHEL if (has_servers or "ntp" in own) and not chosen else ""


def _hosts(spec: Spec) -> str:
    if not spec.hosts:
        return ""
    loop = (
        f'for file in {hosts_file.PATH} {hosts_file.TEMPLATE_FOLDER}/hosts.*.tmpl; do\n  [ -f "$file" ] || continue\n'
    )
    return PUT_HOSTS + loop + with_input('  put_hosts "$file"', hosts_file.hosts_block(spec.hosts)) + "done\n"


def _trust(certificates: list[str]) -> str:
    """cloud-init's own ca_certs skips Rocky, AlmaLinux and SUSE in many releases, and runcmd follows the packages."""
    if not certificates:
        return ""
    written = (
        with_input(f'cat > "$anchors/drover-ca-{number}.crt"', pem) for number, pem in enumerate(certificates, 1)
    )
    return f'{_FIND_TRUST_STORE}{"".join(written)}"$update"\n'


def with_ssh_access(guest: Guest, own: Document) -> tuple[Document, Document]:
    """Our settings, and the user's own with our keys added where they declare `guest.ssh_user` themselves."""
    # Rancher's merge adds a user of its own, and so displaces the default user unless that is listed.
    keys = sorted(set(guest.ssh_authorized_keys))
    declared = own.get("users")
    # Whoever lists users without `default` has dropped it on purpose, unless our keys have nowhere else to go.
    users: list[Any] = ["default"] if declared is None or (keys and not guest.ssh_user) else []
    settings: Document = {"users": users, "ssh_authorized_keys": keys}
    if not (keys and guest.ssh_user):
        return settings, own
    if guest.ssh_user == "root":
        return {**settings, "disable_root": False}, own
    if isinstance(declared, list) and not users and "default" not in declared:
        del settings["ssh_authorized_keys"]
    if isinstance(declared, list) and any(_is_user(user, guest.ssh_user) for user in declared):
        with_keys = [_with_keys(keys, user) if _is_user(user, guest.ssh_user) else user for user in declared]
        return settings, {**own, "users": with_keys}
    sudo = "ALL=(ALL) NOPASSWD:ALL"
    users.append({"name": guest.ssh_user, "shell": "/bin/bash", "sudo": sudo, "ssh_authorized_keys": keys})
    return settings, own


def _is_user(user: Any, name: str) -> bool:
    return isinstance(user, dict) and user.get("name") == name


def _with_keys(keys: list[str], user: Document) -> Document:
    spelling = "ssh-authorized-keys" if "ssh-authorized-keys" in user else "ssh_authorized_keys"
    theirs = user.get(spelling) or []
    listed = theirs if isinstance(theirs, list) else [theirs]
    return {**user, spelling: [*keys, *(key for key in listed if key not in keys)]}
