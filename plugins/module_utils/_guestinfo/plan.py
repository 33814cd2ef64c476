"""The fewest writes that give a VM the wanted keys."""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._core.errors import InputError
from .._core.masking import MASK
from .codec import MAX_TOTAL_BYTES, SAFE_VALUE_BYTES, decode, encode
from .documents import read_metadata
from .keys import CHANNELS, DIGEST_PREFIX, METADATA, Channel, shown
from .wanted import WantedKeys

_MARK = re.compile(r"v1:([1-9][0-9]{0,5}):([0-9a-f]{32}):([0-9a-f]{64})")
# The distinct documents of one run share this much work, so that a thousand of them do not take minutes.
_ROUNDS_PER_RUN = 1_000_000
_MOST_ROUNDS = 200_000
_FEWEST_ROUNDS = 2_000


@dataclass
class KeyChanges:
    writes: dict[str, str] = field(default_factory=dict)  # "" removes the key
    to_remember: dict[str, bytes] = field(default_factory=dict)  # digest key: document
    before: dict[str, str] = field(default_factory=dict)  # for the diff, so without secrets
    after: dict[str, str] = field(default_factory=dict)

    @property
    def changed_keys(self) -> list[str]:
        return sorted(key for key in self.writes if not key.startswith(DIGEST_PREFIX))

    @property
    def large_keys(self) -> list[str]:
        return sorted(key for key, value in self.writes.items() if len(value.encode()) > SAFE_VALUE_BYTES)


def plan(wanted: WantedKeys, current: Mapping[str, str], vm_uuid: str, digests: Digests) -> KeyChanges:
    return _KeyPlanner(wanted, current, vm_uuid, digests).run()


class _KeyPlanner:
    def __init__(self, wanted: WantedKeys, current: Mapping[str, str], vm_uuid: str, digests: Digests) -> None:
        self._wanted, self._vm_uuid, self._digests = wanted, vm_uuid, digests
        # vSphere ignores the case of keys.
        self._current = {key.lower(): value for key, value in current.items()}
        self._spelling = {key.lower(): key for key in (*wanted.values, *current)}
        stale = {key: "" for key in self._current if key.startswith(wanted.owned_prefixes)}
        self._targets: dict[str, str | bool] = {**stale, **{k.lower(): v for k, v in wanted.values.items()}}
        self._plan = KeyChanges()

    def run(self) -> KeyChanges:
        for channel in CHANNELS:
            if channel in self._wanted.documents:
                self._deliver(channel, self._wanted.documents[channel])
            elif channel.key in self._targets:
                self._deliver_as_given(channel, _text(self._targets[channel.key]))
        for key, value in self._targets.items():
            self._set(key, value)
        self._check_size()
        return self._plan

    def _deliver(self, channel: Channel, content: bytes) -> None:
        if self._read(channel) != content and not self._was_consumed(channel, content):
            self._targets[channel.key], self._targets[channel.encoding_key] = encode(content, self._wanted.encoding)
            self._remember(channel, content)

    def _deliver_as_given(self, channel: Channel, value: str) -> None:
        """A document that the user encoded and put in `settings` is redacted like any other."""
        if not value:
            self._targets[channel.digest_key] = ""
            return
        if value == self._current.get(channel.key):
            return
        if self._was_consumed(channel, value.encode()):
            del self._targets[channel.key]
            self._targets.pop(channel.encoding_key, None)
        else:
            self._remember(channel, value.encode())

    def _read(self, channel: Channel) -> bytes | None:
        return decode(channel, self._current.get(channel.key, ""), self._current.get(channel.encoding_key, ""))

    def _was_consumed(self, channel: Channel, content: bytes) -> bool:
        """Whether the guest erased this very document, and will not need it again."""
        return (
            channel.is_redacted(self._current.get(channel.key, ""))
            and self._digests.matches(self._current.get(channel.digest_key, ""), content, self._vm_uuid)
            and not (channel is not METADATA and channel.flavor == METADATA.flavor and self._becomes_new_instance())
        )

    def _becomes_new_instance(self) -> bool:
        """Under a new instance-id cloud-init starts afresh. Metadata is planned first, so its target is known."""
        value = self._targets.get(METADATA.key)
        if value is None:
            return False
        encoding = self._targets.get(METADATA.encoding_key, self._current.get(METADATA.encoding_key, ""))
        return bool(_instance_id(decode(METADATA, _text(value), _text(encoding))) != _instance_id(self._read(METADATA)))

    def _remember(self, channel: Channel, content: bytes) -> None:
        if channel.redacted and (channel is not METADATA or self._wanted.metadata_is_redacted):
            self._plan.to_remember[channel.digest_key] = content
        else:
            self._targets[channel.digest_key] = ""

    def _set(self, key: str, value: str | bool) -> None:
        old, new = self._current.get(key, ""), _text(value)
        if new == (old.upper() if isinstance(value, bool) else old):
            return
        key = self._spelling.get(key, key)
        self._plan.writes[key] = new
        if key.startswith(DIGEST_PREFIX):
            return
        before, after = shown(key, old), shown(key, new)
        if old:
            self._plan.before[key] = before
        if new:
            self._plan.after[key] = f"{after} (changed)" if old and MASK in after and after == before else after

    def _check_size(self) -> None:
        sizes = {key: len(value.encode()) for key, value in self._current.items()}
        before = sum(sizes.values())
        sizes |= {key.lower(): len(value.encode()) for key, value in self._plan.writes.items()}
        total = sum(sizes.values())
        # A VM that is over the limit already may still shrink.
        if total > max(MAX_TOTAL_BYTES, before):
            largest = max(sizes, key=sizes.__getitem__)
            raise InputError(
                f"Its settings would take {total} bytes, {sizes[largest]} of them in {largest}; the limit is 1 MiB. "
                "Host the large part, and pass its URL."
            )


def _text(value: str | bool) -> str:
    return str(value).upper() if isinstance(value, bool) else value


def _instance_id(metadata: bytes | None) -> Any:
    try:
        return read_metadata((metadata or b"").decode(errors="replace")).get("instance-id")
    except InputError:
        return None


class Digests:
    """One run's marks, which remember a document that the guest may erase, without keeping it.

    A mark is `v1:<rounds>:<salt>:<digest>`. It is bound to one VM, so a clone of a redacted VM gets its documents anew.
    The marks share a salt, so equal documents are stretched once.
    """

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
