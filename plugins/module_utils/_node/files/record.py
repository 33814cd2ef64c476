"""A small JSON file of ours on a node, with the version of its format."""

from __future__ import annotations

import json
from typing import Any

from ..._core.errors import InputError
from .tree import Tree

FORMAT = 1


def read_record(tree: Tree, path: str) -> dict[str, Any]:
    text = tree.read(path).text
    try:
        record = {"format": FORMAT} if text is None else json.loads(text)
        version = record.pop("format")
    except (ValueError, AttributeError, TypeError, KeyError):
        raise InputError(f"{path} is damaged. Put it back from a backup, or delete it to start afresh.") from None
    if version != FORMAT:
        raise InputError(f"Another release of drover.rancher wrote {path}. Upgrade the collection.")
    return dict(record)


def record_text(record: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **record}, indent=1, sort_keys=True) + "\n"
