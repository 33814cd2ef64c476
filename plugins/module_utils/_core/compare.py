"""The one comparison: what a live object must become so that our fields hold and other people's stay."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from .documents import Document, dig, overlay, without_nulls

Path = tuple[str, ...]
Difference = tuple[Path, Any, Any]

# Lists whose items are told apart by name, so that their order means nothing.
NAMED_LISTS = {"machinePools": "name", "agentEnvVars": "name", "nodeGroups": "nodegroupName"}
# Blocks that turn a feature on by being there, however empty.
_SWITCHES = ("s3BackupConfig", "vsphereCloudProvider")
# Rancher passes these on as they are, so false and 0 in them are not the same as unset.
_FREE_FORM = {"machineGlobalConfig", "machineSelectorConfig", "chartValues"}
_FREE_FORM |= {"ignoreDaemonSets"}  # unset, it is true


class _ByName(dict[str, Any]):
    """A named list, seen as a mapping."""


def field_tree(wanted: Document) -> Document:
    """The names of the fields that `wanted` sets, without their values."""

    def names(value: Any) -> Document:
        return {key: names(item) for key, item in value.items()} if isinstance(value, Mapping) else {}

    return names(_keyed(wanted))


def with_overrides(payload: Document, overrides: Document) -> Document:
    """Mappings merge deeply and named lists by name; other lists are replaced, and null leaves a field unset."""
    merged: Document = without_nulls(_unkeyed(overlay(_keyed(payload), _keyed(overrides))))
    return merged


def converge(live: Document, wanted: Document, owned: Document, maps: Collection[str] | None = None) -> Document:
    """`live` with the fields of `wanted`, and without those in `owned` that are no longer wanted.

    An API that merges what it is sent keeps an omitted field. For one, `maps` names the fields that it replaces
    whole; everywhere else a released field is set to its empty value.
    """

    def step(path: Path, current: Any, target: Mapping[str, Any], ours: Mapping[str, Any]) -> Document:
        result = dict(current) if isinstance(current, Mapping) else {}
        for key in [key for key in ours if key in result and key not in target]:
            if isinstance(current, _ByName):
                del result[key]
            elif maps is not None and key in _SWITCHES:
                result[key] = None
            elif isinstance(result[key], Mapping) and ours[key]:
                result[key] = step((*path, key), result[key], {}, ours[key])
                if maps is None and not result[key]:
                    del result[key]
            elif maps is None or (path and path[-1] in maps):
                del result[key]
            elif result[key] is not None:
                result[key] = type(result[key])()
        for key, value in target.items():
            if isinstance(value, Mapping):
                if value or key not in ours:
                    result[key] = step((*path, key), result.get(key), value, ours.get(key, {}))
                elif isinstance(result.get(key), Mapping):
                    result[key] = step((*path, key), result[key], {}, ours[key])
            elif not _same_at((*path, key), result.get(key), value) or (key not in result and key not in ours):
                result[key] = value
        return result

    return copy.deepcopy(_unkeyed(step((), _keyed(live), _keyed(wanted), owned)))


def postponing(wanted: Document, live: Document, owned: Document, paths: Iterable[Path]) -> Document:
    """`wanted`, but under each of `paths` with those fields of `live` that are ours, so that nothing there changes."""

    def ours(value: Any, names: Document) -> Any:
        if not isinstance(value, Mapping):
            return value
        return {key: ours(value[key], names[key]) for key in value if key in names}

    result, kept = _keyed(wanted), ours(_keyed(live), owned)
    for path in paths:
        parent = dig(result, *path[:-1], default={})
        parent.pop(path[-1], None)
        if dig(kept, *path):
            parent[path[-1]] = dig(kept, *path)
    return _unkeyed(result)


def leaving_alone(wanted: Document, live: Document, owned: Document, paths: Iterable[Path]) -> Document:
    """`wanted`, so that the single fields at `paths` stay as in `live`, and the mark claims what it did."""
    result, current = _keyed(wanted), _keyed(live)
    for *above, name in paths:
        parent, value = dig(result, *above), dig(current, *above, name)
        if parent is None:
            continue
        if dig(owned, *above, name) is None:
            parent.pop(name, None)
        elif value is not None or name in parent:
            parent[name] = type(parent[name])() if value is None else value
        if above and not parent:
            del dig(result, *above[:-1])[above[-1]]
    return _unkeyed(result)


def differences(before: Document, after: Document) -> list[Difference]:
    """Each field that differs, with both values."""

    def walk(path: Path, old: Any, new: Any) -> Iterator[Difference]:
        sides = [side for side in (old, new) if side is not None]
        if sides and all(isinstance(side, Mapping) for side in sides):
            for key in sorted({*(old or ()), *(new or ())}):
                yield from walk((*path, key), (old or {}).get(key), (new or {}).get(key))
        elif not _same_at(path, old, new):
            yield path, old, new

    return list(walk((), _keyed(before), _keyed(after)))


def restoring(changed: Iterable[Difference]) -> Document:
    """The overrides that keep each differing field at its earlier value."""
    overrides: Document = {}
    for path, old, _new in changed:
        parent = overrides
        for index, key in enumerate(path[:-1]):
            name_field = NAMED_LISTS.get(path[index - 1]) if index else None
            parent = parent.setdefault(key, {name_field: key} if name_field else {})
        parent[path[-1]] = old
    return _unkeyed(overrides)


def same(left: Any, right: Any) -> bool:
    """Equal as Rancher stores them: it trims text, omits empty values and labels nested objects with a type."""
    return _same_at((), left, right)


def _same_at(path: Path, left: Any, right: Any) -> bool:
    zeros_count = not _FREE_FORM.isdisjoint(path)
    # An empty value of a chart replaces its default, and a label may be empty.
    if ("chartValues" in path or path[-2:-1] == ("labels",)) and (left is None) != (right is None):
        return {} in (left, right)
    if path[-1:] == ("machineSelectorFiles",) or path[-2:] == ("machineGlobalConfig", "kube-apiserver-arg"):
        left, right = map(without_pod_security, (left, right))
    return bool(_essence(left, zeros_count) == _essence(right, zeros_count))


def without_pod_security(items: Any) -> Any:
    """Without the file or the argument that Rancher's webhook puts into this list at each write, for a template."""
    items = [items] if isinstance(items, str) else items
    return (
        [item for item in items if "/config/rancher-psact.yaml" not in str(item)] if isinstance(items, list) else items
    )


def _essence(value: Any, zeros_count: bool) -> Any:
    if isinstance(value, Mapping):
        value = {key: _essence(item, zeros_count) for key, item in value.items() if not _is_type_label(key, item)}
        value = {key: item for key, item in value.items() if item is not None}
    elif isinstance(value, (list, tuple)):
        value = [_essence(item, zeros_count) for item in value]
    elif isinstance(value, str):
        value = value.strip()
    return value if zeros_count and isinstance(value, (int, float)) else value or None


def _is_type_label(key: str, value: Any) -> bool:
    return key == "type" and isinstance(value, str) and value.startswith("/v3/")


def _keyed(value: Any, name: str = "") -> Any:
    if isinstance(value, Mapping):
        return {key: _keyed(item, key) for key, item in value.items()}
    if name in NAMED_LISTS and isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
        return _ByName((str(item.get(NAMED_LISTS[name])), _keyed(item)) for item in value)
    return value


def _unkeyed(document: Mapping[str, Any]) -> Document:
    result = dict(document)
    for key, value in document.items():
        if isinstance(value, Mapping):
            result[key] = list(_unkeyed(value).values()) if key in NAMED_LISTS else _unkeyed(value)
    return result
