"""Runs playbooks as a user would, and modules in this process where speed matters."""

import contextlib
import importlib
import io
import json
import re
import subprocess
from dataclasses import dataclass
from unittest import mock

import yaml
from ansible.release import __version__ as core_version

from tests.support.checkout import ansible_environment


@dataclass
class Run:
    code: int
    output: str

    def count(self, column):
        """A column of the play recap, added up over the hosts."""
        recap = self.output.rpartition("PLAY RECAP")[2]
        counts = re.findall(rf"\b{column}=(\d+)", recap)
        assert counts, self.output
        return sum(map(int, counts))

    @property
    def changed(self):
        assert self.code == 0, self.output
        return self.count("changed")


def playbook(name, *args, env=None, cwd=None, program="ansible-playbook", probes=False):
    """Preflight stays offline unless `probes` says that every address in the file is the lab's."""
    offline = () if probes else ("-e", "rancher_offline=true")
    done = subprocess.run(
        [program, str(name), *offline, *map(str, args)],
        env=ansible_environment() | (env or {}),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    return Run(done.returncode, done.stdout)


def tasks(folder, task_list, *args, **options):
    """Run a list of tasks on localhost."""
    path = folder / "play.yml"
    path.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": task_list}]))
    return playbook(path, *args, **options)


def module(module_name, /, check=False, diff=False, **params):
    """Call a module's real main() and return its result; a failure has `failed`."""
    main = importlib.import_module(f"plugins.modules.{module_name}").main
    printed = io.StringIO()
    args = {**params, "_ansible_check_mode": check, "_ansible_diff": diff, "_ansible_no_log": True}
    with _as_a_module(args), contextlib.redirect_stdout(printed), contextlib.suppress(SystemExit):
        main()
    result = json.loads(printed.getvalue())
    result.pop("_ansible_new_secrets", None)  # as the controller does from 2.22 on, to mask them
    return result


@contextlib.contextmanager
def _as_a_module(args):
    """A module expects a process of its own, without the warnings of the one before."""
    warnings = "ansible.module_utils.common.warnings._global_warnings"
    if core_version.startswith("2.16."):
        given = json.dumps({"ANSIBLE_MODULE_ARGS": args}).encode()
        with mock.patch(warnings, []), mock.patch("ansible.module_utils.basic._ANSIBLE_ARGS", given):
            yield
        return
    from ansible.module_utils.testing import patch_module_args

    # Once a test has imported controller code, Ansible would print a module's warnings instead of returning them.
    as_target = mock.patch("ansible.module_utils._internal.is_controller", False)
    with as_target, mock.patch.dict(warnings, clear=True), patch_module_args(args):
        yield
