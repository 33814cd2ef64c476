"""Reads nested data into frozen dataclasses, collecting every mistake with its path."""

from __future__ import annotations

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Union

from .._core.errors import InputError
from .._core.findings import ERROR, Finding
from .._core.text import closest, shorten
from .values import kind_of

MAX_MISTAKES = 200


class Mistakes(list[Finding]):
    def add(self, slug: str, where: str, message: str, fix: str) -> None:
        if len(self) < MAX_MISTAKES:
            self.append(Finding(f"spec/{slug}", ERROR, where or "rancher_cluster", message, fix))

    def invalid(self, where: str, problem: str) -> None:
        """A reader's last sentence is its advice, if it has more than one."""
        message, separator, fix = problem.rpartition(". ")
        if separator and fix[:1].isupper():
            self.add("invalid-value", where, f"{message}.", fix)
        else:
            self.add("invalid-value", where, problem, f"Correct {where or 'rancher_cluster'}.")

    def touch(self, where: str) -> bool:
        """Whether a mistake lies at, above or below `where`, so that a rule about it would only echo that one."""
        return any(_within(where, found.where) or _within(found.where, where) for found in self)


def _within(inner: str, outer: str) -> bool:
    return inner == outer or inner.startswith((f"{outer}.", f"{outer}["))


class Shape(ABC):
    """A reader of a container. It records mistakes and goes on, where a reader of one value raises."""

    @abstractmethod
    def read(self, value: Any, where: str, mistakes: Mistakes) -> Any: ...


Reader = Union[Shape, Callable[[Any], Any]]


def read(reader: Reader, value: Any, where: str, mistakes: Mistakes) -> Any:
    """The clean value, or None where it is unset or wrong."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        return reader.read(value, where, mistakes) if isinstance(reader, Shape) else reader(value)
    except InputError as error:
        mistakes.invalid(where, str(error))
        return None


def setting(reader: Reader, default: Any = None, *, aliases: tuple[str, ...] = (), secret: bool = False) -> Any:
    """A dataclass field that is a key of the file. A callable default is a factory."""
    metadata = {"reader": reader, "aliases": aliases}
    factory = default if callable(default) else lambda: default
    return dataclasses.field(default_factory=factory, metadata=metadata, repr=not secret)


def section(model: type, shorthand: str | None = None) -> Any:
    return setting(Record(model, shorthand), model)


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"This must be a mapping of keys to values, but is {kind_of(value)}.")
    return dict(value)


@dataclasses.dataclass(frozen=True)
class ListOf(Shape):
    """A list, or one item alone. With `split`, a text holds several. A reader may return a tuple of several items."""

    item: Reader
    split: bool = False
    repeats: bool = False
    limit: int = 1000

    def read(self, value: Any, where: str, mistakes: Mistakes) -> tuple[Any, ...]:
        if self.split and isinstance(value, str):
            value = re.split(r"[,;\n]", value)
        items = value if isinstance(value, list) else [value]
        if len(items) > self.limit:
            raise InputError(f"This has {len(items)} entries; the limit is {self.limit}.")
        clean: list[Any] = []
        for index, item in enumerate(items):
            result = read(self.item, item, f"{where}[{index}]", mistakes)
            if result is None and isinstance(self.item, Record):
                if item is None or isinstance(item, str):
                    mistakes.add("missing-key", f"{where}[{index}]", "This entry is empty.", "Fill it in or remove it.")
                result = self.item.model()  # keeps later entries at the index that the file gives them
            clean += result if isinstance(result, tuple) else [] if result is None else [result]
        return tuple(clean if self.repeats or isinstance(self.item, Record) else dict.fromkeys(clean))


@dataclasses.dataclass(frozen=True)
class MapOf(Shape):
    """Names that the user chooses, sorted, so that their order in the file makes no difference."""

    key: Callable[[Any], str]
    item: Reader
    blank: Any = None
    limit: int = 1000

    def read(self, value: Any, where: str, mistakes: Mistakes) -> dict[str, Any]:
        entries = mapping(value)
        if len(entries) > self.limit:
            raise InputError(f"This has {len(entries)} entries; the limit is {self.limit}.")
        clean: dict[str, Any] = {}
        for typed, item in entries.items():
            place = f"{where}.{shorten(typed.strip())}"
            name, result = read(self.key, typed, place, mistakes), read(self.item, item, place, mistakes)
            if item == "":
                result = self.blank
            if name is None or result is None:
                continue
            if clean.setdefault(name, result) != result:
                mistakes.add("duplicate", place, f"{name} is given twice, with different values.", "Keep one.")
        return dict(sorted(clean.items()))


@dataclasses.dataclass(frozen=True)
class Record(Shape):
    """A dataclass of settings. A bare text stands for its `shorthand` key."""

    model: type
    shorthand: str | None = None

    def read(self, value: Any, where: str, mistakes: Mistakes) -> Any:
        if self.shorthand and isinstance(value, str):
            value = {self.shorthand: value}
        fields = {
            key: field for field in dataclasses.fields(self.model) for key in (field.name, *field.metadata["aliases"])
        }
        given: dict[str, Any] = {}
        for typed, item in mapping(value).items():
            place = f"{where}.{shorten(typed.strip())}".lstrip(".")
            field = fields.get(typed.strip())
            if field is None:
                if len(mistakes) < MAX_MISTAKES:
                    mistakes.add("unknown-key", place, f"There is no key {shorten(typed)!r} here.", self._hint(typed))
                continue
            result = read(field.metadata["reader"], item, place, mistakes)
            if result is not None and given.setdefault(field.name, result) != result:
                mistakes.add("duplicate", place, f"{field.name} is given twice, with different values.", "Keep one.")
        return self.model(**given)

    def _hint(self, typed: str) -> str:
        names = [field.name for field in dataclasses.fields(self.model)]
        below = dict(reversed(list(_paths_below(self.model))))
        if typed in below:
            return f"Did you mean {below[typed]}?"
        longer = [
            name for name in names if name.startswith(f"{typed.lower()}_") or typed.lower().startswith(f"{name}_")
        ]
        meant = closest(typed, names) or next(iter(longer), None) or below.get(closest(typed, below) or "")
        return f"Did you mean {meant}?" if meant else f"The keys here are {', '.join(names)}."


def _paths_below(model: type) -> Iterator[tuple[str, str]]:
    """Each key one section down, with its path: a key at the wrong depth is the commonest slip."""
    for field in dataclasses.fields(model):
        reader = field.metadata["reader"]
        if isinstance(reader, Record):
            yield from ((inner.name, f"{field.name}.{inner.name}") for inner in dataclasses.fields(reader.model))
