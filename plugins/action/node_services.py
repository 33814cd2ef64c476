# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lets a cluster's nodes restart their services in turn, and none after one has failed.

`throttle` alone would go on to the next host. The forks of a run share only its temporary folder, so the turn is a
lock on a file there, which names the hosts whose services are not known to be back.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
from pathlib import Path
from typing import Any

from ansible import constants as C
from ansible.plugins.action import ActionBase

from ..plugin_utils._playbook_exit import ending_with_playbook


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        variables = task_vars or {}
        mode = self._task.args.get("restart", "owed")
        if mode == "none" or self._task.check_mode:
            return {**result, **self._call(variables)}
        host = str(variables.get("inventory_hostname"))
        cluster = hashlib.sha256(str(self._task.args.get("cluster", "")).encode()).hexdigest()[:16]
        path = Path(C.DEFAULT_LOCAL_TMP, f"drover-restarts-{cluster}")
        with ending_with_playbook(self, with_modules=False), path.open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            others = [name for name in json.loads(path.read_text() or "[]") if name != host]
            if others and mode == "owed":
                return {**result, **self._hold_back(variables, others)}
            path.write_text(json.dumps([*others, host]))
            result.update(self._call(variables))
            if not (result.get("failed") or result.get("unreachable")):
                path.write_text(json.dumps(others))
        return result

    def _hold_back(self, variables: dict[str, Any], others: list[str]) -> dict[str, Any]:
        result = self._call(variables, restart="none")
        if result.get("restart_owed") and not result.get("failed"):
            result["failed"] = True
            result["msg"] = (
                f"Not restarted, because a service on {', '.join(others)} did not come back: "
                f"{', '.join(result['restart_owed'])}. Mend that node and run again; the restarts stay noted."
            )
        return result

    def _call(self, variables: dict[str, Any], **changed: str) -> dict[str, Any]:
        try:
            arguments = {**self._task.args, **changed}
            return dict(self._execute_module("drover.rancher.node_services", arguments, task_vars=variables))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
