"""Runs every scenario in extensions/molecule through the steps of its config.yml."""

import re
import subprocess

import pytest

from tests.support import needs
from tests.support.checkout import ROOT, ansible_environment

SCENARIOS = sorted(path.parent.name for path in ROOT.glob("extensions/molecule/*/molecule.yml"))
PROGRAMS = {"cloud_config_server": ["nginx"]}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(scenario, tmp_path):
    for program in PROGRAMS.get(scenario, ()):
        needs.program(program, f"install the package {program}")
    private = {"MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path / "molecule"), "ANSIBLE_HOME": str(tmp_path / "home")}
    done = subprocess.run(
        ["molecule", "test", "--scenario-name", scenario],
        cwd=ROOT,
        env=ansible_environment() | private | {"NO_COLOR": "1", "COLUMNS": "200"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    # Molecule passes over a step whose playbook is missing.
    succeeded = set(re.findall(r"(\w+)\]? ?:? Executed: Successful", done.stdout))
    assert succeeded >= {"check", "converge", "idempotence", "verify"}, done.stdout
