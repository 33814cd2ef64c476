"""The lint against what was measured, reported or published by others."""

import json
import re

import pytest

from plugins.module_utils._cloud_config.lint.cloud_init_keys import CLOUD_INIT_KEYS
from plugins.module_utils._cloud_config.lint.run import lint
from tests.support import needs
from tests.support.checkout import ROOT
from tests.unit.cloud_config.lint.samples import KEY, config

VERDICTS = json.loads((ROOT / "tests/data/rancheros_verdicts.json").read_text())
CASES = json.loads((ROOT / "tests/data/cloud-configs.json").read_text())
# These boot, but without a setting that their author wrote.
IGNORED = {
    "dashed_top_level_key": "ssh_authorized_keys",
    "dashed_nested_key": "http_proxy",
    "write_files_append": "append",
    "unknown_rancher_key": "rancher.network",
    "cloud_init_only_keys": "flavor: cloud-init",
    "typo_inside_interfaces": "Did you mean address",
}


def errors(text, flavor):
    return [str(finding) for finding in lint(text, flavor) if finding.severity == "error"]


@pytest.mark.parametrize("verdict", VERDICTS, ids=lambda verdict: verdict["name"])
def test_agrees_with_the_boot_of_rancheros(verdict):
    found = errors(verdict["content"], "rancheros")
    if verdict["name"] in IGNORED:
        assert IGNORED[verdict["name"]] in found[0]
    else:
        assert bool(found) == (not verdict["boot_header_ok"] or bool(verdict["boot_parse_error"])), found


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_explains_a_public_report(case):
    first = lint(case["input"]["content"], case["input"]["flavor"])[0]
    assert first.id.partition("/")[0] in case["areas"]
    assert re.search(case["mentions"], f"{first.message} {first.fix}", re.IGNORECASE)


def test_a_proxied_rancheros_site_is_warned_only_of_its_repeated_hosts_line():
    site = f"""
        rancher:
          network:
            http_proxy: http://proxy.example.com:8080
            https_proxy: http://proxy.example.com:8080
            no_proxy: localhost,127.0.0.1,0.0.0.0,.example.com,172.16.0.0/21
        ssh_authorized_keys:
          - {KEY}
        runcmd:
          - echo "172.16.1.245 rancher.example.com" >> /etc/hosts
    """
    found = [(finding.id, finding.severity, finding.where) for finding in lint(config(site), "rancheros")]
    assert found == [("dns/hosts-duplicated", "warning", "line 10")]


@pytest.mark.parametrize("flavor", ["cloud-init", "rancheros"])
def test_keys_without_a_header_or_with_dashes_are_refused(flavor):
    assert "header is missing" in errors(f"ssh_authorized_keys:\n  - {KEY}\n", flavor)[0]
    assert "Write ssh_authorized_keys" in errors(config(f"ssh-authorized-keys:\n  - {KEY}"), flavor)[0]


def test_no_upstream_example_has_an_error():
    examples = sorted(needs.shared("data/cloud-init/examples").iterdir())
    assert len(examples) > 100
    assert {path.name: found for path in examples if (found := errors(path.read_text(), "cloud-init"))} == {}


def test_the_key_table_knows_every_key_and_type_of_the_upstream_schema():
    schema = json.loads(needs.shared("data/cloud-init/schema-cloud-config-v1.json").read_text())
    kinds = {"string": "text", "boolean": "bool", "integer": "int", "array": "list", "object": "map"}
    compared = []

    def gaps(node, shape, path):
        if not isinstance(node, dict) or not shape.kinds:
            return
        compared.append(path)
        if "$ref" in node:
            yield from gaps(schema["$defs"][node["$ref"].rpartition("/")[2]], shape, path)
        for branch in (*node.get("allOf", ()), *node.get("anyOf", ()), *node.get("oneOf", ())):
            yield from gaps(branch, shape, path)
        types = node.get("type", [])
        for name in [types] if isinstance(types, str) else types:
            if name in kinds and kinds[name] not in shape.kinds and not (name == "string" and "bool" in shape.kinds):
                yield f"{path} may be {name}"
        for key, child in node.get("properties", {}).items():
            if key in shape.keys:
                yield from gaps(child, shape.keys[key], f"{path}.{key}")
            elif not shape.other_keys:
                yield f"{path}.{key} is unknown"
        for child in node.get("patternProperties", {}).values() if shape.other_keys else ():
            yield from gaps(child, shape.other_keys, f"{path}.*")
        if shape.item:
            yield from gaps(node.get("items"), shape.item, f"{path}[]")

    assert list(gaps(schema, CLOUD_INIT_KEYS, "")) == []
    assert {".users[].lock-passwd", ".apt.sources.*.keyid", ".write_files[].source.uri"} <= set(compared)
