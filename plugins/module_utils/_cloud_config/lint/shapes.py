"""The notation of the key tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class ValueShape:
    """What may stand in one place of a cloud-config."""

    kinds: frozenset[str]
    keys: Mapping[str, ValueShape] = field(default_factory=dict)
    other_keys: ValueShape | None = None  # None: any other key is unknown
    item: ValueShape | None = None
    choices: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    exact: bool = False  # RancherOS converts most scalars to the kind that it needs, but not these


def kind(*kinds: str) -> ValueShape:
    return ValueShape(frozenset(kinds))


def exactly(*kinds: str) -> ValueShape:
    return ValueShape(frozenset(kinds), exact=True)


def one_of(choices: str) -> ValueShape:
    return ValueShape(frozenset({"text"}), choices=tuple(choices.split()))


def list_of(item: ValueShape) -> ValueShape:
    return ValueShape(frozenset({"list"}), item=item)


def map_of(value: ValueShape) -> ValueShape:
    return ValueShape(frozenset({"map"}), other_keys=value)


def each(shape: ValueShape, names: str) -> dict[str, ValueShape]:
    return dict.fromkeys(names.split(), shape)


def record(*groups: Mapping[str, ValueShape], **keys: ValueShape) -> ValueShape:
    return ValueShape(frozenset({"map"}), {name: shape for group in (*groups, keys) for name, shape in group.items()})


def needing(names: str, shape: ValueShape) -> ValueShape:
    return replace(shape, required=tuple(names.split()))


def extensible(shape: ValueShape) -> ValueShape:
    return replace(shape, other_keys=ANY)


def either(*shapes: ValueShape) -> ValueShape:
    """Several shapes, of which at most one is a mapping and one a list."""
    mapping = next((shape for shape in shapes if "map" in shape.kinds), shapes[0])
    return replace(
        mapping,
        kinds=frozenset(name for shape in shapes for name in shape.kinds),
        item=next((shape.item for shape in shapes if shape.item), None),
        choices=tuple(choice for shape in shapes for choice in shape.choices),
        exact=any(shape.exact for shape in shapes),
    )


def places(shape: ValueShape, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path of every known key. Lists add no step, and a name of the user's choice is NAME."""
    if shape.item:
        yield from places(shape.item, path)
    if shape.other_keys:
        yield from places(shape.other_keys, (*path, "NAME"))
    for name, child in shape.keys.items():
        yield (*path, name)
        yield from places(child, (*path, name))


ANY = kind()
TEXT = kind("text")
FLAG = kind("bool")
NUMBER = kind("int")
NULL = kind("null")
TEXTS = list_of(TEXT)
MAPPING = map_of(ANY)
LIST = list_of(ANY)
