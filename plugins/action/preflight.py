# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._spec.cluster_file import CA_OPTIONS
from ..plugin_utils._action import ReportingAction
from ..plugin_utils._in_process import module_would_run_like_this_process, run_without_module

_OWN_VARIABLES = ("DROVER_PROXY_", "DROVER_REGISTRY_", "AWS_ENDPOINT_URL")


class ActionModule(ReportingAction):
    module_name = "drover.rancher.preflight"

    def _arguments(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        arguments = super()._arguments(variables)
        entries = arguments.get("clusters")
        if self._connection.transport != "local":
            _bring_logins(arguments, entries if isinstance(entries, Mapping) else {})
        return arguments

    def _executed(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        result = None
        if module_would_run_like_this_process(self, variables):
            from ..module_utils._preflight.run import EITHER, PREFLIGHT_OPTIONS, VERBATIM, preflight

            result = run_without_module(self, arguments, PREFLIGHT_OPTIONS, preflight, VERBATIM, **EITHER)
        return result or super()._executed(arguments, variables)

    def _report(self, result: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        for key, report in result.get("clusters", {"": result}).items():
            if "checks" in report:
                self._print(_summary(report["name"] or key or "the cluster file", report))
            self._print_findings(report.get("findings", ()))


def _bring_logins(arguments: dict[str, Any], entries: Mapping[str, Any]) -> None:
    """The logins and CA files are on the controller, where AWX puts them, and not on a delegate."""
    # Imported late: it brings in the whole client, which a task that is skipped has no use for.
    from ..module_utils._preflight.options import CLUSTER_OPTIONS

    for name, option in CLUSTER_OPTIONS.items():
        variable = option["fallback"][1][0] if "fallback" in option else ""
        if arguments.get(name) is None and os.environ.get(variable):
            arguments[name] = os.environ[variable]
    holders = [holder for holder in (arguments, *entries.values()) if isinstance(holder, dict)]
    files = {}
    for holder in holders:
        for name in CA_OPTIONS:
            path = Path(os.path.abspath(os.path.expanduser(holder.get(name) or "")))
            if path.is_file():
                holder[name], files[str(path)] = str(path), path.read_text(errors="replace")
    environment = {name: value for name, value in os.environ.items() if name.startswith(_OWN_VARIABLES)}
    arguments["controller"] = {"files": files, "environment": environment}


def _summary(name: str, report: Mapping[str, Any]) -> str:
    checks, severities = report["checks"], [finding["severity"] for finding in report["findings"]]
    counts = {"errors": severities.count("error"), "warnings": severities.count("warning")}
    counts |= {"passed": len(checks["passed"]), "not_run": len(checks["not_run"]), "skipped": len(checks["skipped"])}
    probed = ", ".join(f"{probe['probe']} {probe['target']}" for probe in report["probes"])
    where = f"Probed from {report['probes'][0]['from']}: {probed}" if probed else "Nothing was probed."
    tally = " ".join(f"{word}={count}" for word, count in counts.items())
    return f"Preflight of {name}: {tally}\n{where}"
