"""Runs a scenario of extensions/molecule."""

import re
import subprocess

from tests.support.checkout import ROOT, ansible_environment


def run(scenario, folder, env=None, enter=()):
    """`enter` goes before the command. Gives what molecule printed."""
    private = {"MOLECULE_EPHEMERAL_DIRECTORY": str(folder / "molecule"), "ANSIBLE_HOME": str(folder / "home")}
    done = subprocess.run(
        [*enter, "molecule", "test", "--scenario-name", scenario],
        cwd=ROOT,
        env=ansible_environment() | private | (env or {}) | {"NO_COLOR": "1", "COLUMNS": "200"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    # Molecule passes over a step whose playbook is missing.
    succeeded = set(re.findall(r"(\w+)\]? ?:? Executed: Successful", done.stdout))
    assert succeeded >= {"check", "converge", "idempotence", "verify"}, done.stdout
    return done.stdout
