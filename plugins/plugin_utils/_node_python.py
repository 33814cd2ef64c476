"""Names a node's Python as the cause when it is too old. The module itself dies there before it can say so."""

from __future__ import annotations

import re
from typing import Any

from ansible.plugins.action import ActionBase

_OLDEST = (3, 9)


class NamesOldPython(ActionBase):
    def _execute_module(self, *args: Any, task_vars: dict[str, Any], **options: Any) -> dict[str, Any]:
        result: dict[str, Any] = super()._execute_module(*args, task_vars=task_vars, **options)
        if not result.get("failed"):
            return result
        python = self._python(task_vars)
        answer = self._low_level_execute_command(f"{python} -V", sudoable=False)
        found = re.search(r"Python (\d+)\.(\d+)", answer["stdout"] + answer["stderr"])
        if not found or (int(found[1]), int(found[2])) >= _OLDEST:
            return result
        message = (
            f"This host's {python} is {found[0]}, and nodes need Python {_OLDEST[0]}.{_OLDEST[1]} or later. Install "
            "one, such as python311 on SLES 15 or python3.11 on RHEL 8, and name it in ansible_python_interpreter."
        )
        return {"failed": True, "msg": message}

    def _python(self, variables: dict[str, Any]) -> str:
        variables = variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, variables)
        named = str(self._templar.template(variables.get("ansible_python_interpreter", "auto")))
        found = self._discovered_interpreter or variables.get("ansible_facts", {}).get("discovered_interpreter_python")
        return str(found or "python3") if named.startswith("auto") else named
