"""The user's own values in a finding, which must stay short however many and long they are."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .text import shorten


def listed(items: Iterable[object], limit: int = 90, separator: str = ", ") -> str:
    """As many as fit, and the number of the rest."""
    words = [shorten(word, limit) for word in dict.fromkeys(map(str, items))]
    count = 1
    while count < len(words) and len(separator.join(words[: count + 1])) <= limit:
        count += 1
    return separator.join(words[:count]) + (f" and {len(words) - count} more" if len(words) > count else "")


def key_name(key: str) -> str:
    """Inside braces YAML makes one key of `password:abc`, so nothing after a colon is shown."""
    return shorten(re.split(r"[:=]", key, maxsplit=1)[0], 50)


def from_to(setting: str, old: object, new: object) -> str:
    """Of two lists, only the entries in which they differ."""
    if isinstance(old, (list, tuple)) and isinstance(new, (list, tuple)) and set(old) != set(new):
        old, new = [item for item in old if item not in new], [item for item in new if item not in old]
    before, after = (listed(side if isinstance(side, (list, tuple)) else [side or ""], 60) for side in (old, new))
    return f"{setting} ({before or 'none'} to {after or 'none'})"
