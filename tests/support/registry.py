"""Every finding that the collection declares. The registry fills as its files are imported."""

import importlib

from plugins.module_utils._core.findings import REGISTRY
from tests.support.checkout import ROOT


def meanings():
    """By id, sorted. A rule and a cause that share an id each give one."""
    for path in ROOT.glob("plugins/module_utils/**/*.py"):
        importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    found = {}
    for finding_id, meaning in sorted({(declared.id, declared.meaning) for declared in REGISTRY}):
        found.setdefault(finding_id, []).append(meaning)
    return found
