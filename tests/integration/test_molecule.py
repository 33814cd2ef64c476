"""Runs every scenario in extensions/molecule through the steps of its config.yml."""

import pytest

from tests.support import molecule, needs
from tests.support.checkout import ROOT

SCENARIOS = {path.parent.name for path in ROOT.glob("extensions/molecule/*/molecule.yml")}
PROGRAMS = {"cloud_config_server": ["nginx"]}
ON_NODES = {"own_nodes"}  # test_create_on_nodes.py runs these


@pytest.mark.parametrize("scenario", sorted(SCENARIOS - ON_NODES))
def test_scenario(scenario, tmp_path):
    for program in PROGRAMS.get(scenario, ()):
        needs.program(program, f"install the package {program}")
    molecule.run(scenario, tmp_path)
