# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._core.documents import Document
from ..module_utils._core.errors import DroverError, InputError
from ..module_utils._core.masking import Masker, secrets_in
from ..module_utils._core.progress import Progress
from ..module_utils._core.runner import Result, Task
from ..module_utils._own_nodes.join import JOIN_OPTIONS, join
from ..plugin_utils._action import ReportingAction
from ..plugin_utils._node_python import NamesOldPython


class ActionModule(NamesOldPython, ReportingAction):
    """Speaks to Rancher from the controller and to the host through two modules, so no variable holds the token."""

    on_a_node = True
    _supports_async = False

    def _outcome(self, variables: dict[str, Any]) -> dict[str, Any]:
        masker = Masker()
        facts: Document = {}

        def on_host(module: str, arguments: Document) -> Result:
            try:
                result: Result = self._execute_module(f"drover.rancher.{module}", arguments, task_vars=variables)
            except AnsibleConnectionFailure:
                if "errors" not in arguments:
                    raise
                return {"failed": True}  # a wait goes on without the agent's log
            facts.update(result.get("ansible_facts") or {})  # the interpreter, once discovered
            return result

        progress = Progress(masker, self._print_progress)
        try:
            task = Task(self._parameters(variables, masker), bool(self._task.check_mode), masker)
            outcome = join(task, on_host, progress, str(self._templar.template(variables.get("ansible_host", ""))))
        except DroverError as error:
            outcome = {**error.result, "failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if not self._task.diff:
            outcome.pop("diff", None)
        return {**masker.document(outcome), **({"ansible_facts": facts} if facts else {})}

    def _parameters(self, variables: dict[str, Any], masker: Masker) -> Document:
        own = {"name": variables["inventory_hostname"], "groups": ["all", *variables.get("group_names", ())]}
        given = {**own, **{key: value for key, value in self._arguments(variables).items() if value is not None}}
        masker.add(*secrets_in(given))
        checked = ArgumentSpecValidator(JOIN_OPTIONS).validate(given)
        if checked.error_messages:
            raise InputError("; ".join(checked.error_messages))
        parameters: Document = checked.validated_parameters
        masker.add(parameters["rancher_token"])
        return parameters
