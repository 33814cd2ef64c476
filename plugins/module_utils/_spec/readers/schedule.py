"""A cron schedule. RKE2 and K3s take no snapshots on one that they cannot read, and carry on."""

from __future__ import annotations

import re
from typing import Any

from ..._core.errors import InputError
from . import values

_WORDS = r"@(hourly|daily|midnight|weekly|monthly|yearly|annually|every ([0-9]{1,4}[hms]){1,3})"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = (
    ("minute", 0, 59, ()),
    ("hour", 0, 23, ()),
    ("day", 1, 31, ()),
    ("month", 1, 12, _MONTHS),
    ("weekday", 0, 6, _DAYS),
)
_PART = re.compile(r"(?:[*?]|([0-9]{1,2}|[a-z]{3})(?:-([0-9]{1,2}|[a-z]{3}))?)(?:/[1-9][0-9]?)?")


def cron(value: Any) -> str:
    words = values.text(value).lower().split()
    schedule = " ".join(words)
    if re.fullmatch(_WORDS, schedule):
        return schedule
    if len(words) != len(_FIELDS):
        raise InputError(f"{values.quoted(value)} is no cron schedule. Give five fields, as in '0 */5 * * *'.")
    for word, (name, low, high, names) in zip(words, _FIELDS):
        if not all(_fits(part, low, high, names) for part in word.split(",")):
            raise InputError(f"The schedule's {name} cannot be {values.quoted(word)}. Use {low} to {high}, or *.")
    return schedule


def _fits(part: str, low: int, high: int, names: tuple[str, ...]) -> bool:
    match = _PART.fullmatch(part)
    if not match:
        return False
    ends = [
        int(end) if end.isdigit() else low + names.index(end) if end in names else -1 for end in match.groups() if end
    ]
    return ends == sorted(ends) and all(low <= end <= high for end in ends)
