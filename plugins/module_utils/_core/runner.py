"""Runs a module's one call: masks what it returns and turns our errors into failures."""

from __future__ import annotations

import os
import re
import select
import threading
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib
from ansible.module_utils.errors import AnsibleFallbackNotFound, NoLogError

from .errors import DroverError, MissingLibrary
from .masking import DISTINCTIVE_LENGTH, MASK, Masker, is_secret_key, secrets_in

Result = dict[str, Any]
Action = Callable[["Task"], Result]
RunCommand = Callable[..., tuple[int, str, str]]
# In the environment, from an action plugin: the module must not go on changing a cluster after ansible-playbook.
END_WITH_PLAYBOOK = {"DROVER_END_WITH_PLAYBOOK": "1"}
_STANDARD_OUTPUT = 1


@dataclass
class Task:
    """What a module's logic may know of Ansible."""

    params: dict[str, Any]
    check_mode: bool = False
    masker: Masker = field(default_factory=Masker)
    warnings: list[str] = field(default_factory=list)
    run_command: RunCommand = NotImplemented  # AnsibleModule's; an action plugin has none


def from_env(name: str) -> str:
    """Unlike Ansible's own: CI systems export an unset variable as empty, and a file from Windows adds a line end."""
    value = os.environ.get(name, "").rstrip("\r\n")
    if not value.strip():
        raise AnsibleFallbackNotFound
    return value


def without_document_no_log(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as Ansible is to see them.

    It takes each value inside a `no_log` mapping or list for a secret, and from 2.22 on blanks them in all output of
    the run: the cluster's name, each count, "localhost". We hide those options ourselves.
    """
    shown = {name: dict(option) for name, option in options.items()}
    for option in shown.values():
        if option.get("no_log") and option.get("type") in ("dict", "list", "raw"):
            option["no_log"] = False
        if "options" in option:
            option["options"] = without_document_no_log(option["options"])
    return shown


class DiscreetModule(AnsibleModule):
    """Keeps the parameters out of the system log and of a failed validation, which come before `run` can hide them.

    Ansible would print a misspelt password option, or a document that came as JSON text. And when a list item is
    no mapping, it forgets every `no_log` and quotes the item.
    """

    params: dict[str, Any]

    def __init__(self, argument_spec: Mapping[str, Any], **settings: Any) -> None:
        self.declared_options = argument_spec
        super().__init__(argument_spec=without_document_no_log(argument_spec), **settings)

    def _log_invocation(self) -> None:
        given, self.params = self.params, _hide_no_log(self.params, self.declared_options, Masker())
        try:
            super()._log_invocation()
        finally:
            self.params = given

    def fail_json(self, msg: str, **result: Any) -> None:
        errors = self.validation_result.errors.errors if hasattr(self, "validation_result") else ()
        if any(isinstance(error, NoLogError) for error in errors):
            # The last match: the item is quoted before it.
            names = re.findall(r"sub parameter field '(\w+)' must", msg) or ["Each list of entries"]
            msg = f"{names[-1]} must be a list of mappings, as in [{{name: web-1}}]."
        if errors:
            masker = Masker()
            hidden = [self.params.get(name) for name, option in self.declared_options.items() if option.get("no_log")]
            masker.add(*secrets_in(self.params), *(text for text in _texts(hidden) if len(text) >= DISTINCTIVE_LENGTH))
            # A pool named "f" must not turn "of type" into "o******** type".
            self.no_log_values: set[str] = {value for value in self.no_log_values if len(value) >= DISTINCTIVE_LENGTH}
            msg, result = masker.text(msg), {**result, "invocation": {}}
        super().fail_json(msg, **result)


def run(action: Action, options: Mapping[str, Any], verbatim: Collection[str] = (), **constraints: Any) -> None:
    """The whole of a module's `main`. `constraints` are AnsibleModule's, such as `required_if`."""
    module = DiscreetModule(options, supports_check_mode=True, **constraints)
    if all(map(os.environ.get, END_WITH_PLAYBOOK)):
        threading.Thread(target=_exit_when_output_closes, daemon=True).start()
    task = Task(dict(module.params), module.check_mode, run_command=module.run_command)
    module.params = _hide_no_log(task.params, options, Masker())
    module.no_log_values.clear()
    result = outcome(action, task, options, verbatim, module._diff)
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    module.params = task.masker.document(module.params)
    finish = module.fail_json if result.get("failed") else module.exit_json
    finish(**result)


def outcome(action: Action, task: Task, options: Mapping[str, Any], verbatim: Collection[str], diff: bool) -> Result:
    """The masked result or failure of `action`, in a module or in the action plugin that stands in for one.

    `no_log` parameters are hidden whole, and only real secrets are masked. `verbatim` names return values that later
    tasks depend on and that hold no secret, so that a password which equals a name cannot garble them.
    """
    masker = task.masker
    _hide_no_log(task.params, options, masker)
    try:
        result = action(task)
    except MissingLibrary as error:
        result = {"msg": missing_required_lib(error.library), "failed": True}
    except DroverError as error:
        result = {**error.result, "msg": masker.message(str(error)), "failed": True}
    except Exception as error:  # an uncaught traceback would reach the log unmasked
        message = f"Unexpected {type(error).__name__}: {error}"
        result = {"msg": message, "exception": traceback.format_exc(), "failed": True}
    masked = {key: value if key in verbatim else masker.document(value) for key, value in result.items()}
    if "findings" in result:
        masked["findings"] = list(map(masker.finding, result["findings"]))
    if task.warnings:
        masked["warnings"] = list(map(masker.text, task.warnings))
    if not diff:
        masked.pop("diff", None)
    return masked


def _exit_when_output_closes() -> None:
    """Then nobody awaits the result, also through sudo and ssh. An `async` task's wrapper keeps it open."""
    output, closed = select.poll(), select.POLLERR | select.POLLHUP
    output.register(_STANDARD_OUTPUT, closed)
    if output.poll()[0][1] & closed:
        os._exit(1)  # as a kill would: the next run resumes from anywhere


def _texts(document: Any) -> Iterator[str]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (Mapping, list)):
            pending.extend(value.values() if isinstance(value, Mapping) else value)


def _hide_no_log(params: Mapping[str, Any], options: Mapping[str, Any], masker: Masker) -> dict[str, Any]:
    """The parameters as they may be logged. Secrets found on the way go to the masker."""
    shown = dict(params)
    for name, option in options.items():
        for spelling in (name, *option.get("aliases", ())):
            value = params.get(spelling)
            if value is None:
                continue
            if option.get("no_log"):
                shown[spelling] = MASK
                masker.add(*secrets_in({name if is_secret_key(name) else "": value}))
            elif "options" in option and isinstance(value, list):
                shown[spelling] = [_hide_no_log(item, option["options"], masker) for item in value]
            elif "options" in option:
                shown[spelling] = _hide_no_log(value, option["options"], masker)
    return shown
