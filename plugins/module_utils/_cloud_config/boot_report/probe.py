"""The command that starts the probe of the boot report. It is no input of the cloud-config, and so replaces no VM."""

from __future__ import annotations

import shlex

from ..._guestinfo.boot_report import DIRECT, PROBE_UNIT, PROXY
from ..._node.proxy.files import PROFILE
from ..._spec.bypass import bypasses
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import derive_no_proxy
from ..lint.rules.users import RANCHERS_USER
from ..shell import contained, with_input
from .script import LIFETIME, SCRIPT
from .targets import registry_target

_PATH = f"/run/{PROBE_UNIT}.sh"
PROBE_VARIABLES = "/run/drover-boot-report.env"
_LOAD = f"[ ! -f {PROBE_VARIABLES} ] || . {PROBE_VARIABLES}\n"
FIRST_LINE = f"cat > {_PATH}"
# Without default dependencies it starts at once, also if a later command of this stage hangs.
_START = (
    f"timeout 5 systemd-run -q --no-block --unit={PROBE_UNIT} -p DefaultDependencies=no -p StandardOutput=null "
    f"-p Nice=10 -p RuntimeMaxSec={LIFETIME + 300} -p TimeoutStopSec=5 /bin/sh {_PATH} ||\n"
    f"{{ setsid /bin/sh {_PATH} < /dev/null > /dev/null 2>&1 & }}\n"
)


def probe_command(spec: Spec, endpoints: Endpoints, has_login: bool, *, is_loaded: bool = False) -> str:
    """`is_loaded`: the node's settings come with the loader, and with them the current variables."""
    script = f"{probe_variables(spec, endpoints, has_login)}{_LOAD if is_loaded else ''}{SCRIPT}"
    return contained(with_input(FIRST_LINE, _with_private_proxy(script) if is_loaded else script) + _START)


def _with_private_proxy(script: str) -> str:
    """There the login is in a file that only root reads."""
    return script.replace("cat /etc/environment ", f"cat {PROFILE} ")


def probe_variables(spec: Spec, endpoints: Endpoints, has_login: bool) -> str:
    def route(url: str) -> str:
        proxied = url and spec.proxy.urls and not bypasses(url, derive_no_proxy(spec, endpoints), "go")
        return PROXY if proxied else DIRECT

    key, registry = registry_target(spec)
    variables = {
        "rancher": endpoints.rancher_url,
        "rancher_route": route(endpoints.rancher_url),
        "registry": registry,
        "registry_route": route(registry),
        "registry_key": key,
        "has_login": "yes" if has_login else "",
        "ssh": "needed" if spec.distribution.docker or spec.has_own_nodes else "optional",
        "users": " ".join(_login_users(spec)),
    }
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()) + "\n"


def _login_users(spec: Spec) -> list[str]:
    if spec.distribution.docker and not spec.has_own_nodes:
        return [] if any("sshUser" in pool.machine_overrides for pool in spec.pools) else [RANCHERS_USER]
    return [spec.guest.ssh_user] if spec.guest.ssh_user and spec.guest.ssh_authorized_keys else []
