# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._operations.status.run import STATUS_OPTIONS, VERBATIM, status
from ..plugin_utils._action import ReportingAction
from ..plugin_utils._in_process import module_would_run_like_this_process, run_without_module


class ActionModule(ReportingAction):
    module_name = "drover.rancher.status"
    written_path = "report_path"

    def _executed(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        in_process = module_would_run_like_this_process(self, variables)
        result = run_without_module(self, arguments, STATUS_OPTIONS, status, VERBATIM) if in_process else None
        return result or super()._executed(arguments, variables)

    def _report(self, result: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        if "summary" in result:
            self._print(result["summary"])
