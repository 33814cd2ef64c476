"""Which guestinfo keys each kind of guest reads, and which values may be shown."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._core.masking import MASK, Masker

CLOUD_INIT = "cloud-init"
RANCHEROS = "rancheros"
IGNITION = "ignition"
FLAVORS = (CLOUD_INIT, RANCHEROS, IGNITION)

RANCHEROS_URL = "guestinfo.cloud-init.config.url"
RANCHEROS_HOSTNAME = "guestinfo.hostname"
RANCHEROS_NETWORK_PREFIXES = ("guestinfo.interface.", "guestinfo.dns.")
# Outside "guestinfo.", so that the guest can neither read nor change a digest.
DIGEST_PREFIX = "drover.digest."

_SOUNDS_SECRET = re.compile(r"pass|pwd|secret|token|key|cred|auth|private|data|config|script|ovfenv|digest")
_LONGEST_SHOWN = 120


@dataclass(frozen=True)
class Channel:
    """The pair of keys through which a guest receives one document."""

    flavor: str
    document: str
    key: str
    encoding_key: str
    redacted: str | None  # what the guest leaves in place of a document that it has read

    @property
    def digest_key(self) -> str:
        return DIGEST_PREFIX + self.key.removeprefix("guestinfo.")

    @property
    def all_keys(self) -> tuple[str, ...]:
        return self.key, self.encoding_key, self.digest_key

    def is_redacted(self, value: str) -> bool:
        return value.strip() == self.redacted


METADATA = Channel(CLOUD_INIT, "metadata", "guestinfo.metadata", "guestinfo.metadata.encoding", "---")
RANCHEROS_DATA = Channel(
    RANCHEROS, "userdata", "guestinfo.cloud-init.config.data", "guestinfo.cloud-init.data.encoding", None
)
CHANNELS = (
    METADATA,
    Channel(CLOUD_INIT, "userdata", "guestinfo.userdata", "guestinfo.userdata.encoding", "---"),
    Channel(CLOUD_INIT, "vendordata", "guestinfo.vendordata", "guestinfo.vendordata.encoding", "---"),
    RANCHEROS_DATA,
    Channel(IGNITION, "userdata", "guestinfo.ignition.config.data", "guestinfo.ignition.config.data.encoding", "e30K"),
)
_ENCODING_KEYS = frozenset(channel.encoding_key for channel in CHANNELS)


def shown(key: str, value: str) -> str:
    """The value as a log may hold it: documents, and values under keys that sound secret, are hidden."""
    key = key.lower()
    if len(value) > _LONGEST_SHOWN or "\n" in value or (_SOUNDS_SECRET.search(key) and key not in _ENCODING_KEYS):
        return MASK
    return Masker().text(value)
