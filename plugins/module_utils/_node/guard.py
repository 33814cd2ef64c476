"""For the node role, to which a forgotten vars file looks like an order to remove what the node depends on."""

from __future__ import annotations

from typing import Any

from .._core.errors import refuse_on_error
from .._core.runner import Task
from .._spec.consent import Consent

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
        refuse_on_error(Consent.of(guard["cluster"], guard).lacking_for_keys("This node", {key: what}))
