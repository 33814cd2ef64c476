"""Reads nested data into frozen dataclasses, collecting every mistake with its path."""

from __future__ import annotations

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Union

from ..._core.errors import InputError
from ..._core.findings import Finding, declare
from ..._core.masking import is_secret_key
from ..._core.text import closest, shorten
from .values import MAX_ENTRIES, is_blank, kind_of, login_masked, trimmed

UNKNOWN_KEY = declare("spec/unknown-key", "A key of the cluster file is misspelt or misplaced.")
MISSING_KEY = declare("spec/missing-key", "A key that the cluster file needs is missing.")
INVALID_VALUE = declare("spec/invalid-value", "A key's value cannot be used.")
DUPLICATE = declare("spec/duplicate", "Something is given twice in the cluster file.")

MAX_MISTAKES = 200
_TOP = "rancher_cluster"
# Spaces part entries too, except around the slash of a range.
_SEPARATOR = re.compile(r"[,;\n]|(?<![/\s])\s+(?![/\s])")
# What Rancher and other tools call our keys.
_OTHER_NAMES = {
    **dict.fromkeys(("quantity", "replicas", "nodes", "size"), "count"),
    **dict.fromkeys(("version", "k8s_version"), "kubernetes_version"),
    **dict.fromkeys(("node_pools", "machine_pools"), "pools"),
    **dict.fromkeys(("user", "login"), "username"),
    **{"url": "http", "ram": "memory_mb", "plugin": "cni", "cluster_cidr": "pod_cidr", "clone_from": "template"},
    **{"ssh_keys": "ssh_authorized_keys", "user_data": "cloud_config", "vcpus": "cpus"},
}


class Mistakes(list[Finding]):
    def __init__(self, root: type | None = None) -> None:
        """`root` is the model of the whole file, in which a misplaced key is looked up."""
        super().__init__()
        self.root = root
        self.named: set[str] = set()  # every key that was given a value, as in pools[0].cpus
        self.emptied: set[str] = set()  # the lists and mappings that have an empty entry

    def add(self, finding: Finding) -> None:
        if len(self) < MAX_MISTAKES:
            self.append(finding)

    def invalid(self, where: str, problem: str) -> None:
        """A reader's last sentence is its advice, if it has more than one."""
        message, separator, fix = problem.rpartition(". ")
        if separator and fix[:1].isupper():
            self.add(INVALID_VALUE.error(where or _TOP, f"{message}.", fix))
        else:
            self.add(INVALID_VALUE.error(where or _TOP, problem, f"Correct {where or _TOP}."))

    def touch(self, where: str) -> bool:
        """Whether a mistake lies at, above or below `where`, so that a rule about it would only echo that one."""
        return any(_within(where, found.where) or _within(found.where, where) for found in self)


def _within(inner: str, outer: str) -> bool:
    return inner == outer or inner.startswith((f"{outer}.", f"{outer}["))


class NestedReader(ABC):
    """Reads a list or a mapping. It records mistakes and goes on, where a reader of one value raises."""

    @abstractmethod
    def read(self, value: Any, where: str, mistakes: Mistakes) -> Any: ...


Reader = Union[NestedReader, Callable[[Any], Any]]


def read(reader: Reader, value: Any, where: str, mistakes: Mistakes) -> Any:
    """The clean value, or None where it is unset or wrong."""
    if is_blank(value):
        return None
    try:
        return reader.read(value, where, mistakes) if isinstance(reader, NestedReader) else reader(value)
    except InputError as error:
        mistakes.invalid(where, str(error))
        return None


def setting(
    reader: Reader, default: Any = None, *, aliases: tuple[str, ...] = (), secret: bool = False, eks_only: bool = False
) -> Any:
    """A dataclass field that is a key of the file. A callable default is a factory."""
    metadata = {"reader": reader, "aliases": aliases, "eks_only": eks_only}
    factory = default if callable(default) else lambda: default
    # pylint: disable-next=invalid-field-call
    return dataclasses.field(default_factory=factory, metadata=metadata, repr=not secret)


def keys_of(model: type) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(model) if "reader" in field.metadata]


def section(model: type, shorthand: str | None = None) -> Any:
    return setting(Record(model, shorthand), model)


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"This must be a mapping of keys to values, but is {kind_of(value)}.")
    return dict(value)


def _refuse_beyond(limit: int, entries: int) -> None:
    if entries > limit:
        raise InputError(f"This has {entries} entries; the limit is {limit}.")


def _given_twice(where: str, name: str) -> Finding:
    return DUPLICATE.error(where, f"{name} is given twice, with different values.", "Keep one.")


