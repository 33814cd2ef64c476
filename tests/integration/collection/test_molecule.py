"""Runs every scenario in extensions/molecule through the steps of its config.yml."""

import pytest

from tests.support import molecule, needs
from tests.support.checkout import ROOT

SCENARIOS = {path.parent.name for path in ROOT.glob("extensions/molecule/*/molecule.yml")}
PROGRAMS = {"cloud_config_server": ["nginx"]}
IN_THE_LAB = {"controller_roles", "joining", "own_nodes"}  # test_create_on_nodes.py runs the last


@pytest.mark.parametrize("scenario", sorted(SCENARIOS - IN_THE_LAB))
def test_scenario(scenario, tmp_path):
    for program in PROGRAMS.get(scenario, ()):
        needs.program(program, f"install the package {program}")
    molecule.run(scenario, tmp_path)


def test_the_controllers_roles_run_alone(rancher, vcsim, proxy, registry, tmp_path):
    before = set(vcsim.vm_names())
    molecule.run("controller_roles", tmp_path, rancher.env | vcsim.env | registry.env | {"LAB_PROXY_URL": proxy.url})
    assert set(vcsim.vm_names()) - before == {"db-1", *rancher.guests}
    assert [name.partition("-")[0] for name in rancher.guests] == ["built"]


def test_the_nodes_roles_run_alone(node_site, rancher, tmp_path):
    inventory = node_site.inventory({"rancher_site": node_site.settings}, control=node_site.boot("cp-1"))
    with node_site.connected(rancher) as logins:
        variables = logins | node_site.env | {"LAB_INVENTORY": str(inventory)}
        molecule.run("joining", tmp_path, variables, node_site.command())
    assert [machine["status"]["nodeRef"]["name"] for machine in rancher.objects("machines")] == ["cp-1"]
