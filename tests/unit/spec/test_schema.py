"""The JSON Schema that editors use agrees with the parser."""

import json

import jsonschema
import pytest
import yaml

from tests.schema import generate
from tests.support.checkout import ROOT
from tests.unit.spec.files import EXTRAS, HERE, MINIMAL, PROXIED, file_with, mistakes_in
from tests.unit.spec.test_spellings import SPELLINGS

SCHEMA = json.loads((ROOT / generate.PATH).read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
# The parser forgives these, and an editor does well to point them out.
UNTIDY = ["\ufeffprod", "\u200b prod", {" http ": "http://proxy.example.com:8080", "no_proxy": None}]
MISTAKES = [
    {"vsphre": {}},
    {"name": "Prod"},
    {"distribution": "rke3"},
    {"kubernetes_version": 1.3},
    {"network": "canal"},
    {"network.cni": "canel"},
    {"network.mtu": 100},
    {"network.encryption": "maybe"},
    {"hosts": ["a"]},
    {"registries.auth": {"r.example": {"user": "a"}}},
    {"pools": [{"roles": ["worker"], "count": 1}]},
    {"pools.0.quantity": 3},
    {"pools.0.count": -1},
    {"pools.0.count": "three"},
    {"pools.0.memory_mb": "8G"},
    {"pools.0.roles": ["master"]},
    {"pools.0.taints": ["dedicated"]},
    {"pools.0.taints": [{"key": "a", "effect": "Never"}]},
    {"pools.0.vsphere.cloud_provider": {"username": "a"}},
]


def complaints(cluster):
    return [error.message for error in VALIDATOR.iter_errors({"rancher_cluster": cluster, "other_variable": 1})]


def mappings_in(document):
    if isinstance(document, dict):
        yield document
    if isinstance(document, (dict, list)):
        for item in document.values() if isinstance(document, dict) else document:
            yield from mappings_in(item)


def test_it_is_current_and_valid():
    assert (ROOT / generate.PATH).read_text() == generate.schema_text(), "run `make docs`"
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_it_accepts_every_example():
    paths = [*ROOT.glob("examples/*.yml"), *ROOT.glob("examples/fleet/**/*.yml"), HERE / "full_example.yml"]
    holders = [found for path in paths for found in mappings_in(yaml.safe_load(path.read_text()))]
    files = [holder for holder in holders if holder.keys() & SCHEMA["properties"]]
    assert len(files) >= len(paths)
    for file in [*files, {"rancher_cluster": file_with(EXTRAS)}]:
        VALIDATOR.validate(file)


@pytest.mark.parametrize(("path", "clean", "typed"), SPELLINGS, ids=[row[0] for row in SPELLINGS])
def test_it_accepts_what_the_parser_does_and_templates(path, clean, typed):
    for spelling in [clean, *typed, None, "{{ from_elsewhere }}"]:
        assert spelling in UNTIDY or complaints(file_with(PROXIED, {path: spelling})) == []


@pytest.mark.parametrize("change", MISTAKES, ids=str)
def test_it_refuses_what_the_parser_does(change):
    assert mistakes_in(file_with(change))
    assert complaints(file_with(change))
    assert not VALIDATOR.is_valid({"rancher_site": file_with(change)})


def test_a_cluster_may_leave_to_the_site_what_it_likes():
    assert complaints({"name": "prod"}) == complaints({"pools": MINIMAL["pools"]}) == []


def test_completion_has_descriptions_choices_and_defaults():
    keys = [key for shape in mappings_in(SCHEMA) if "type" in shape for key in shape.get("properties", {}).values()]
    assert len(keys) > 100
    assert all(key["description"].endswith(".") for key in keys)
    distribution = SCHEMA["definitions"]["cluster"]["properties"]["distribution"]
    assert (distribution["anyOf"][0]["enum"], distribution["default"]) == (["rke2", "k3s", "rke1", "eks"], "rke2")
