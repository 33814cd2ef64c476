"""Keeps secrets out of results, diffs and errors, in every spelling that we give them."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

MASK = "********"
_SECRET_KEY = re.compile(r"(passw(or)?d|secret|token|secret_?key|private_?key|activation.?key)$", re.IGNORECASE)
# Greedy up to the last "@" of the word, because people leave "@" and "/" in passwords unescaped.
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)(\S{1,1024})@")
_TYPED_LOGIN = re.compile(r"^\s*(?:[A-Za-z0-9]+://)?[^/:]*:(.+)@[^@]+$", re.DOTALL)
_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+")
# Below this length a secret is masked only as a whole word, or "pass" would garble "bypass".
_DISTINCTIVE_LENGTH = 8


def is_secret_key(key: object) -> bool:
    return bool(_SECRET_KEY.search(str(key)))


def password_in_url(url: str) -> str | None:
    """The password of a proxy address as typed, even if the address is malformed."""
    match = _TYPED_LOGIN.match(url)
    return match[1] if match else None


def secrets_in(document: Any) -> Iterator[str]:
    """Values under keys that sound secret, and passwords inside URLs, at any depth."""
    pending: list[tuple[object, Any]] = [("", document)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, Mapping):
            pending.extend(value.items())
        elif isinstance(value, (list, tuple)):
            pending.extend((key, item) for item in value)
        elif isinstance(value, (str, int, float)) and not isinstance(value, bool):
            if is_secret_key(key):
                yield str(value)
            elif isinstance(value, str):
                yield from (match[2] for match in _URL_PASSWORD.finditer(value))


def _spellings(secret: str) -> set[str]:
    plain = {secret, secret.strip(), unquote(secret)}
    escaped = {quote(text, safe="", errors="replace") for text in plain}
    encoded = base64.b64encode(secret.encode(errors="replace")).decode()
    quoted = {json.dumps(secret)[1:-1], repr(secret)[1:-1], secret.replace("'", "''")}
    return (plain | escaped | quoted | {text.replace("%", "%%") for text in escaped} | {encoded}) - {""}


def _pattern_for(spelling: str) -> str:
    literal = re.escape(spelling)
    return literal if len(spelling) >= _DISTINCTIVE_LENGTH else rf"(?<![A-Za-z0-9]){literal}(?![A-Za-z0-9])"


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

    def text(self, text: str) -> str:
        if self._known:
            if self._pattern is None:
                self._pattern = re.compile("|".join(map(_pattern_for, sorted(self._known, key=len, reverse=True))))
            text = self._pattern.sub(MASK, text)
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
