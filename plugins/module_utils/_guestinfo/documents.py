"""User-data and metadata, given as text or as a mapping, as the bytes that a guest reads.

No error quotes a document.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .._core.errors import InputError, MissingLibrary
from .._core.text import unix_lines
from .codec import MAX_DOCUMENT_BYTES
from .keys import IGNITION, METADATA, Channel

try:
    import yaml

    HAS_YAML = True
except ImportError:
    HAS_YAML = False

_TOO_LARGE = f"is larger than {MAX_DOCUMENT_BYTES // 2**20} MiB. Host it, and pass its URL."


def to_bytes(channel: Channel, document: Any) -> bytes:
    name = channel.document
    if isinstance(document, Mapping):
        as_json = channel is METADATA or channel.flavor == IGNITION
        text = _json(document, name) if as_json else _cloud_config(document)
    elif isinstance(document, str):
        text = unix_lines(document)
    else:
        raise InputError(f"{name} must be text or a mapping, not {type(document).__name__}.")
    if not text.strip():
        raise InputError(f"{name} is empty. Check its source; to remove the document, use state: absent.")
    try:
        content = text.encode()
    except UnicodeError:
        content = None
    if content is None or b"\0" in content:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8, and do not compress it.")
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{name} {_TOO_LARGE}")
    if channel.flavor == IGNITION and "ignition" not in (_json_mapping(text) or ()):
        raise InputError('userdata is not an Ignition config: JSON with the key "ignition". Run Butane on it first.')
    return content


def read_metadata(metadata: Any) -> dict[str, Any]:
    """As cloud-init reads it: JSON, or else YAML."""
    if isinstance(metadata, Mapping):
        return dict(metadata)
    text = to_bytes(METADATA, metadata).decode()
    loaded = _json_mapping(text)
    if loaded is None:
        _need_yaml()
        try:
            loaded = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            where = f" (line {mark.line + 1})" if mark else ""
            raise InputError(f"metadata is neither JSON nor YAML{where}.") from None
    if loaded is not None and not isinstance(loaded, dict):
        raise InputError("metadata must hold a mapping, such as `local-hostname: web-1`.")
    return loaded or {}


def _json_mapping(text: str) -> dict[str, Any] | None:
    try:
        loaded = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return loaded if isinstance(loaded, dict) else None


def _json(document: Mapping[str, Any], name: str) -> str:
    pieces, size = [], 0
    try:
        # Piece by piece, because YAML aliases can make a small text into a huge document.
        for piece in json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=str).iterencode(document):
            pieces.append(piece)
            size += len(piece)
            if size > MAX_DOCUMENT_BYTES:
                raise InputError(f"{name} {_TOO_LARGE}")
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"{name} contains itself, is nested too deeply or has a key that is not text.") from None
    return "".join(pieces) + "\n"


def _cloud_config(document: Mapping[str, Any]) -> str:
    _need_yaml()
    # Through JSON, to shed the types with which Ansible tags values.
    plain = json.loads(_json(document, "The cloud-config"))
    return "#cloud-config\n" + yaml.safe_dump(plain, width=MAX_DOCUMENT_BYTES)


def _need_yaml() -> None:
    if not HAS_YAML:
        raise MissingLibrary("PyYAML")
