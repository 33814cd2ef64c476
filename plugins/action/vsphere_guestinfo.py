# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.plugins.action import normal

from ..plugin_utils._failures import hide_source
from ..plugin_utils._in_process import module_would_run_like_this_process, run_without_module
from ..plugin_utils._playbook_exit import ending_with_playbook


class ActionModule(normal.ActionModule):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        hide_source(self)
        result = None
        with ending_with_playbook(self):
            if module_would_run_like_this_process(self, task_vars or {}):
                # Imported late: a task that is skipped has no use for pyvmomi.
                from ..module_utils._guestinfo.run import ENSURE_OPTIONS, VERBATIM, ensure

                result = run_without_module(self, self._task.args, ENSURE_OPTIONS, ensure, VERBATIM)
            return result or super().run(tmp, task_vars)
