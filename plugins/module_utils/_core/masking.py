"""Keeps secrets out of results, diffs and errors, in every spelling that we give them."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator, Mapping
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
_SHORTEST_STUMP = 4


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
    escaped = {quote(text, safe="", errors="replace") for text in plain}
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


def _pattern_for(spelling: str) -> str:
    literal = re.escape(spelling)
    return literal if len(spelling) >= DISTINCTIVE_LENGTH else rf"(?<![A-Za-z0-9]){literal}(?![A-Za-z0-9])"


def _stump_start(text: str, secret: str) -> int:
    head = secret[:_SHORTEST_STUMP]
    start = text.find(head, max(0, len(text) - len(secret) + 1))
    while start >= 0 and not secret.startswith(text[start:]):
        start = text.find(head, start + 1)
    return start if start >= 0 else len(text)


class Masker:
    """Masks the secrets that it was told of, and any URL password or private key."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, *secrets: str | None) -> None:
        for secret in secrets:
            if secret and secret.strip():
                self._known |= _spellings(secret)
                self._pattern = None

    def add_token(self, bearer: str | None) -> None:
        """Rancher's `name:secret`, of which the secret may be quoted alone."""
        self.add(bearer, (bearer or "").partition(":")[2])

    def finding(self, finding: Mapping[str, str]) -> dict[str, str]:
        """A masked copy. A password that equals a word of the id must not garble that."""
        return {**self.document(finding), "id": finding["id"], "severity": finding["severity"]}

    def text(self, text: str) -> str:
        if self._known:
            if self._pattern is None:
                self._pattern = re.compile("|".join(map(_pattern_for, sorted(self._known, key=len, reverse=True))))
            text = "...".join(self._without_stumps(self._pattern.sub(MASK, text).split("...")))
        return _PRIVATE_KEY.sub(rf"\g<1>{MASK}", _URL_PASSWORD.sub(rf"\g<1>{MASK}@", text))

    def _without_stumps(self, pieces: list[str]) -> Iterator[str]:
        """A message that was shortened before it got here may end in the first part of a secret."""
        for piece in pieces[:-1]:
            cut = min(_stump_start(piece, spelling) for spelling in self._known)
            yield piece if cut == len(piece) else piece[:cut] + MASK
        yield pieces[-1]

    def document(self, value: Any) -> Any:
        """A masked copy. Keys stay as they are."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {key: self.document(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.document(item) for item in value]
        return value
