"""Reads IAM policy documents as people paste them, and says what they grant."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .._core.documents import plain
from .._core.errors import InputError
from .._core.text import shorten

ALLOWED, MISSING, DENIED = "allowed", "missing", "denied"
LIMITED = "limited"  # only on named resources or under a condition, which may or may not fit
RESTRICTED = (
    "restricted"  # by an organisation policy or a permission boundary, whose conditions the simulator may misjudge
)

_DOUBLE, _SINGLE = "\u201c\u201d\u201e\u201f", "\u2018\u2019"
_CURLY = re.compile(f"[{_DOUBLE}{_SINGLE}]")
# Word processors and web pages also bring unbreakable and invisible spaces.
_STRAIGHT = str.maketrans({**dict.fromkeys(_DOUBLE + _SINGLE, '"'), "\u00a0": " ", "\u200b": None, "\ufeff": None})
_ACTION = re.compile(r"\*|[a-z0-9*?-]{1,64}:[a-z0-9*?_-]{1,128}")
_KEYS = ("Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition")


@dataclass(frozen=True)
class Statement:
    allows: bool
    patterns: tuple[str, ...]
    inverted: bool = False  # NotAction
    limited: bool = False

    def covers(self, action: str) -> bool:
        return any(fnmatchcase(action.lower(), pattern) for pattern in self.patterns) != self.inverted


def curly_quotes(policy: Any) -> tuple[int, int]:
    """How many there are, and the line of the first; 0 in a mapping, which has no lines."""
    text = policy if isinstance(policy, str) else json.dumps(policy, ensure_ascii=False, default=str)
    found = [match.start() for match in _CURLY.finditer(text)]
    return len(found), text.count("\n", 0, found[0]) + 1 if found and isinstance(policy, str) else 0


def statements(policy: Any) -> list[Statement]:
    """Of one document, read as if its quotes were straight. Raises InputError."""
    document = _tidied(_parsed(policy) if isinstance(policy, str) else policy)
    # What the AWS CLI prints has the document inside it.
    for wrapper in ("PolicyVersion", "Document", "PolicyDocument"):
        document = document.get(wrapper, document) if isinstance(document, dict) else document
    listed = document.get("Statement") if isinstance(document, dict) else None
    if not isinstance(listed, (list, dict)):
        raise InputError("It has no list under Statement.")
    return [_statement(item, index + 1) for index, item in enumerate(as_list(listed))]


def decide(granted: Sequence[Statement], action: str) -> str:
    matching = [statement for statement in granted if statement.covers(action)]
    allows, denies = ([item for item in matching if item.allows == side] for side in (True, False))
    if any(not statement.limited for statement in denies):
        return DENIED
    if not allows:
        return MISSING
    return LIMITED if denies or all(statement.limited for statement in allows) else ALLOWED


def policy_text(missing: Iterable[str], needed: Iterable[str]) -> str:
    """Complete, so that it serves beside the present policy as well as in its place."""
    parts = {"Missing": sorted(missing), "AlsoNeeded": sorted(set(needed) - set(missing))}
    listed = [{"Sid": sid, "Effect": "Allow", "Action": part, "Resource": "*"} for sid, part in parts.items() if part]
    return json.dumps({"Version": "2012-10-17", "Statement": listed}, indent=2)


def _parsed(text: str) -> Any:
    try:
        try:
            return plain(json.loads(text))
        except json.JSONDecodeError:
            return plain(json.loads(text.translate(_STRAIGHT)))
    except json.JSONDecodeError as error:
        raise InputError(f"It is not JSON: {error.msg.lower()} (line {error.lineno}, column {error.colno}).") from None
    except (RecursionError, ValueError):
        raise InputError("It is nested too deeply, or holds an enormous number.") from None


def _tidied(value: Any) -> Any:
    """YAML takes curly quotes for a part of the word."""
    if isinstance(value, Mapping):
        return {_tidied(key): _tidied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    return value.translate(_STRAIGHT).strip('" ') if isinstance(value, str) else value


def _statement(item: Any, number: int) -> Statement:
    if not isinstance(item, dict) or item.get("Effect") not in ("Allow", "Deny"):
        raise InputError(f"Statement {number} needs an Effect of Allow or Deny.")
    for key in (key for key in item if key not in _KEYS):
        raise InputError(f"Statement {number} has the key {shorten(str(key), 40)}, which a user's policy cannot have.")
    for either in (("Action", "NotAction"), ("Resource", "NotResource")):
        if sum(key in item for key in either) != 1:
            raise InputError(f"Statement {number} needs either {' or '.join(either)}.")
    patterns = [str(word) for word in as_list(item.get("Action", item.get("NotAction")))]
    for pattern in (pattern for pattern in patterns if not _ACTION.fullmatch(pattern.lower())):
        raise InputError(f"In statement {number}, {shorten(pattern, 60)!r} is not an action such as ec2:Describe*.")
    limited = "*" not in as_list(item.get("Resource")) or bool(item.get("Condition"))
    return Statement(item["Effect"] == "Allow", tuple(map(str.lower, patterns)), "NotAction" in item, limited)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
