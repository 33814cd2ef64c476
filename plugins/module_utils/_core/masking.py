"""Keeps secrets out of results, diffs and errors, in every spelling that we give them."""

from __future__ import annotations

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from os.path import commonprefix
from typing import Any
from urllib.parse import quote, quote_plus, unquote

MASK = "********"
_SECRET_KEY = re.compile(
    r"(passw(or)?d|passphrase|secret|token|(secret|secret.?access|private|activation|api).?key|(\b|_)(pass|pwd|psk))$",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(r"([\w.-]{1,256})=(.+)")
# Greedy up to the last "@" of the word, because people leave "@" and "/" in passwords unescaped.
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)(\S{1,1024})@")
_TYPED_LOGIN = re.compile(r"^\s*(?:[A-Za-z0-9]+://)?[^/:]*:(.+)@[^@]+$", re.DOTALL)
_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+")
# Below this length a secret is masked only as a whole word, or "pass" would garble "bypass".
DISTINCTIVE_LENGTH = 8
_LONGEST_PASSWORD = 256
_SHORTEST_STUMP, _LONGEST_STUMP = 4, 4096
_IN_A_WORD = re.compile("[A-Za-z0-9]")


def is_secret_key(key: object) -> bool:
    return bool(_SECRET_KEY.search(str(key)))


def password_in_url(url: str) -> str | None:
    """The password of a proxy address as typed, even if the address is malformed."""
    match = _TYPED_LOGIN.match(url)
    return match[1] if match else None


def secrets_in(document: Any) -> Iterator[str]:
    """Values whose name sounds secret (a key, `name=value` or a name/value pair), and passwords inside URLs."""
    pending: list[tuple[object, Any]] = [("", document)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, Mapping):
            pending.extend(value.items())
            if isinstance(value.get("value"), str) and is_secret_key(value.get("name")):
                yield value["value"]
        elif isinstance(value, (list, tuple)):
            pending.extend((key, item) for item in value)
        elif isinstance(value, (str, int, float)) and not isinstance(value, bool):
            if is_secret_key(key):
                yield str(value)
            elif isinstance(value, str):
                yield from (match[2] for match in _URL_PASSWORD.finditer(value))
                assignment = _ASSIGNMENT.fullmatch(value)
                if assignment and is_secret_key(assignment[1]) and assignment[2].lower() not in ("true", "false"):
                    yield assignment[2]


def _spellings(secret: str) -> set[str]:
    plain = {secret, secret.strip(), unquote(secret)}
    is_file = "\n" in secret.strip()  # which no URL holds
    escaped = set() if is_file else {quote(text, safe="", errors="replace") for text in plain}
    encoded = base64.b64encode(secret.encode(errors="replace")).decode()
    quoted = {json.dumps(secret)[1:-1], repr(secret)[1:-1], secret.replace("'", "''")}
    spellings = plain | escaped | quoted | {text.replace("%", "%%") for text in escaped} | {encoded}
    if len(secret) <= _LONGEST_PASSWORD:
        spellings.update(_as_servers_echo(secret))
    return spellings - {""}


def _as_servers_echo(secret: str) -> Iterator[str]:
    yield " ".join(secret.split())
    yield quote_plus(secret, errors="replace")
    as_json = json.dumps(secret, ensure_ascii=False)[1:-1]
    yield as_json
    yield re.sub("[&<>]", lambda found: f"\\u{ord(found[0]):04x}", as_json)  # Go's JSON
    # Inside a longer base64 text, such as a login: whichever whole groups of three bytes it fills.
    data = secret.encode(errors="replace")
    for start in range(3):
        inner = data[start : len(data) - (len(data) - start) % 3]
        if len(inner) >= 6:
            yield base64.b64encode(inner).decode()


