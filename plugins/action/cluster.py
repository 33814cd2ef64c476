# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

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
