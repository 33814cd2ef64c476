"""The options of the modules that manage single objects, read as the cluster file's pools are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from .._core.documents import overlay, plain
from .._core.errors import refuse_on_error
from .._core.text import unix_lines
from .model import Pool
from .readers import values
from .readers.reading import DUPLICATE, MISSING_KEY, Mistakes, Record, read, setting


@dataclass(frozen=True)
class MachineOptions(Pool):
    """A node template or a machine config."""

    name: str = setting(values.text, "")
    cloud_config: str = setting(lambda value: unix_lines(str(value)), "", secret=True)
    cloud_config_url: str = setting(values.url, "")


@dataclass(frozen=True)
class NodePool(Pool):
    node_template: str = setting(values.text, "")
    hostname_prefix: str = setting(
        values.matching(r"[a-z0-9][a-z0-9-]{0,58}", "a prefix has lower-case letters, digits and dashes"), ""
    )


Entry = TypeVar("Entry", MachineOptions, NodePool)


def entries(model: type[Entry], params: Mapping[str, Any]) -> list[Entry]:
    """One entry for each item of `each`, over the module's own options; or one of those options alone."""
    shared = {field.name: params[field.name] for field in fields(model) if params.get(field.name) is not None}
    mistakes = Mistakes()
    found: list[Entry] = []
    items: list[Any] = [{}] if params["each"] is None else params["each"]
    for index, item in enumerate(items):
        where = "" if params["each"] is None else f"each[{index}]"
        merged = plain(overlay(shared, item))
        entry, place = read(Record(model), merged, where, mistakes), f"{where}.name".lstrip(".")
        if not entry.name and not mistakes.touch(place):
            mistakes.add(MISSING_KEY.error(place, "There is no name.", "Give name, or a name in each entry."))
        elif entry.name in [known.name for known in found]:
            mistakes.add(DUPLICATE.error(place, f"Two entries are named {entry.name}.", "Keep one."))
        found.append(entry)
    refuse_on_error(mistakes)
    return found
