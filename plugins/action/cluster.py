# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._core.documents import dig
from ..plugin_utils._action import ReportingAction
from ..plugin_utils._inventory import pools_inventory


class ActionModule(ReportingAction):
    module_name = "drover.rancher.cluster"

    def _arguments(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        arguments = super()._arguments(variables)
        plans = arguments.get("state") != "absent" and arguments.get("stage") not in ("cluster", "finish")
        if plans and not arguments.get("inventory"):
            arguments["inventory"] = pools_inventory(arguments, variables, self._loader)
        return arguments

    def _report(self, result: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        # The call that follows a deferred one has the same findings.
        deferred = "hosting" in result and self._task.args.get("state") != "absent"
        if not (deferred or dig(result.get("own_nodes"), "awaits_vms")):
            super()._report(result, variables)
