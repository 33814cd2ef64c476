"""The user's own values in a finding, which must stay short however many and long they are."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._core.text import shorten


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
