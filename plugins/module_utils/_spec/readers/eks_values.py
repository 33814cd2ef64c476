"""Readers of the values that only EKS clusters have."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..._core.errors import InputError
from ..._core.text import unix_lines
from . import values

LOG_TYPES = ("api", "audit", "authenticator", "controllerManager", "scheduler")


def _lower_case(pattern: str, rule: str) -> Callable[[Any], str]:
    check = values.matching(pattern, rule)
    return lambda value: check(values.text(value).lower())


region = _lower_case(
    r"[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}", "a region is named like eu-west-1, without a zone's letter"
)
subnet = _lower_case(r"subnet-[0-9a-z]{1,32}", "a subnet is given by its id, as in subnet-0a1b2c3d")
security_group = _lower_case(r"sg-[0-9a-z]{1,32}", "a security group is given by its id, as in sg-0a1b2c3d")
instance_type = _lower_case(r"[a-z][a-z0-9-]{1,20}\.[a-z0-9-]{2,20}", "an instance type is named like m6i.large")
role_arn = values.matching(
    r"arn:aws[a-z-]{0,12}:iam::[0-9]{12}:role/[\w+=,.@/-]{1,576}",
    "give the role's ARN, as in arn:aws:iam::111122223333:role/nodes",
)
key_arn = values.matching(
    r"arn:aws[a-z-]{0,12}:kms:[a-z0-9-]{1,30}:[0-9]{12}:(key|alias)/[\w/-]{1,256}", "give the KMS key's ARN"
)
tag_key = values.matching(
    r"(?!(?i:aws):)[\w .:/=+@-]{1,128}", "a tag's key has at most 128 letters, digits and _.:/=+@-"
)
_tag_value = values.matching(r"[\w .:/=+@-]{0,256}", "a tag's value has at most 256 letters, digits and _.:/=+@-")
_role_name = values.matching(r"[\w+=,.@-]{1,64}", "this is not the name of an IAM role")


def is_arm(kind: str) -> bool:
    """Graviton's families have a g after their generation."""
    return bool(re.match(r"a1\.|[a-z]+[0-9]+g[a-z]*\.", kind))


def tag_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else _tag_value(values.verbatim(value))


def role_name(value: Any) -> str:
    """Rancher wants the name, where AWS's console shows the ARN."""
    word = values.text(value)
    return _role_name(word.rpartition("/")[2] if re.match(r"arn:[^/]*:role/", word) else word)


def _policy(value: Any) -> str | dict[str, Any]:
    """Kept as typed: preflight reads it, and says what is wrong with it."""
    if not isinstance(value, (str, Mapping)):
        raise InputError(f"A policy is a mapping or JSON text, but this is {values.kind_of(value)}.")
    return unix_lines(value) if isinstance(value, str) else dict(value)


def policies(value: Any) -> tuple[str | dict[str, Any], ...]:
    return tuple(_policy(item) for item in (value if isinstance(value, list) else [value]) if not values.is_blank(item))
