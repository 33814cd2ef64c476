"""What has a running node run its settings script. Rancher only writes files, and restarts the distribution."""

from __future__ import annotations

from .functions import REPORTER, SCRIPT, SERVICE

# It runs before each start of Kubernetes, which neither its failure nor its hanging may prevent.
_SERVICE = f"""\
[Unit]
Description=Apply the cluster's hosts, CAs, proxy, SSH keys and time servers
StartLimitIntervalSec=0

[Service]
Type=oneshot
TimeoutStartSec=120
ExecStart=-/bin/sh {SCRIPT} apply
ExecStopPost=-/bin/sh -c 'systemctl --no-block restart {REPORTER}.service'
"""
_PATH = f"""\
[Unit]
Description=Watch the cluster's node settings

[Path]
PathChanged={SCRIPT}
"""
_REPORTER = f"""\
[Unit]
Description=Tell the cluster which node settings are applied
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh {SCRIPT} report
"""
UNITS = {f"{SERVICE}.service": _SERVICE, f"{SERVICE}.path": _PATH, f"{REPORTER}.service": _REPORTER}

# For the distribution's units. A change of this text restarts every node.
DROP_IN = f"""\
[Unit]
Wants={SERVICE}.service {SERVICE}.path
After={SERVICE}.service
"""
