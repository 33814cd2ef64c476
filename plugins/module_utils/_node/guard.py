"""For the node role, to which a forgotten vars file looks like an order to remove what the node depends on."""

from __future__ import annotations

from typing import Any

from .._core.errors import Refused
from .._core.findings import removal_needs_consent
from .._core.runner import Task

GUARD_OPTION: dict[str, Any] = {
    "guard": {
        "type": "dict",
        "options": {
            "cluster": {"type": "str", "required": True},
            "delete": {"type": "list", "elements": "str", "default": []},
        },
    }
}


def refuse_unless_named(task: Task, key: str, what: str) -> None:
    """`key` is that of the cluster file."""
    if guard := task.params.get("guard"):
        words = [f"{guard['cluster']}/{key}", f"{guard['cluster']}/.{key}"]
        if not {word.strip() for word in guard["delete"]}.intersection(words):
            raise Refused([removal_needs_consent("This node", key, what, words[:1])])
