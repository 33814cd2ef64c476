# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._core.errors import DroverError
from ..plugin_utils._cluster_steps import ClusterSteps
from ..plugin_utils._node_steps import NodeSteps
from ..plugin_utils._operation_steps import OperationSteps


class ActionModule(ActionBase):
    """Each step is the method of its name."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        name = self._task.args["name"]
        kind = next(kind for kind in (ClusterSteps, NodeSteps, OperationSteps) if hasattr(kind, name))
        steps = kind(self, task_vars or {})
        try:
            return {**result, **getattr(steps, name)()}
        except DroverError as error:
            return {**result, "failed": True, "msg": str(error)}
