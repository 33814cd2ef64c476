"""Lines of proxy files as a diff may show them.

Other people's lines hold passwords unescaped, split over lines or beside other secrets. So a value is shown only if
the line is plainly one proxy setting.
"""

from __future__ import annotations

import re

from ..._core.masking import MASK
from ..files.markers import UNDO_PREFIX
from .files import MARKERS, READS_PRIVATE_FILE

_MARK = re.compile(rf"\ufeff?(?:# {re.escape(MARKERS.name)} (?:disabled|replaced \w+): ?)?\s*")
_PLAIN = re.compile(
    r"""
    (?: (?:export\s+|Environment=(?P<outer>"?))? (?:(?:https?_|no_)?proxy|proxy_enabled) \s*=\s* | Acquire::\S+\s+ )
    (?P<quote>["']?) (?:\w+://)? (?: [^"'=:/]* (?: :(?P<password>[^"'=]*) )? @ )? [\w.,:/*\[\] -]* (?P=quote)
    (?(outer)(?P=outer)) ;?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CURL_LOGIN = re.compile(r'(?:proxy-user =|-U) "[^":]*:(?P<password>[^"]*)"')
_NAME = re.compile(r"(?:export\s+)?(?:Environment|(?:https?_|no_)?proxy\w*)\s*=|", re.IGNORECASE)
_HARMLESS = re.compile(rf"\[(Service|main)\]|{re.escape(MARKERS.begin)}|{re.escape(MARKERS.end)}|{UNDO_PREFIX}.*|")


def masked_line(line: str) -> str:
    text = _MARK.sub("", line, count=1)
    mark, text = line[: len(line) - len(text)], text.rstrip()
    if _HARMLESS.fullmatch(text) or READS_PRIVATE_FILE.match(text):
        return line
    plain = _PLAIN.fullmatch(text) or _CURL_LOGIN.fullmatch(text)
    if not plain:
        return f"{mark}{_NAME.findall(text)[0]}{MASK}"
    start, end = plain.span("password")
    return mark + (text[:start] + MASK + text[end:] if plain["password"] else text)
