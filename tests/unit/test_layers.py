"""Imports in module_utils point down, and only the layers meant for it use network clients."""

import ast

import pytest

from tests.support.checkout import ROOT

UTILS = ROOT / "plugins" / "module_utils"
LAYERS = [
    {"_core"},
    {"_spec"},
    {"_guest"},
    {"_payloads"},
    {"_checks", "_causes"},
    {"_rancher", "_vsphere", "_aws", "_node", "_web"},
    {"_flows"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
NETWORK = {"requests", "urllib3", "ssl", "http", "pyVmomi", "pyVim", "boto3", "botocore"}


def wrong_imports(path, source):
    package = path.parts[:-1]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = (*package[: len(package) - node.level + 1], *(node.module or "").split("."))[0]
            if RANK[target] > RANK[package[0]]:
                yield target
        elif isinstance(node, (ast.Import, ast.ImportFrom)) and RANK[package[0]] != RANK["_rancher"]:
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from NETWORK & {name.partition(".")[0] for name in names}


def test_every_file_keeps_to_its_layer():
    files = [path.relative_to(UTILS) for path in UTILS.rglob("*.py")]
    assert len(files) > len(RANK)
    assert [(str(path), name) for path in files for name in wrong_imports(path, (UTILS / path).read_text())] == []


@pytest.mark.parametrize(
    ("source", "name"), [("from .._flows.plan import Plan", "_flows"), ("import requests", "requests")]
)
def test_a_wrong_import_is_seen(source, name):
    assert list(wrong_imports((UTILS / "_spec" / "x.py").relative_to(UTILS), source)) == [name]
