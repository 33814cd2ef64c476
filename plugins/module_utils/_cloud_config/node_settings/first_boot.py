"""The settings for a VM that Rancher makes, in one of the cluster's variables, which its cloud-config loads.

Rancher packs the current variables into each new VM, and replaces none for them. Whoever can see the cluster can read
this one, so it holds no login: that comes from the variables beside it.
"""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from collections.abc import Collection, Mapping

from ..._core.documents import Document, filled
from ..._spec.model import Endpoints, Spec
from ..boot_report.probe import PROBE_VARIABLES, probe_variables
from ..own.config import own_settings
from ..render import mirrors
from ..render.cloud_init import sets_apt_proxy
from ..render.proxy import has_login
from ..shell import with_input
from .functions import FOLDER, SCRIPT
from .script import script

# Linux starts no program with a variable of more than 128 KiB.
LONGEST = 100_000
_FILE_KEYS = "# keys: "
_LOGINS = {"HTTP_PROXY": "LOGIN:OF-HTTP-PROXY", "HTTPS_PROXY": "LOGIN:OF-HTTPS-PROXY"}


def first_boot_script(
    spec: Spec, endpoints: Endpoints, environment: Mapping[str, str], former_keys: Collection[str]
) -> str:
    """The loader gives it the cluster's variables on standard input."""
    bare = {name: re.sub("://[^/@]*@", f"://{_LOGINS.get(name)}@", value) for name, value in environment.items()}
    # The login reaches sed through a pipe, so no process list shows it.
    logins = "; ".join(rf"s|^{name}=[a-z]+://([^/@]*)@.*|s,{word},\1,g|p" for name, word in _LOGINS.items())
    apt = not sets_apt_proxy(own_settings(spec.guest))
    return f"""\
{_FILE_KEYS}{json.dumps(_file_keys(spec), sort_keys=True)}
cat > {SCRIPT} <<'END_OF_SCRIPT'
{script(spec, bare, former_keys)}END_OF_SCRIPT
sed -En '{logins}' | sed -i -f - {SCRIPT}
{with_input(f"cat > {PROBE_VARIABLES}", probe_variables(spec, endpoints, has_login(spec)))}\
umask 022
sh {SCRIPT} apply hosts ca_certs proxy
sh {SCRIPT} fingerprint > {FOLDER}/agent-has
{mirrors.pass_no_proxy(environment["NO_PROXY"], apt=apt) if environment else ""}\
# The users exist by then, and someone may need to log in while packages hang.
timeout 5 systemd-run -q --no-block -p DefaultDependencies=no -p After=cloud-config.target /bin/sh {SCRIPT} apply keys
"""


def _file_keys(spec: Spec) -> Document:
    """For an export, which finds them nowhere else."""
    guest, has_proxy = spec.guest, bool(spec.proxy.urls)
    keys = {
        "hosts": spec.hosts,
        "ca_certs": sorted(set(spec.ca_certs)),
        "guest": {
            "ssh_user": guest.ssh_user,
            "ssh_authorized_keys": sorted(set(guest.ssh_authorized_keys)),
            "ntp": sorted(set(guest.ntp)),
        },
        "proxy": {"no_proxy": sorted(spec.proxy.no_proxy)} if has_proxy else {},
        "network": {"node_cidrs": sorted(spec.network.node_cidrs)} if has_proxy else {},
        "rancher": {"via_proxy": spec.rancher.via_proxy and has_proxy},
    }
    return dict(filled(keys))


def file_keys(packed: str) -> Document:
    first = unpacked(packed).partition("\n")[0]
    return dict(json.loads(first.removeprefix(_FILE_KEYS))) if first.startswith(_FILE_KEYS) else {}


def packed(text: str, live: str = "") -> str:
    """`live` stays if it holds the same text: builds of zlib pack it differently."""
    return live if unpacked(live) == text else base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def unpacked(value: str) -> str:
    try:
        return gzip.decompress(base64.b64decode(value)).decode()
    except (ValueError, OSError, EOFError, zlib.error):
        return ""
