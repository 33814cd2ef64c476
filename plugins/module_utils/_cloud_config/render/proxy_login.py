"""Brings the proxy's login to the system's files from the file in which Rancher's agent keeps it.

The cloud-config can then go without the login, so that a new password replaces no VM.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._node.proxy.files import MARKERS
from ..._spec.model import Proxy
from ..._spec.readers import values
from ..shell import text_file, with_input

_AGENT_ENVIRONMENT = "/etc/systemd/system/rancher-system-agent.env"
_SCRIPT = "/etc/drover/proxy-login.sh"
_UNIT = "drover-proxy-login"

START = f"systemctl daemon-reload\nsystemctl enable --now {_UNIT}.path\n"

_PATH_UNIT = f"""\
[Unit]
Description=Watch the proxy login of Rancher's agent

[Path]
PathChanged={_AGENT_ENVIRONMENT}

[Install]
WantedBy=multi-user.target
"""

_SERVICE_UNIT = f"""\
[Unit]
Description=Copy the proxy login of Rancher's agent to the system's proxy settings

[Service]
Type=oneshot
# The agent's installer writes its file line by line.
ExecStartPre=/bin/sleep 3
ExecStart=/bin/sh {_SCRIPT}
"""


def files(proxy: Proxy, targets: Sequence[str]) -> list[dict[str, str]]:
    return [
        text_file(_SCRIPT, _script(proxy, targets)),
        text_file(f"/etc/systemd/system/{_UNIT}.path", _PATH_UNIT),
        text_file(f"/etc/systemd/system/{_UNIT}.service", _SERVICE_UNIT),
    ]


def afterwards(command: str) -> str:
    """Shell that has the command run each time that the login has been copied."""
    folder = f"/etc/systemd/system/{_UNIT}.service.d"
    drop_in = with_input(f"cat > {folder}/then.conf", f"[Service]\nExecStart=-{command}\n")
    return f"mkdir -p {folder}\n{drop_in}systemctl daemon-reload\n"


def _script(proxy: Proxy, targets: Sequence[str]) -> str:
    calls = "".join(
        f"copy_login {name} {url.scheme} '{_pattern(values.authority(url.host, url.port))}'\n"
        for name, url in (("HTTP_PROXY", proxy.http), ("HTTPS_PROXY", proxy.https))
        if url
    )
    return rf"""#!/bin/sh
# copy_login VARIABLE SCHEME HOST:PORT. The login reaches sed through a pipe, so no process list shows it.
copy_login() {{
  login=$(sed -En "s,^$1=$2:/+([A-Za-z0-9%._~:-]+@)$3\$,\1,p" {_AGENT_ENVIRONMENT} | tail -n 1)
  [ -n "$login" ] || return 0
  for file in {" ".join(targets)}; do
    grep -qsxF '{MARKERS.end}' "$file" || continue
    printf '%s\n' "/^{MARKERS.begin}\$/,/^{MARKERS.end}\$/ s,$2://([^@]*@)?($3(\"|\$)),$2://$login\2," |
      sed -E -i --follow-symlinks -f - "$file"
  done
}}
{calls}"""


def _pattern(authority: str) -> str:
    return "".join(f"\\{character}" if character in ".[]" else character for character in authority)
