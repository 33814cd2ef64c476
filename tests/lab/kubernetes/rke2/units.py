"""Runs each program as a unit of systemd, which restarts it and keeps its log."""

import json
import os
import subprocess
from pathlib import Path

from .config import listed, write

UNIT = """[Service]
ExecStart={command}
Environment={environment}
Restart=always
RestartSec=2
KillMode=process
Delegate=yes
{output}
"""


def _quoted(words):
    return " ".join(json.dumps(str(word)).replace("%", "%%") for word in words)


def keep(config, program, flags, log=None, always_restart=False):
    """Like a static pod, it restarts only when its arguments or the proxy change. NAME-arg overrules our flags."""
    name = Path(program).name
    flags = flags | dict(item.lstrip("-").partition("=")[::2] for item in listed(config, f"{name}-arg"))
    command = _quoted([program, *(f"--{key}={value}" for key, value in flags.items())])
    environment = _quoted(f"{key}={value}" for key, value in sorted(os.environ.items()) if "proxy" in key.lower())
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
    text = UNIT.format(command=command, environment=environment, output=f"StandardOutput=append:{log}" if log else "")
    if write(Path(f"/run/systemd/system/rke2-{name}.service"), text) or always_restart:
        subprocess.run(["systemctl", "daemon-reload"], check=True)
        subprocess.run(["systemctl", "restart", f"rke2-{name}"], check=True)


def forget():
    """So that each program restarts with the service."""
    for path in Path("/run/systemd/system").glob("rke2-*.service"):
        path.write_text(f"{path.read_text()}\n")
