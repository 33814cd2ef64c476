"""Kubernetes manifests, which stay the user's own text. They are parsed only to be checked, named and masked."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ..._core.errors import InputError, MissingLibrary
from ..._core.masking import is_secret_key
from ..._core.text import unix_lines
from .values import kind_of

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True

SEPARATOR = "\n---\n"
# The cluster object holds them, and each plan a copy or two; etcd takes no object over 1.5 MiB.
MAX_BYTES = 400_000
_NOT_TEXT = ("bool", "null")


@dataclass(frozen=True)
class KubernetesObject:
    kind: str
    name: str
    namespace: str = ""
    secrets: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))


def manifest(value: Any) -> str:
    text = as_text(value)
    objects_in(text)
    return text


def audit_policy(value: Any) -> str:
    text = as_text(value)
    policies = [_entries(node) for node in _documents(text)]
    if len(policies) != 1 or _text(policies[0].get("kind")) != "Policy" or not _items(policies[0].get("rules")):
        raise InputError("The API server starts only with one object of the kind Policy that has rules.")
    if _text(policies[0].get("apiVersion")) != "audit.k8s.io/v1":
        raise InputError("The API server would not start with this policy. Set apiVersion: audit.k8s.io/v1.")
    return text


def as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)
    if not isinstance(value, str):
        raise InputError(f"This must be an object or its YAML text, but is {kind_of(value)}.")
    return unix_lines(value)


def joined(texts: list[str]) -> str:
    """After JSON at the very start, Kubernetes would expect JSON of the documents that follow."""
    text = SEPARATOR.join([*(each.removesuffix("\n") for each in texts[:-1]), *texts[-1:]])
    return f"---\n{text}" if text.startswith("{") else text


@lru_cache(maxsize=64)
def objects_in(text: str) -> tuple[KubernetesObject, ...]:
    """Raises InputError, which never quotes the text."""
    found = tuple(item for node in _documents(text) for item in _objects(node))
    if not found:
        raise InputError("This holds no object.")
    return found


def secrets_in_manifest(text: str) -> list[str]:
    """A text that cannot be parsed is secret as a whole."""
    try:
        return [secret for item in objects_in(text) for secret in item.secrets]
    except InputError:
        return [text]


def _documents(text: str) -> list[Any]:
    """As nodes, so that no alias is expanded."""
    if not HAS_YAML:
        raise MissingLibrary("PyYAML")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"This has more than {MAX_BYTES} bytes. Install it with Helm or Fleet instead.")
    try:
        return [node for node in yaml.compose_all(text, yaml.SafeLoader) if not node.tag.endswith(":null")]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at its line {mark.line + 1}" if mark else ""
        raise InputError(f"This is not valid YAML{place}. Check the indentation and the quotes.") from None
    except RecursionError:
        raise InputError("This is nested too deeply.") from None


def _objects(node: Any, in_list: bool = False) -> Iterator[KubernetesObject]:
    entries, line = _entries(node), node.start_mark.line + 1
    if not entries:
        raise InputError(f"Its line {line} begins no Kubernetes object. A file's name belongs under manifest_files.")
    kind, metadata = _text(entries.get("kind")), _entries(entries.get("metadata"))
    if kind.endswith("List") and "items" in entries and not in_list:
        yield from (found for item in _items(entries["items"]) for found in _objects(item, in_list=True))
        return
    name = _text(metadata.get("name"))
    for key, given in (("apiVersion", _text(entries.get("apiVersion"))), ("kind", kind), ("metadata.name", name)):
        if not given:
            raise InputError(f"The object at its line {line} has no {key}.")
    spec = _entries(entries.get("spec"))
    if kind == "HelmChart" and not {"chart", "chartContent"} & set(spec):
        raise InputError(f"The HelmChart at its line {line} has no spec.chart.")
    holders = [entries.get(key) for key in ("data", "stringData")] if kind == "Secret" else []
    secrets = [_text(value) for holder in holders for value in _entries(holder).values()]
    secrets += _named_secrets(node)
    with contextlib.suppress(InputError):
        secrets += (text for values in _documents(_text(spec.get("valuesContent"))) for text in _named_secrets(values))
    yield KubernetesObject(kind, name, _text(metadata.get("namespace")), tuple(filter(None, secrets)))


def _named_secrets(root: Any) -> Iterator[str]:
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            entries = _entries(node)
            yield from (_text(value) for key, value in entries.items() if is_secret_key(key))
            yield from [_text(entries.get("value"))] if is_secret_key(_text(entries.get("name"))) else ()
            pending += [*entries.values(), *_items(node)]


def _entries(node: Any) -> dict[str, Any]:
    return {_text(key): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _items(node: Any) -> list[Any]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _text(node: Any) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(_NOT_TEXT) else ""
