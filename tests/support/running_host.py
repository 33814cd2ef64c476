"""A tree that passes for a running host, for what a lab node cannot do: swap, modules, NICs, RPM. No command runs."""

import os

from plugins.module_utils._node.files.tree import Tree
from tests.support.trees import plant


class Running:
    """`answers` maps the start of a command to its output, to (code, output), or to a function that gives either."""

    def __init__(self, monkeypatch, root, files=(), family="debian", programs=(), units=()):
        self.root, self.calls, self.answers = root, [], {}
        self.units = {unit: dict(shown) for unit, shown in dict(units).items()}
        unit_files = {f"/usr/lib/systemd/system/{unit}": "" for unit in self.units}
        plant(root, {"/run/systemd/system/.keep": "", **unit_files, **dict(files)}, family)
        for program in programs:
            self.add_program(program)
        monkeypatch.setattr(Tree, "is_live", True)
        monkeypatch.setattr(os, "geteuid", lambda: 0)
        monkeypatch.setenv("PATH", str(root / "usr/sbin"))
        monkeypatch.setattr("ansible.module_utils.basic.AnsibleModule.run_command", self._run)

    def add_program(self, name):
        plant(self.root, {f"/usr/sbin/{name}": ""}, None)
        (self.root / "usr/sbin" / name).chmod(0o755)

    def _run(self, words, **_options):
        command = " ".join([os.path.basename(words[0]), *words[1:]])
        self.calls.append(command)
        answer = next((answer for start, answer in self.answers.items() if command.startswith(start)), None)
        if answer is None and command.startswith("systemctl "):
            answer = self._systemctl(*words[1:])
        answer = answer() if callable(answer) else answer
        return (*answer, "") if isinstance(answer, tuple) else (0, answer or "", "")

    def _systemctl(self, verb, unit="", *_more):
        effects = {
            "enable": {"UnitFileState": "enabled"},
            "disable": {"UnitFileState": "disabled"},
            "start": {"ActiveState": "active"},
            "stop": {"ActiveState": "inactive"},
        }
        shown = self.units.get(unit, {})
        shown.update(effects.get(verb, {}))
        return "".join(f"{key}={value}\n" for key, value in shown.items()) if verb == "show" else ""


ON = {"ActiveState": "active", "UnitFileState": "enabled"}
OFF = {"ActiveState": "inactive", "UnitFileState": "disabled"}
