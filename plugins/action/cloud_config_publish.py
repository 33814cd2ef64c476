# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the module on the server, then fetches its URLs from the controller, which a module cannot do."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase

from ..module_utils._cloud_config.server.fetch_back import publish_and_fetch
from ..module_utils._cloud_config.server.site import ARGUMENT_SPEC
from ..module_utils._core.errors import DroverError
from ..module_utils._core.runner import without_document_no_log
from ..plugin_utils._failures import hide_source


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        hide_source(self)
        # Empty means unset, so that a role can pass all of its variables.
        args = {name: value for name, value in self._task.args.items() if value is not None and value != ""}
        if not isinstance(args.get("documents"), list):
            return result | {"failed": True, "msg": "documents must be a list of mappings with name and content."}
        checked = ArgumentSpecValidator(without_document_no_log(ARGUMENT_SPEC)).validate(args)
        if checked.error_messages:
            return result | {"failed": True, "msg": checked.errors.msg}

        def publish(controller_address: str | None) -> dict[str, Any]:
            found = {"controller_address": controller_address} if controller_address else {}
            return dict(self._execute_module(module_args=args | found, task_vars=task_vars))

        try:
            return result | publish_and_fetch(checked.validated_parameters, publish, self._task.check_mode)
        except DroverError as error:
            return result | {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
