# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..plugin_utils._action import ReportingAction

_PRINTED_FINDINGS, _PRINTED_ERRORS = 8, 5


class ActionModule(ReportingAction):
    module_name = "drover.rancher.diagnose"

    def _arguments(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        arguments = super()._arguments(variables)
        # A local module runs in its playbook's folder, which for our playbooks is inside the collection.
        for option in ("path", "bundle", "dest") if self._connection.transport == "local" else ():
            path = arguments.get(option)
            if path and isinstance(path, str):
                here = os.path.join(os.getcwd(), os.path.expandvars(os.path.expanduser(path)))
                arguments[option] = here if option == "dest" or os.path.exists(here) else path
        return arguments

    def _report(self, result: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        if "summary" in result:
            self._print(result["summary"])
        findings = result.get("findings", [])
        for finding in findings[:_PRINTED_FINDINGS]:
            self._print_findings([finding])
            details = {"Confirm": finding.get("confirm"), "Evidence": finding["evidence"].partition("\n")[0]}
            for label, text in details.items():
                if text:
                    self._print(f"  {label}: {text}")
        if len(findings) > _PRINTED_FINDINGS:
            self._print(f"{len(findings) - _PRINTED_FINDINGS} less likely causes are in `findings`.")
        if "bundle" in result:
            verb = "Would write" if self._task.check_mode else "Wrote"
            self._print(f"{verb} {result['bundle']} and {result['bundle_summary']}.")
        errors = result.get("unexplained", [])
        explained = any(finding["severity"] != "info" for finding in findings)
        if errors:
            shown = errors[:_PRINTED_ERRORS] if explained else errors
            lines = [f"  {error['where']} (x{error['count']}): {error['text']}" for error in shown]
            self._print("\n".join(["Unexplained errors:", *lines]))