@dataclasses.dataclass(frozen=True)
class ListOf(NestedReader):
    """A list, or one item alone. With `split`, a text holds several. A reader may return a tuple of several items."""

    item: Reader
    split: bool = False
    repeats: bool = False
    limit: int = MAX_ENTRIES

    def read(self, value: Any, where: str, mistakes: Mistakes) -> tuple[Any, ...]:
        items = value if isinstance(value, list) else [value]
        if self.split and isinstance(value, str):
            items = [part for part in _SEPARATOR.split(value) if not is_blank(part)]
        _refuse_beyond(self.limit, len(items))
        clean: list[Any] = []
        for index, item in enumerate(items):
            place = f"{where}[{index}]"
            result = read(self.item, item, place, mistakes)
            if is_blank(item):
                mistakes.emptied.add(where)
            if result is None and isinstance(self.item, Record):
                if is_blank(item):
                    mistakes.add(MISSING_KEY.error(place, "This entry is empty.", "Fill it in or remove it."))
                result = self.item.model()  # keeps later entries at the index that the file gives them
            clean += result if isinstance(result, tuple) else [] if result is None else [result]
            _refuse_beyond(self.limit, len(clean))
        return tuple(clean if self.repeats or isinstance(self.item, Record) else dict.fromkeys(clean))


@dataclasses.dataclass(frozen=True)
class MapOf(NestedReader):
    """Names that the user chooses, sorted, so that their order in the file makes no difference."""

    key: Callable[[Any], str]
    item: Reader
    blank: Any = None
    limit: int = MAX_ENTRIES

    def read(self, value: Any, where: str, mistakes: Mistakes) -> dict[str, Any]:
        entries = mapping(value)
        _refuse_beyond(self.limit, len(entries))
        clean: dict[str, Any] = {}
        for typed, item in entries.items():
            if is_blank(typed):
                mistakes.add(MISSING_KEY.error(where, "An entry has no name.", "Name it or remove it."))
                continue
            place = f"{where}.{shorten(trimmed(login_masked(typed)))}"
            # A wrongly indented password lands here, and the reader's own message would quote it.
            discreet = Mistakes() if is_secret_key(typed) else mistakes
            name, result = read(self.key, typed, place, mistakes), read(self.item, item, place, discreet)
            if discreet is not mistakes and discreet:
                mistakes.invalid(place, "This value cannot be used here. Check its indentation.")
            if item is not None and is_blank(item):
                result = self.blank
                mistakes.emptied.add(where)
            if name is None or result is None:
                continue
            if clean.setdefault(name, result) != result:
                mistakes.add(_given_twice(place, name))
        return dict(sorted(clean.items()))


@dataclasses.dataclass(frozen=True)
class Record(NestedReader):
    """A dataclass of settings. A bare text stands for its `shorthand` key."""

    model: type
    shorthand: str | None = None

    def read(self, value: Any, where: str, mistakes: Mistakes) -> Any:
        if self.shorthand and isinstance(value, str):
            value = {self.shorthand: value}
        fields = {key: field for field in keys_of(self.model) for key in (field.name, *field.metadata["aliases"])}
        given: dict[str, Any] = {}
        entries = mapping(value)
        for typed, item in entries.items():
            field = fields.get(trimmed(typed))
            if field is None:
                if len(mistakes) < MAX_MISTAKES:
                    beside_secret = item is None and any(map(is_secret_key, entries))
                    mistakes.add(self._unknown(trimmed(typed), beside_secret, where, mistakes.root))
                continue
            place = _joined(where, trimmed(typed))
            result = read(field.metadata["reader"], item, place, mistakes)
            if result is not None and given.setdefault(field.name, result) != result:
                mistakes.add(_given_twice(place, field.name))
        mistakes.named.update(_joined(where, name) for name in given)
        return self.model(**given)

    def _unknown(self, typed: str, beside_secret: bool, where: str, root: type | None) -> Finding:
        """Inside braces, YAML makes a key of `password:abc`, and of the rest of a password after a comma."""
        key, separator = re.split(r"([:=]|$)", typed, maxsplit=1)[:2]
        name = shorten(key)
        place = _joined(where, name) or _TOP
        if separator:
            fix = "Put a colon and a space between them."
            return UNKNOWN_KEY.error(place, f"The key {name!r} runs into its value.", fix)
        if beside_secret:
            message = "An unknown key without a value stands beside a password, and may be a part of it."
            return UNKNOWN_KEY.error(where or _TOP, message, "Put the password in quotes, or remove the key.")
        return UNKNOWN_KEY.error(place, f"There is no key {name!r} here.", self._hint(key, root))

    def _hint(self, typed: str, root: type | None) -> str:
        names = [field.name for field in keys_of(self.model)]
        below = dict(reversed(list(_paths_below(self.model))))
        if typed in below:
            return f"Did you mean {below[typed]}?"
        if _OTHER_NAMES.get(typed) in names:
            return f"Did you mean {_OTHER_NAMES[typed]}?"
        if root and typed in [field.name for field in keys_of(root)]:
            return f"Did you mean {typed} at the top level? Indent it less."
        longer = [
            name for name in names if name.startswith(f"{typed.lower()}_") or typed.lower().startswith(f"{name}_")
        ]
        meant = closest(typed, names) or next(iter(longer), None) or below.get(closest(typed, below) or "")
        meant = meant or (dict(_paths_below(root)).get(typed) if root else None)
        return f"Did you mean {meant}?" if meant else f"The keys here are {', '.join(names)}."


def _joined(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _paths_below(model: type) -> Iterator[tuple[str, str]]:
    """Each key one section down, with its path: a key at the wrong depth is the commonest slip."""
    for field in keys_of(model):
        reader = field.metadata["reader"]
        if isinstance(reader, Record):
            yield from ((inner.name, f"{field.name}.{inner.name}") for inner in keys_of(reader.model))
