"""Encodes documents for guestinfo, and decodes them as the guest would."""

from __future__ import annotations

import base64
import gzip
import io
import zlib

from .keys import CLOUD_INIT, Channel

AUTO = "auto"
BASE64 = "base64"
GZIP_BASE64 = "gzip+base64"
ENCODINGS = (AUTO, BASE64, GZIP_BASE64)

SAFE_VALUE_BYTES = 64 * 1024
MAX_TOTAL_BYTES = 1024 * 1024
MAX_DOCUMENT_BYTES = 16 * 1024 * 1024


def encode(content: bytes, encoding: str) -> tuple[str, str]:
    """The value and the name of its encoding. `auto` compresses only what would be too large without."""
    if encoding == BASE64 or (encoding == AUTO and len(content) <= SAFE_VALUE_BYTES // 4 * 3):
        return base64.b64encode(content).decode(), BASE64
    packed = io.BytesIO()
    # The header that gzip.compress writes differs between Python releases.
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as archive:
        archive.write(content)
    return base64.b64encode(packed.getvalue()).decode(), GZIP_BASE64


def decode(channel: Channel, value: str, encoding: str) -> bytes | None:
    """What the guest gets, or None if it would fail or the document is beyond our limit."""
    lenient = channel.flavor == CLOUD_INIT
    if lenient:
        encoding = encoding.strip()
    try:
        if encoding in (BASE64, "b64"):
            return _from_base64(value)
        if encoding in (GZIP_BASE64, "gz+b64") or (not lenient and encoding in ("gzip+b64", "gz+base64")):
            with gzip.GzipFile(fileobj=io.BytesIO(_from_base64(value))) as archive:
                content = archive.read(MAX_DOCUMENT_BYTES + 1)
            return content if len(content) <= MAX_DOCUMENT_BYTES else None
    except (ValueError, OSError, EOFError, zlib.error):
        return None
    # cloud-init reads an encoding that it does not know as plain text; the others give up.
    return value.encode() if lenient or not encoding else None


def _from_base64(value: str) -> bytes:
    return base64.b64decode(value.strip().replace("\n", ""), validate=True)
