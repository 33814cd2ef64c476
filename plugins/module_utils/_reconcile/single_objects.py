"""Single Rancher objects, for other people's playbooks. They go through the same engine as a cluster's parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._core.documents import Document
from .._core.errors import DroverError, Refused
from .._core.runner import Result, Task, run
from .._core.write_back import refuse_masks
from .._rancher.connection import RANCHER_OPTIONS, connect
from .._rancher.server import Server
from .._rancher.stores import Store
from .changes import as_diff
from .engine import Engine, retrying
from .identity import NOT_OURS, not_ours

_OPTIONS: dict[str, Any] = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "adopt": {"type": "bool", "default": False},
}
# Brings objects in line through the engine, and returns their ids by name.
Sync = Callable[[Task, Server, Engine], dict[str, str]]


def manage(sync: Sync, options: Mapping[str, Any], **constraints: Any) -> None:
    """The whole of such a module's `main`. `options` are its own, beside those that all of them have."""
    run(partial(_apply, sync), {**RANCHER_OPTIONS, **_OPTIONS, **options}, verbatim=("id", "ids"), **constraints)


def _apply(sync: Sync, task: Task) -> Result:
    """Always a preview first, so that one bad entry stops the task before any write."""
    if task.params["state"] == "present":
        refuse_masks(task.params)
    server, engine = connect(task), Engine("", task.masker, preview=True)
    ids = sync(task, server, engine)
    planned = engine.changes
    if planned and not task.check_mode:
        engine = Engine("", task.masker, preview=False)
        try:
            ids = retrying(lambda again: sync(task, server, engine))
        except DroverError as error:
            error.result["changed"] = bool(engine.changes)
            raise
    return {
        "changed": bool(planned),
        "id": next(iter(ids.values()), ""),
        "ids": ids,
        "plan": [change.as_dict() for change in planned],
        "findings": [finding.as_dict() for finding in engine.findings],
        "diff": as_diff(planned),
    }


def claim(task: Task, store: Store, live: Document | None) -> Document | None:
    """`live`, if this task may change it."""
    mark = store.mark(live)
    if live is not None and mark is not None and mark.owner:
        message = f"The {store.label} {mark.name} belongs to the cluster file of {mark.owner}."
        raise Refused([NOT_OURS.error("name", message, "Change it through that file.")])
    if live is not None and mark is None and not task.params["adopt"]:
        raise Refused([not_ours(store.label, store.name(live), "adopt: true")])
    return live
