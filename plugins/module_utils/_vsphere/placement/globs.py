"""Go's path.Match, with which the driver compares each part of a name."""

from __future__ import annotations

import re
from functools import lru_cache

_MEMBER = r"(?:\\.|[^\\\]-])"
_RANGE = re.compile(rf"({_MEMBER})(?:-({_MEMBER}))?", re.DOTALL)
_TOKEN = re.compile(rf"\[\^?(?:{_MEMBER}(?:-{_MEMBER})?)+\]|\\?.", re.DOTALL)


class BadPattern(ValueError):
    """The driver gives up on such a name."""


def matches(pattern: str, name: str) -> bool:
    return bool(_compiled(pattern).fullmatch(name))


def escaped(name: str) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", name)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    chunks = [""]
    for token in _TOKEN.findall(pattern):
        if token == "*":
            chunks.append("")
        else:
            chunks[-1] += _expression(token)
    # A lookahead is never backtracked into, so many stars cost no more than one.
    middle = "".join(f"(?=(?P<c{at}>[^/]*?{chunk}))(?P=c{at})" for at, chunk in enumerate(chunks[1:-1]))
    return re.compile(chunks[0] + middle + (f"[^/]*{chunks[-1]}" if chunks[1:] else ""))


def _expression(token: str) -> str:
    if token in ("[", "\\"):
        raise BadPattern(token)
    if not token.startswith("["):
        return "[^/]" if token == "?" else re.escape(token[-1])
    negated = token[1] == "^"
    bounds = [(low[-1], (high or low)[-1]) for low, high in _RANGE.findall(token[1 + negated : -1])]
    ranges = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in bounds if low <= high)
    if not ranges:
        return "." if negated else "(?!)"
    return f"[{'^' if negated else ''}{ranges}]"
