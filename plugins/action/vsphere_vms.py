# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants as C
from ansible.plugins.loader import connection_loader

from ..plugin_utils._action import ReportingAction

_STRICT = "StrictHostKeyChecking=yes"
# The task may run for a VM that has these from before it was replaced.
_EARLIER_PINNING = re.compile(
    rf"-o {_STRICT} -o HostKeyAlias=(drover-[0-9a-f]{{16}}) -o 'GlobalKnownHostsFile=.*?\1\"' ?"
)


class ActionModule(ReportingAction):
    module_name = "drover.rancher.vsphere_vms"

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        own = self._own_ssh_args(task_vars or {}) if result.get("vms") else ""
        for vm in result.get("vms", ()):
            vm["host_vars"]["ansible_ssh_common_args"] = f"{_pinning(vm['host_key'])} {own}".strip()
            if vm["host_key"]:
                # ansible-runner, and so AWX, turns this off, and Ansible's option for that would come before ours.
                vm["host_vars"]["ansible_ssh_host_key_checking"] = True
        return result

    def _own_ssh_args(self, variables: Mapping[str, Any]) -> str:
        """Such as a jump host, which a host variable would otherwise displace."""
        connection_loader.get("ssh", class_only=True)  # defines the option
        setting = C.config.get_config_value("ssh_common_args", plugin_type="connection", plugin_name="ssh")
        own = self._templar.template(variables.get("ansible_ssh_common_args", setting or ""))
        return _EARLIER_PINNING.sub("", str(own))

    def _report(self, result: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        # It is not the digest that rancher_plan_digest takes.
        super()._report({**result, "plan_digest": ""}, variables)


def _pinning(host_key: str) -> str:
    """Under an alias, so that what known_hosts remembers of an earlier VM at that address does not count."""
    if not host_key:
        return ""
    alias = "drover-" + hashlib.sha256(host_key.encode()).hexdigest()[:16]
    path = Path(C.DEFAULT_LOCAL_TMP, alias)  # Ansible removes the folder when the run ends
    if not path.exists():
        path.write_text(f"{alias} {host_key}\n")
    return shlex.join(["-o", _STRICT, "-o", f"HostKeyAlias={alias}", "-o", f'GlobalKnownHostsFile="{path}"'])
