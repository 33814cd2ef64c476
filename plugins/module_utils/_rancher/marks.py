"""The mark on each Rancher object that we make. It holds all that a later run needs to know."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from typing import Any

from .._core.documents import Document
from .._core.errors import DroverError

MARK_ANNOTATION = "drover.rancher/mark"
OWNER_LABEL = "drover.rancher/owner"
FORMAT = 1
_ROUNDS = 200_000


@dataclass(frozen=True)
class Mark:
    owner: str  # the cluster whose file made the object, or "" for a module used alone
    name: str  # the object's own name, so that a copy of it is not ours
    part: str = ""  # the pool or purpose that it serves
    fields: Document = field(default_factory=dict)  # the names of the fields that we set
    secrets: str = ""  # a digest of what Rancher never returns
    counts: dict[str, int] = field(default_factory=dict)  # for each pool, the last count that we applied
    guests: dict[str, str] = field(default_factory=dict)  # for each pool, a digest of its cloud-config and inputs
    adopted: dict[str, list[str]] = field(default_factory=dict)  # for each pool on an unmarked config, our fields
    nodes: Document = field(default_factory=dict)  # what must outlast a run about nodes that Rancher does not make
    holds: dict[str, list[str]] = field(default_factory=dict)  # by key of the file, what Rancher's objects do not tell

    def dumps(self) -> str:
        filled = {key: value for key, value in asdict(self).items() if value or key == "owner"}
        return json.dumps({"format": FORMAT, **filled}, sort_keys=True, separators=(",", ":"))


def read_mark(annotations: Mapping[str, str] | None, name: str) -> Mark | None:
    """The mark of the object `name`, or None if the object is not ours."""
    text = (annotations or {}).get(MARK_ANNOTATION)
    if not text:
        return None
    try:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise DroverError(f"{name} was last written by a newer release of drover.rancher. Upgrade the collection.")
        mark = Mark(**{key.name: stored[key.name] for key in fields(Mark) if key.name in stored})
    except (ValueError, TypeError, KeyError):
        return None
    parts = (mark.fields, mark.counts, mark.guests, mark.adopted, mark.nodes, mark.holds)
    return mark if all(isinstance(part, dict) for part in parts) and mark.name == name else None


def slow_hash(value: Any, salt: str, rounds: int = _ROUNDS) -> str:
    """Slow, because whoever can read it could otherwise guess the passwords inside `value`."""
    return _pbkdf2(json.dumps(value, sort_keys=True), salt, rounds)


@cache
def _pbkdf2(text: str, salt: str, rounds: int) -> str:
    return hashlib.pbkdf2_hmac("sha256", text.encode(), salt.encode(), rounds, 16).hex()


def digest(value: Any, previous: str = "") -> str:
    """A salted digest. It keeps the salt of `previous`, so an unchanged value gives `previous` again."""
    parts = previous.split("$")
    known = len(parts) == 4 and parts[1].isdigit() and 0 < int(parts[1]) <= 10 * _ROUNDS
    rounds, salt = (int(parts[1]), parts[2]) if known else (_ROUNDS, _new_salt())
    return f"pbkdf2-sha256${rounds}${salt}${slow_hash(value, salt, rounds)}"


@cache
def _new_salt() -> str:
    # One for the whole run, so that thirty pools with one cloud-config cost one digest.
    return secrets.token_hex(8)
