# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._failures import Explained, hide_source

# Only wordings that cannot hold a value. The last in a message is the innermost.
_CAUSE = re.compile(r"'\w+' is undefined|has no attribute '\w+'|unexpected '\.'|[Dd]ecryption failed|no vault secrets")


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        hide_source(self)
        arguments = self.validate_argument_spec({"names": {"type": "list", "elements": "str", "required": True}})[1]
        variables = task_vars or {}
        for name in (name for name in arguments["names"] if name in variables):
            for where, cause in self._faults(name, variables[name]):
                fix = "Define the variable, or mark braces that are not Jinja with !unsafe."
                return {**result, "failed": True, "msg": f"{where} cannot be read: {cause}. {fix}"}
        return {**result, "changed": False}

    def _faults(self, where: str, value: Any) -> Iterator[tuple[str, str]]:
        """The innermost first."""
        try:
            self._templar.template(value)
        except Exception as error:  # a lookup may raise anything
            if Explained.caused(error):
                return
            items = value.items() if isinstance(value, Mapping) else enumerate(value) if isinstance(value, list) else ()
            for key, item in items:
                yield from self._faults(f"{where}.{key}", item)
            yield where, ["a template, a lookup or a vault value in it fails", *_CAUSE.findall(str(error))][-1]
