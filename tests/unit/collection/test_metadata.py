"""What the collection says about itself stays complete as modules and roles are added."""

import ast
import importlib
import re

import pytest
import yaml

from tests.support.checkout import ROOT

GROUPS = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["action_groups"]
ROLES = sorted({path.name for path in ROOT.glob("roles/*")} - {"check_variables"})  # only a dependency of the others
# The option that puts a module into a group, and the ones that a user may then set for the whole group.
LOGINS = {
    "rancher": ("rancher_token", {"rancher_url", "ca_path", "validate_certs"}),
    "vsphere": ("hostname", {"port", "username", "password", "ca_path", "validate_certs"}),
}


def options_of(path):
    """From the documentation, which validate-modules holds to the argument spec."""
    assignments = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign))
    own = yaml.safe_load(next(node.value.value for node in assignments if node.targets[0].id == "DOCUMENTATION"))
    options = set(own.get("options") or ())
    for reference in own.get("extends_documentation_fragment", ()):
        if reference.startswith("drover.rancher."):
            file, _, part = reference.removeprefix("drover.rancher.").partition(".")
            fragment = importlib.import_module(f"plugins.doc_fragments.{file}").ModuleDocFragment
            options |= set(yaml.safe_load(getattr(fragment, part.upper() or "DOCUMENTATION"))["options"])
    return options


@pytest.fixture(scope="module")
def modules():
    return {path.stem: options_of(path) for path in ROOT.glob("plugins/modules/*.py")}


@pytest.mark.parametrize("group", sorted({*GROUPS, *LOGINS}))
def test_a_group_holds_exactly_the_modules_that_take_its_login(modules, group):
    login, shared = LOGINS[group]
    assert GROUPS[group] == sorted(name for name in modules if login in modules[name]), "edit meta/runtime.yml"
    assert [name for name in GROUPS[group] if not shared <= modules[name]] == []


def test_no_module_with_a_login_is_in_no_group(modules):
    secrets = {"rancher_token", "vcenter_password", "aws_secret_key", "aws_secret_access_key"}
    grouped = {name for members in GROUPS.values() for name in members}
    assert {name for name in modules if secrets & modules[name]} - grouped == set()


@pytest.mark.parametrize("role", ROLES)
def test_a_role_specifies_each_of_its_variables(role):
    specs = yaml.safe_load((ROOT / "roles" / role / "meta" / "argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    assert set(yaml.safe_load((ROOT / "roles" / role / "defaults" / "main.yml").read_text())) <= set(options)
    assert [name for name in options if not (name.startswith(f"{role}_") and options[name]["description"])] == []


@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_alone_in_a_play_of_some_molecule_scenario(role):
    files = ROOT.glob("extensions/molecule/*/converge.yml")
    plays = [str(play) for path in files for play in yaml.safe_load(path.read_text())]
    assert [role] in [re.findall(r"'drover\.rancher\.(\w+)'", play) for play in plays]


def test_the_public_workflow_runs_all_tests_and_sanity_from_the_oldest_core_on():
    jobs = yaml.safe_load((ROOT / ".github" / "workflows" / "test.yml").read_text())["jobs"]
    assert jobs["test"]["steps"][-1]["run"].rstrip().endswith("make test")
    assert jobs["sanity"]["steps"][-1]["run"] == "ansible-test sanity --docker --color -v"
    oldest = jobs["sanity"]["strategy"]["matrix"]["include"][0]["core"]
    assert yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["requires_ansible"] == f">={oldest}.0"
    assert list(ROOT.glob("tests/sanity/ignore-*")) == []
