"""Remembers a document that the guest may erase, without keeping it.

A mark is `v1:<rounds>:<salt>:<digest>`. It is bound to one VM, so a clone of a redacted VM gets its documents anew.
"""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets

_MARK = re.compile(r"v1:([1-9][0-9]{0,5}):([0-9a-f]{32}):([0-9a-f]{64})")
# The distinct documents of one run share this much work, so that a thousand of them do not take minutes.
_ROUNDS_PER_RUN = 1_000_000
_MOST_ROUNDS = 200_000
_FEWEST_ROUNDS = 2_000


class Digests:
    """One run's marks. They share a salt, so equal documents are stretched once."""

    def __init__(self) -> None:
        self._salt = secrets.token_hex(16)
        self._stretched: dict[tuple[bytes, str, int], bytes] = {}

    def mark(self, content: bytes, vm_uuid: str, distinct_documents: int) -> str:
        rounds = max(_FEWEST_ROUNDS, min(_MOST_ROUNDS, _ROUNDS_PER_RUN // distinct_documents))
        return f"v1:{rounds}:{self._salt}:{self._digest(content, vm_uuid, self._salt, rounds)}"

    def matches(self, mark: str, content: bytes, vm_uuid: str) -> bool:
        parts = _MARK.fullmatch(mark)
        return parts is not None and parts[3] == self._digest(content, vm_uuid, parts[2], int(parts[1]))

    def _digest(self, content: bytes, vm_uuid: str, salt: str, rounds: int) -> str:
        key = (hashlib.sha256(content).digest(), salt, rounds)
        if key not in self._stretched:
            self._stretched[key] = hashlib.pbkdf2_hmac("sha256", key[0], bytes.fromhex(salt), rounds)
        return hmac.new(self._stretched[key], vm_uuid.encode(), "sha256").hexdigest()