class _Index:
    """Finds spellings in a text. One pattern of them all would take hundreds of bytes for each of their characters."""

    def __init__(self, spellings: Collection[str]) -> None:
        self._sorted = sorted(spellings)
        self._short = {spelling for spelling in spellings if len(spelling) < DISTINCTIVE_LENGTH}
        self._longest = {spelling[:DISTINCTIVE_LENGTH]: len(spelling) for spelling in sorted(spellings, key=len)}
        self._stumps = {spelling[:_SHORTEST_STUMP] for spelling in spellings}
        self._initial = re.compile(f"[{''.join({re.escape(spelling[0]) for spelling in spellings})}]")

    def masked(self, text: str) -> str:
        kept, done = [], 0
        for found in self._initial.finditer(text):
            start = found.start()
            if start >= done and (length := self._long_at(text, start) or self._word_at(text, start)):
                kept.append(text[done:start])
                done = start + length
        *shortened, last = MASK.join([*kept, text[done:]]).split("...")
        return "...".join([*map(self._without_stump, shortened), last])

    def _long_at(self, text: str, start: int) -> int:
        rest = text[start : start + self._longest.get(text[start : start + DISTINCTIVE_LENGTH], 0)]
        while len(rest) >= DISTINCTIVE_LENGTH and (after := bisect_right(self._sorted, rest)):
            nearest = self._sorted[after - 1]
            if rest.startswith(nearest):
                return len(nearest) if len(nearest) >= DISTINCTIVE_LENGTH else 0
            rest = commonprefix([rest, nearest])  # noqa: RUF071  # these are no paths
        return 0

    def _word_at(self, text: str, start: int) -> int:
        if self._short and not (start and _IN_A_WORD.match(text, start - 1)):
            for end in range(min(start + DISTINCTIVE_LENGTH - 1, len(text)), start, -1):
                if text[start:end] in self._short and not _IN_A_WORD.match(text, end):
                    return end - start
        return 0

    def _without_stump(self, piece: str) -> str:
        """A message that was shortened before it got here may end in the first part of a secret."""
        for start in range(max(0, len(piece) - _LONGEST_STUMP), len(piece) - _SHORTEST_STUMP + 1):
            if piece[start : start + _SHORTEST_STUMP] in self._stumps:
                after = bisect_right(self._sorted, piece[start:])
                if after < len(self._sorted) and self._sorted[after].startswith(piece[start:]):
                    return piece[:start] + MASK
        return piece


class Masker:
    """Masks the secrets that it was told of, and any URL password or private key."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._index: _Index | None = None
        self._doubtful: Masker | None = None

    def add(self, *secrets: str | None) -> None:
        for secret in secrets:
            if secret and secret.strip():
                self._known |= _spellings(secret)
                self._index = None

    def add_doubtful(self, *values: str) -> None:
        """What may be a secret or a common name. It is masked only in messages, where a server may have quoted it."""
        self._doubtful = self._doubtful or Masker()
        self._doubtful.add(*values)

    def message(self, text: str) -> str:
        """Doubtful values go first: one may be a whole file with a known secret in it."""
        return self.text(self._doubtful.text(text) if self._doubtful else text)

    def add_token(self, bearer: str | None) -> None:
        """Rancher's `name:secret`, of which the secret may be quoted alone."""
        self.add(bearer, (bearer or "").partition(":")[2])

    def finding(self, finding: Mapping[str, str]) -> dict[str, str]:
        """A masked copy. A password that equals a word of the id must not garble that."""
        said = {key: self.message(finding[key]) for key in ("message", "evidence") if key in finding}
        return {**self.document(finding), **said, "id": finding["id"], "severity": finding["severity"]}

    def text(self, text: str) -> str:
        if self._known:
            self._index = self._index or _Index(self._known)
            text = self._index.masked(text)
        return _PRIVATE_KEY.sub(rf"\g<1>{MASK}", _URL_PASSWORD.sub(rf"\g<1>{MASK}@", text))

    def document(self, value: Any) -> Any:
        """A masked copy. Keys stay as they are."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {key: self.document(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.document(item) for item in value]
        return value
