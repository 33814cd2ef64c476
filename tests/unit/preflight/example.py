"""A failing and a passing example of a rule. Each file in examples/ has a dict EXAMPLES of them, by rule id."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.parse import parse
from tests.support.site import cluster_file


@dataclass
class Example:
    """Each side holds keys to lay over a small sound cluster file, and under "facts" any other fields of Facts."""

    failing: dict
    passing: dict


def facts_of(side):
    settings = {key: value for key, value in side.items() if key != "facts"}
    return Facts(parse(cluster_file(**settings)), **side.get("facts", {}))


def all_examples():
    files = sorted(Path(__file__).with_name("examples").glob("*.py"))
    modules = [importlib.import_module(f"tests.unit.preflight.examples.{path.stem}") for path in files]
    return {rule_id: example for module in modules for rule_id, example in module.EXAMPLES.items()}
